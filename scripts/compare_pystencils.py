"""Times the 7-point FP32 stencil on the CPU in pystencils and in Millrace, in one run.

pystencils is no dependency of Millrace; put it in a virtual environment:
    python3 -m venv peers && peers/bin/pip install pystencils py-cpuinfo
    peers/bin/python scripts/compare_pystencils.py build/bin/millrace [EDGE]
"""

import json
import statistics
import subprocess
import sys
import time
from typing import Any

import numpy as np
import pystencils as ps


def aligned_array(edge: int) -> Any:  # noqa: ANN401
    """With a ghost layer, and with the first interior cell of each row on a cache line."""
    row = (edge + 2 + 15) // 16 * 16
    memory = np.random.default_rng(1).random((edge + 2) ** 2 * row + 32, dtype=np.float32)
    start = (-memory.ctypes.data // 4 - 1) % 16
    padded = memory[start : start + (edge + 2) ** 2 * row].reshape(edge + 2, edge + 2, row)
    return padded[:, :, : edge + 2]


def pystencils_mlups(edge: int, vectorize: bool, streaming_stores: bool) -> float:
    """It does no boundary work, and its sizes are known when it compiles."""
    old, new = aligned_array(edge), aligned_array(edge)
    u, result = ps.fields("u, result: float32[3D]", u=old, result=new)
    around = u[1, 0, 0] + u[-1, 0, 0] + u[0, 1, 0] + u[0, -1, 0] + u[0, 0, 1] + u[0, 0, -1]
    config = ps.CreateKernelConfig(target=ps.Target.CurrentCPU, default_dtype="float32")
    config.cpu.openmp.enable = True
    if vectorize:
        config.cpu.vectorize.enable = True
        config.cpu.vectorize.assume_inner_stride_one = True
        config.cpu.vectorize.assume_aligned = streaming_stores
        config.cpu.vectorize.use_nontemporal_stores = streaming_stores
    update = ps.Assignment(result.center, 0.7 * u.center + 0.05 * around)
    kernel = ps.create_kernel(update, config).compile()

    seconds = []
    for _ in range(7):
        start = time.perf_counter()
        for _ in range(6):
            kernel(u=old, result=new)
            kernel(u=new, result=old)
        seconds.append(time.perf_counter() - start)
    return float(12 * edge**3 / statistics.median(seconds) / 1e6)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    edge = int(sys.argv[2]) if len(sys.argv) > 2 else 512
    for name, vectorize, streaming in [
        ("plain", False, False),
        ("vectorised", True, False),
        ("streaming stores", True, True),
    ]:
        mlups = pystencils_mlups(edge, vectorize, streaming)
        print(f"pystencils {ps.__version__}, {name:<18}{mlups:8.0f} MLUPS", flush=True)
    command = [sys.argv[1], "bench", "stencil7", "--device", "cpu", "--edge", str(edge), "--json"]
    for row in json.loads(subprocess.check_output(command))["benchmarks"]:
        print(f"Millrace, {row['variant']:<24}{row['mlups']:8.0f} MLUPS")


if __name__ == "__main__":
    main()
