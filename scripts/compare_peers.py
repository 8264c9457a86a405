"""Times lbmpy, pystencils and Devito beside Millrace, in one run.

None is a dependency of Millrace; put them in a virtual environment:
    python3 -m venv build/peers && build/peers/bin/pip install lbmpy pystencils py-cpuinfo devito
    build/peers/bin/python scripts/compare_peers.py build/bin/millrace
"""

import argparse
import json
import os
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Mapping

from peers import on_cpu, on_gpu, updates

# With OMP_PROC_BIND, a peer's kernel binds this thread to one core, which Millrace would inherit.
ALL_CORES = os.sched_getaffinity(0)


def millrace_mlups(options: argparse.Namespace, benchmark: str, edge: int) -> dict[str, float]:
    command = [options.millrace, "bench", benchmark, "--device", options.device, "--json"]
    bound_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, ALL_CORES)
    report = json.loads(subprocess.check_output([*command, "--edge", str(edge)]))
    os.sched_setaffinity(0, bound_cores)
    return {f"Millrace, {row['variant']}": row["mlups"] for row in report["benchmarks"]}


def compare_updates(
    options: argparse.Namespace, benchmark: str, peers: list[updates.Update]
) -> None:
    runner = on_cpu if options.device == "cpu" else on_gpu
    contenders = {name: run for peer in peers for name, run in runner.contenders(peer).items()}
    compare(options, benchmark, peers[0].edge, contenders)


def compare(
    options: argparse.Namespace,
    benchmark: str,
    edge: int,
    contenders: Mapping[str, Callable[[], float]],
) -> None:
    # The runs alternate, so that a drift in the machine's speed favours neither side.
    results = defaultdict(list)
    for _ in range(options.rounds):
        for name, run in contenders.items():
            results[name].append(run())
        for name, mlups in millrace_mlups(options, benchmark, edge).items():
            results[name].append(mlups)
    medians = {name: statistics.median(values) for name, values in results.items()}
    best = max(medians[name] for name in contenders)
    print(f"{f'{benchmark}, {edge}^3 cells, {options.device}':<58}{'MLUPS':>8}  over the best peer")
    for name, mlups in medians.items():
        print(f"  {name:<56}{mlups:8.0f}  {mlups / best:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("millrace", help="the path of the command")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", choices=["flow", "cumulant", "stencil", "waves"])
    parser.add_argument(
        "--edge", type=int, help="default: 512, but 192 for flows and waves on a CPU"
    )
    parser.add_argument("--rounds", type=int, default=5, help="each figure is their median")
    options = parser.parse_args()
    if options.rounds < 1 or (options.edge is not None and options.edge < 16):
        parser.error("give at least 1 round, and an edge of at least 16 cells")
    for problem, benchmark in (("flow", "periodic"), ("cumulant", "cumulant")):
        if options.only in (None, problem):
            edge = options.edge or (192 if options.device == "cpu" else 512)
            compare_updates(options, benchmark, updates.flow_updates(edge, problem == "cumulant"))
    if options.only in (None, "stencil"):
        compare_updates(options, "stencil7", updates.stencil_updates(options.edge or 512))
    if options.only in (None, "waves") and options.device == "cpu":
        from peers import waves  # only this comparison needs Devito

        for benchmark in ("acoustic", "elastic"):
            edge = options.edge or 192
            compare(options, benchmark, edge, waves.contenders(benchmark, edge))


if __name__ == "__main__":
    main()
