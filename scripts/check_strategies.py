"""Compares the Automatic strategy with the best of the others, over kernels and grid sizes.

    python3 scripts/check_strategies.py build/bin/millrace [--device cuda] [--edges 64 512]

It prints Automatic's speed as a share of the best.
"""

import argparse
import json
import subprocess
from collections import defaultdict

BENCHMARKS = [
    *("stencil7", "stencil7_walls", "stencil7_fp64", "stencil27", "radius4", "stencil5"),
    *("components", "coefficients"),
]


def shares(millrace: str, device: str, edge: int) -> dict[str, float]:
    command = [millrace, "bench", *BENCHMARKS, "--device", device, "--edge", str(edge), "--json"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    speeds: dict[str, dict[str, float]] = defaultdict(dict)
    for row in report["benchmarks"]:
        fields, _, strategy = row["variant"].rpartition(", ")
        speeds[f"{row['name']} {fields}"][strategy] = row["mlups"]
    return {name: by["automatic"] / max(by.values()) for name, by in speeds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millrace", help="the path of the command")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--edges", type=int, nargs="+", default=[32, 64, 128, 256])
    options = parser.parse_args()
    for edge in options.edges:
        for name, share in shares(options.millrace, options.device, edge).items():
            print(f"{edge:5} {name:28} {share:.2f}")


if __name__ == "__main__":
    main()
