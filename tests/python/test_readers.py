"""Opens the command's files as users do: with h5py, and with the readers of a current VTK."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import MILLRACE
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

HAS_MPI = "MPI         off" not in subprocess.check_output([MILLRACE, "info"], text=True)
RANKS = [1, pytest.param(3, marks=pytest.mark.skipif(not HAS_MPI, reason="the build has no MPI"))]

CASE = """
domain = { cells = [13, 11, 9], spacing = 0.5, origin = [-1, 2, 0], periodic = ["z"] }
fluid = { kinematic_viscosity = 0.1 }
solver = { time_step = 0.125 }
initial = { velocity = ["0.1 * sin(y)", "0.1 * cos(x + z)", "0.02 * x"], pressure = "0.01 * x * y" }
body = [{ name = "ball", shape = "sphere", center = [2, 4.5, 2], radius = 1.2 }]
run = { steps = 25 }
output = { every_steps = 10, fields = ["velocity", "pressure", "vorticity", "solid"] }
"""
HDF = "output.format=vtkhdf"


@pytest.fixture(autouse=True)
def workspace(empty_folder):
    Path("case.toml").write_text(CASE)


def command(folder, *settings, ranks=1, case="case.toml"):
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)]
    overrides = [word for setting in settings for word in ("--set", setting)]
    return (mpirun if ranks > 1 else []) + [
        MILLRACE,
        "run",
        case,
        "-o",
        folder,
        "--resume",
        *overrides,
    ]


def run(folder, *settings, **options):
    subprocess.run(command(folder, *settings, **options), check=True, timeout=600)


def arrays_of(image):
    """Arrays indexed by z, y, x and component. The one named `position` holds the points."""
    data = image.GetPointData()
    arrays = {
        data.GetArrayName(i): vtk_to_numpy(data.GetArray(i))
        for i in range(data.GetNumberOfArrays())
    }
    arrays["position"] = np.array([image.GetPoint(i) for i in range(image.GetNumberOfPoints())])
    shape = [len(np.unique(arrays["position"][:, axis])) for axis in (2, 1, 0)]
    return {name: values.reshape(*shape, -1).copy() for name, values in arrays.items()}


def read_vti(folder, step):
    reader = vtkXMLImageDataReader()
    reader.SetFileName(f"{folder}/fields/fields_{step:09}.vti")
    reader.Update()
    return arrays_of(reader.GetOutput())


def read_single_frame(file):
    reader = vtkHDFReader()
    reader.SetFileName(file)
    reader.Update()
    return arrays_of(reader.GetOutput())


def read_vtkhdf(file):
    """Maps each step to its frame."""
    reader = vtkHDFReader()
    reader.SetFileName(file)
    reader.UpdateInformation()
    frames = {}
    for moment in reader.GetOutputInformation(0).Get(Pipeline.TIME_STEPS()):
        reader.UpdateTimeStep(moment)
        frames[round(moment / 0.125)] = arrays_of(reader.GetOutput())
    return frames


def assert_same(found, expected, tolerance=0.0):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(
            found[name], values, rtol=0, atol=tolerance, strict=True, err_msg=name
        )


@pytest.mark.parametrize("ranks", RANKS)
def test_vtkhdf_holds_the_frames_of_vti(ranks):
    run("vti")
    run("hdf", HDF, ranks=ranks)
    frames = read_vtkhdf("hdf/fields.vtkhdf")
    assert list(frames) == [0, 10, 20, 25]
    for step, frame in frames.items():
        assert_same(frame, read_vti("vti", step), 0 if ranks == 1 else 1e-6)
    x, y, z = np.moveaxis(frames[0]["position"], -1, 0)
    fluid = frames[0]["solid"][..., 0] == 0
    np.testing.assert_allclose(
        frames[0]["velocity"][fluid, 1], 0.1 * np.cos(x + z)[fluid], atol=1e-7
    )
    assert (x.min(), y.max(), z.min()) == (-0.75, 7.25, 0.25)


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize(
    ("box", "stride", "cells"),
    [
        ("min=[-9,0,0],max=[9,9,9]", 2, np.s_[::2, ::2, ::2]),
        ("min=[0,3,1],max=[3.25,6,4]", 1, np.s_[2:8, 2:8, 2:9]),
        ("min=[0,3,1],max=[3.25,6,4]", 3, np.s_[2:8:3, 2:8:3, 2:9:3]),
        ("min=[-1,2,2.1],max=[5.5,7.5,2.1]", 1, np.s_[4:5, :, :]),
        ("min=[-1,7.5,0],max=[5.5,7.5,4.5]", 1, np.s_[:, 10:, :]),
        ("min=[2,2,0],max=[2,7.5,4.5]", 2, np.s_[::2, ::2, 6:7]),
        ("min=[2,2,1],max=[2,7.5,1]", 1, np.s_[2:3, :, 6:7]),
        ("min=[0,3,1],max=[0,3,1]", 1, np.s_[2:3, 2:3, 2:3]),
    ],
)
def test_a_box_or_stride_picks_cells_of_the_whole_frame(box, stride, cells, ranks):
    run("whole")
    expected = {name: values[cells] for name, values in read_vti("whole", 20).items()}
    thinned = (f"output.box={{{box}}}", f"output.stride={stride}")
    run("vti", *thinned, ranks=ranks)
    run("hdf", HDF, *thinned, ranks=ranks)
    assert_same(read_vti("vti", 20), expected, 0 if ranks == 1 else 1e-6)
    assert_same(read_vtkhdf("hdf/fields.vtkhdf")[20], read_vti("vti", 20))
    run("single", HDF, *thinned, "output.from=99", ranks=ranks)
    assert_same(read_single_frame("single/fields.vtkhdf"), read_vti("vti", 25))


def test_a_slice_is_a_surface_that_resumes_and_keeps_its_checkpoint_small():
    often = (
        "output.box={min=[-1,3,0],max=[5.5,3,4.5]}",
        "output.every_steps=1",
        "checkpoint.every_steps=999",
    )
    run("vti", *often, "run.steps=135")
    for steps in (1, 64, 135):
        run("legs", HDF, *often, f"run.steps={steps}")
    frames = read_vtkhdf("legs/fields.vtkhdf")
    assert list(frames) == list(range(136))
    for step, frame in frames.items():
        assert_same(frame, read_vti("vti", step))
    with h5py.File("legs/fields.vtkhdf") as file:
        np.testing.assert_array_equal(file["Frames/velocity"][135], frames[135]["velocity"][:, 0])
    sizes = [Path(folder, "checkpoint.h5").stat().st_size for folder in ("legs", "vti")]
    assert sizes[0] < sizes[1] + 100_000
    reader = vtkHDFReader()
    reader.SetFileName("legs/fields.vtkhdf")
    reader.Update()
    cells = [
        reader.GetOutput().GetCell(i).GetLength2()
        for i in range(reader.GetOutput().GetNumberOfCells())
    ]
    assert cells == [0.5] * (12 * 8)


def test_a_series_goes_from_one_frame_to_more_and_back():
    run("vti")
    run("legs", HDF, "run.steps=5", "checkpoint.every_steps=3")
    assert list(read_vtkhdf("legs/fields.vtkhdf")) == [0, 5]
    os.replace("legs/checkpoint.previous.h5", "legs/checkpoint.h5")
    os.remove("legs/summary.json")
    run("legs", HDF, "run.steps=7", "output.fields=[]")
    assert_same(read_single_frame("legs/fields.vtkhdf"), read_vti("vti", 0))
    run("legs", HDF)
    for step, frame in zip(
        [0, 10, 20, 25], read_vtkhdf("legs/fields.vtkhdf").values(), strict=True
    ):
        assert_same(frame, read_vti("vti", step))


def test_a_last_frame_that_the_checkpoint_does_not_list_is_kept():
    run("vti", "run.steps=15")
    for folder, steps in (("longer", 20), ("legs", 15)):
        run(folder, HDF, f"run.steps={steps}", "checkpoint.every_steps=15")
    # As if the run had written its last frame after its last checkpoint.
    os.replace("longer/checkpoint.previous.h5", "legs/checkpoint.h5")
    run("legs", HDF)
    assert_same(read_vtkhdf("legs/fields_1.vtkhdf")[15], read_vti("vti", 15))


def test_a_long_series_of_small_frames_resumes_and_keeps_its_checkpoint_small():
    often = ("output.every_steps=1", "checkpoint.every_steps=999")
    run("vti", *often, "run.steps=135")
    for steps in (3, 63, 64, 135):
        run("legs", HDF, *often, f"run.steps={steps}")
    frames = read_vtkhdf("legs/fields.vtkhdf")
    assert list(frames) == list(range(136))
    for step, frame in frames.items():
        assert_same(frame, read_vti("vti", step))
    sizes = [Path(folder, "checkpoint.h5").stat().st_size for folder in ("legs", "vti")]
    assert sizes[0] < sizes[1] + 100_000


def test_a_killed_vtkhdf_series_resumes_to_that_of_an_unbroken_run():
    busy = (HDF, "output.every_steps=2", "checkpoint.every_steps=9", "output.history_every_steps=1")
    moments = random.Random(1)
    history = Path("legs/history.csv")

    def a_little_further():
        rows = len(history.read_text().splitlines()) if history.exists() else 0
        # A finished run's last frame stays in the series, so it must be one that is due anyway.
        return f"run.steps={rows + rows % 2 + 10}"

    for leg in range(15):
        # On a busy machine, no killed run gets as far as a checkpoint.
        if leg == 5:
            run("legs", *busy, a_little_further())
        with subprocess.Popen(
            command("legs", *busy, "run.steps=1e9"), stdout=subprocess.PIPE
        ) as job:
            job.stdout.readline()
            time.sleep(moments.uniform(0, 0.04))
            job.kill()
    # As if the last kill had come while HDF5 rewrote its structures.
    with open("legs/fields.vtkhdf", "r+b") as file:
        file.write(bytes(600))
    end = a_little_further()
    run("legs", *busy, end)
    run("whole", *busy, end)
    found, expected = read_vtkhdf("legs/fields.vtkhdf"), read_vtkhdf("whole/fields.vtkhdf")
    assert list(found) == list(expected)
    for step, frame in expected.items():
        assert_same(found[step], frame)
    assert Path("legs/fields.vtkhdf").stat().st_size == Path("whole/fields.vtkhdf").stat().st_size


def test_other_arrays_after_a_resume_begin_a_new_file_and_keep_the_old():
    run("legs", HDF, "checkpoint.every=99")
    run("legs", HDF, "run.steps=40", "output.stride=2")
    assert list(read_vtkhdf("legs/fields_1.vtkhdf")) == [0, 10, 20, 25]
    assert list(read_vtkhdf("legs/fields.vtkhdf")) == [30, 40]
    run("legs", "run.steps=50")
    assert list(read_vtkhdf("legs/fields.vtkhdf")) == [30, 40]
    assert os.listdir("legs/fields") == ["fields_000000050.vti"]


@pytest.mark.parametrize("limit", [20_000, 3_000_000])
def test_a_vtkhdf_series_that_cannot_grow_stays_readable(limit):
    settings = (HDF, "run.steps=100", "output.every_steps=1")
    limited = ["prlimit", f"--fsize={limit}", *command("run", *settings)]
    result = subprocess.run(limited, capture_output=True, text=True)
    assert result.returncode == 4
    assert "cannot write run/fields.vtkhdf: File too large" in result.stderr
    assert not list(Path("run").glob("*.partial"))
    # A frame takes 37,323 bytes, and the file grows by 64 of them at a time.
    if limit > 20_000:
        assert list(read_vtkhdf("run/fields.vtkhdf")) == list(range(64))


def test_a_viewer_that_has_the_series_open_does_not_stop_the_run():
    run("legs", HDF, "checkpoint.every=99")
    with h5py.File("legs/fields.vtkhdf", locking=True):
        run("legs", HDF, "run.steps=40")
    assert list(read_vtkhdf("legs/fields.vtkhdf")) == [0, 10, 20, 25, 30, 40]


def test_the_series_of_a_version_1_checkpoint_goes_on():
    fixture = Path(__file__).parent.parent / "fixtures/checkpoint_1/solid"
    shutil.copytree(fixture, "old", ignore=shutil.ignore_patterns("case.toml"))
    run("old", "run.steps=45", case=str(fixture / "case.toml"))
    assert [step / 8 for step in read_vtkhdf("old/fields.vtkhdf")] == [0, 20, 40, 45]


def checksum(dataset):
    """The checksum as docs/restart.md defines it."""
    values = np.asarray(dataset[()]).reshape(-1)
    bits = values.view("u1" if values.dtype.kind == "S" else f"<u{values.itemsize}").astype("u8")
    term = bits + np.arange(1, bits.size + 1, dtype="u8") * 0x9E3779B97F4A7C15
    term = (term ^ term >> 32) * 0xD6E8FEB86659FD93
    return (term ^ term >> 32).sum()


@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize(("precision", "scale"), [("fp64", 1), ("fp32", 1), ("fp16", 2**15)])
def test_h5py_reads_the_flow_from_a_checkpoint(precision, scale, ranks):
    run("run", "checkpoint.every=99", f"solver.precision={precision}", ranks=ranks)
    with h5py.File("run/checkpoint.h5") as file:
        assert file.attrs["format_version"] == 1
        assert (file["step"][()], file["time"][()]) == (25, 3.125)
        spacing, time_step = file["flow/units"][:2]
        velocity = file["flow/values"][..., :3].astype(float) / scale * spacing / time_step
        np.testing.assert_allclose(velocity, read_vti("run", 25)["velocity"], rtol=1e-6, atol=1e-12)
        names = []
        file.visit(names.append)
        datasets = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
        assert [checksum(each) for each in datasets] == [
            each.attrs["checksum"] for each in datasets
        ]


def test_a_checkpoint_of_a_later_format_is_refused():
    run("run", "checkpoint.every=99")
    with h5py.File("run/checkpoint.h5", "r+") as file:
        file.attrs["format_version"] = 2
    result = subprocess.run(command("run", "run.steps=30"), capture_output=True, text=True)
    assert result.returncode == 2
    assert "format version 2" in result.stderr


@pytest.mark.skipif(
    "MILLRACE_LARGE_TESTS" not in os.environ,
    reason="takes minutes, 16 GB of memory and 6 GB of disk",
)
@pytest.mark.parametrize("file_format", ["vtkhdf", "vti"])
def test_an_array_over_4_gib_reads_back(file_format):
    Path("large.toml").write_text("""
        domain = { cells = [19200, 19200], spacing = 1 }
        fluid = { kinematic_viscosity = 0.1 }
        solver = { time_step = 1, precision = "fp16" }
        initial = { velocity = ["x / 2e5", "y / 2e5"] }
        run = { steps = 0 }
        output = { fields = ["velocity"] }
    """)
    run("large", f"output.format={file_format}", case="large.toml")
    if file_format == "vti":
        reader = vtkXMLImageDataReader(file_name="large/fields/fields_000000000.vti")
    else:
        reader = vtkHDFReader(file_name="large/fields.vtkhdf")
    reader.Update()
    shutil.rmtree("large")
    velocity = vtk_to_numpy(reader.GetOutput().GetPointData().GetArray("velocity")).reshape(
        19200, 19200, 3
    )
    assert velocity.nbytes > 4 << 30
    line = (np.arange(19200) + 0.5) / 2e5
    for row, values in zip(line, velocity, strict=True):
        assert abs(values[:, 0] - line).max() < 1e-4 and abs(values[:, 1] - row).max() < 1e-4
