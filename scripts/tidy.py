"""Runs clang-tidy on the sources, in the batches that the build compiles them in.

A batch that has passed is not checked again until its content changes.

Usage: tidy.py BUILD_FOLDER SOURCE...
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "millrace-tidy"
# Only a CUDA build compiles this source. It has no device code, so runtime.cpp's flags serve.
CUDA_HOST_SOURCE = Path("framework/millrace/core/cuda.cpp")
# Only a build without MPI compiles this source.
WITHOUT_MPI_SOURCE = Path("framework/millrace/core/mpi_absent.cpp")


def compile_flags(build: Path) -> dict[Path, list[str]]:
    """The compiler's arguments, without input and output, for each file that the build compiles."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        if "_unbatched.dir/" not in words[words.index("-o") + 1]:
            flags[Path(os.path.relpath(entry["file"]))] = words[1 : words.index("-o")]
    flags.setdefault(WITHOUT_MPI_SOURCE, flags[WITHOUT_MPI_SOURCE.with_name("runtime.cpp")])
    nvcc = shutil.which("nvcc")
    if nvcc:
        headers = Path(nvcc).resolve().parents[1] / "include"
        flags[CUDA_HOST_SOURCE] = [
            *flags[CUDA_HOST_SOURCE.with_name("runtime.cpp")],
            f"-isystem{headers}",
        ]
    return flags


def sources_in(unit: Path) -> list[Path]:
    """The sources that a batch includes. Any other compiled file stands for itself."""
    if "millrace_batches" not in unit.parts:
        return [unit]
    names = re.findall(r'#include "(.+)"', unit.read_text())
    return [Path(os.path.relpath(name)) for name in names]


def batch_findings(batch: Path, flags: list[str]) -> str:
    """Checks a batch's sources joined into one file, since some checks skip included files."""
    lines, places = [], []
    for source in sources_in(batch):
        for number, line in enumerate(source.read_text().removesuffix("\n").split("\n"), 1):
            lines.append(line + "\n")
            places.append(f"{source}:{number}")
    joined = batch.with_name(f"joined_{batch.name}")
    joined.write_text("".join(lines))
    place_in_joined = rf"(?m)^.*/{re.escape(joined.name)}:(\d+)"
    return re.sub(place_in_joined, lambda m: places[int(m[1]) - 1], findings(joined, flags))


def findings(source: Path, flags: list[str]) -> str:
    """What clang-tidy objects to; empty if nothing."""
    # The cache key keeps the comments, since they hold the NOLINT marks.
    text = subprocess.run(["g++", *flags, "-E", "-P", "-C", source], capture_output=True).stdout
    settings = b"".join(path.read_bytes() for path in sorted(Path().glob("**/.clang-tidy")))
    passed = CACHE / hashlib.sha256(text + settings).hexdigest()
    if text and passed.exists():
        return ""
    # The packages with clang's omp.h conflict with each other across versions. So clang borrows
    # GCC's omp.h, without an attribute that it does not know.
    gcc_headers = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    borrowed = [f"-idirafter{gcc_headers}", "-D__malloc__(...)=__malloc__"]
    known = [flag for flag in flags if not flag.startswith("-fno-ipa-")]
    command = ["clang-tidy-19", "--quiet", str(source), "--", *known, *borrowed]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        return result.stdout or result.stderr or f"{source}: clang-tidy failed\n"
    passed.touch()
    return ""


def main() -> int:
    flags = compile_flags(Path(sys.argv[1]))
    wanted = {Path(name) for name in sys.argv[2:]}
    if CUDA_HOST_SOURCE in wanted and CUDA_HOST_SOURCE not in flags:
        print(f"{CUDA_HOST_SOURCE}: not checked, since there is no CUDA Toolkit")
        wanted.remove(CUDA_HOST_SOURCE)
    units = [unit for unit in flags if wanted.intersection(sources_in(unit))]
    # The largest start first, so that no core is left alone with one at the end.
    units.sort(key=lambda unit: -sum(source.stat().st_size for source in sources_in(unit)))
    CACHE.mkdir(parents=True, exist_ok=True)

    def check(unit: Path) -> str:
        is_batch = sources_in(unit) != [unit]
        return (batch_findings if is_batch else findings)(unit, flags[unit])

    uncompiled = wanted.difference(*map(sources_in, units))
    for source in sorted(uncompiled):
        print(f"{source}: no CMake target compiles it")
    failures = len(uncompiled)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for report in pool.map(check, units):
            print(report, end="", flush=True)
            failures += bool(report)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
