"""Runs the cases of the README's gallery and of the validation plots, and draws docs/images.

xvfb-run -a -s -noreset pvpython scripts/make_pictures.py build/bin/millrace

It takes ParaView's Python, which brings Matplotlib. Runs that have finished are not made again.
"""

import argparse
import csv
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[1]
GALLERY = ["cavity", "dispersion", "wind_tunnel", "bifurcation", "heated_cavity", "spiral_wave"]
GALLERY += ["stirred_tank", "flapping_wing", "falling_sphere"]
VORTEX = """
domain = { size = ["2*pi", "2*pi", "2*pi"], periodic = ["x", "y", "z"] }
fluid.reynolds = 1600
reference = { velocity = 1, length = 1 }
solver.collision = "recursive"
initial.velocity = ["sin(x)*cos(y)*cos(z)", "-cos(x)*sin(y)*cos(z)", 0]
initial.pressure = "(cos(2*x) + cos(2*y)) * (cos(2*z) + 2) / 16"
run.end_time = 20
"""
Run = Callable[[str, str, list[str]], Path]


def columns(file: Path) -> dict[str, list[float]]:
    rows = list(csv.reader(line for line in file.read_text().splitlines() if line[0] != "#"))
    return {title: [float(row[i]) for row in rows[1:]] for i, title in enumerate(rows[0])}


def plot_cavity(axes: Axes, run: Run, reynolds: int, source: str) -> None:
    settings = [f"fluid.reynolds={reynolds}", "domain.cells=[256,256]", "run.steady=2e-4"]
    folder = run(f"re{reynolds}", "cavity", [*settings, "output.fields=[]"])
    for probe, along, component in (("vertical", "y", "x"), ("horizontal", "x", "y")):
        line = columns(folder / f"probe_{probe}.csv")
        axes.plot(
            line[along], line[f"velocity_{component}"], label=f"velocity_{component}({along})"
        )
    table = columns(ROOT / f"data/cavity_re{reynolds}.csv")
    places = [table["x" if axis else "y"][row] for row, axis in enumerate(table["axis"])]
    axes.plot(places, table["velocity"], "ko", markersize=3, label=source)
    axes.set(title=f"Cavity at Re {reynolds}, 256² cells", xlabel="along the centre line")


def plot_cylinder(axes: Axes, run: Run) -> None:
    settings = ["constants.cells_across=40", "output.fields=[]", "output.history_every_steps=10"]
    settings.append("solver.absorb_sound=false")  # as in the validation cylinder_shedding
    history = columns(run("shedding", "cylinder", settings) / "history.csv")
    last = slice(-len(history["time"]) // 12, None)
    axes.plot(history["time"][last], history["cylinder.cd"][last], label="Millrace")
    peak = columns(ROOT / "data/cylinder_in_channel.csv")["shedding_cd_max"][0]
    axes.axhline(peak, color="k", linestyle="--", label="published peak")
    axes.set(title="Cylinder at Re 100, 40 cells across", xlabel="time", ylabel="cd")
    axes.margins(y=0.5)


def plot_vortex(axes: Axes, run: Run, case: Path) -> None:
    case.write_text(VORTEX)
    for edge in (64, 128):
        settings = [f"domain.cells={[edge] * 3}", "output.fields=[]"]
        history = columns(run(f"vortex{edge}", str(case), settings) / "history.csv")
        axes.plot(history["time"], history["kinetic_energy"], label=f"{edge}³ cells")
    table = columns(ROOT / "data/taylor_green_re1600.csv")
    axes.plot(table["time"], table["kinetic_energy"], "ko", markersize=3, label="spectral, 512³")
    axes.set(title="Taylor-Green vortex at Re 1600", xlabel="time", ylabel="kinetic energy")


def draw_validation(run: Run, runs: Path, picture: Path) -> None:
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(2, 2).flatten()
    plot_cavity(panels[0], run, 100, "Ghia et al. 1982")
    plot_cavity(panels[1], run, 1000, "Botella & Peyret 1998")
    plot_cylinder(panels[2], run)
    plot_vortex(panels[3], run, runs / "vortex.toml")
    for axes in panels:
        axes.legend()
    figure.savefig(picture, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("millrace", help="the path of the command")
    parser.add_argument("--runs", type=Path, default=Path("out/pictures"))
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    options = parser.parse_args()
    for folder in (options.runs, options.images):
        folder.mkdir(parents=True, exist_ok=True)

    def run(name: str, case: str, settings: list[str]) -> Path:
        folder: Path = options.runs / name
        overrides = [word for setting in settings for word in ("--set", setting)]
        command = [options.millrace, "run", case, "-o", folder, "--resume", *overrides]
        subprocess.run(command, check=True)
        return folder

    for name in GALLERY:
        script = run(name, name, []) / "view.py"
        subprocess.run(["pvpython", script, options.images / f"{name}.png"], check=True)
    shutil.copy(options.runs / "wind_tunnel/history.png", options.images)
    draw_validation(run, options.runs, options.images / "validation.png")


if __name__ == "__main__":
    main()
