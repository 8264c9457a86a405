"""Fuzzes each parser for a while, with libFuzzer and the address and undefined-behaviour checks.

scripts/setup fuzz && scripts/build -DMILLRACE_TESTS=ON && python3 scripts/fuzz.py

An input that crashes, hangs or takes too much memory is left in build-fuzz/findings.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD, WORK = ROOT / "build", ROOT / "build-fuzz"
SEEDS = ROOT / "tests/fixtures/fuzz"
# clang compiles these again, with the checks. The rest comes from the ordinary build.
CHECKED = [
    "tests/fuzz/parsers.cpp",
    "apps/millrace/case/*.cpp",
    "apps/millrace/physics/*/read_*.cpp",
    "framework/millrace/core/text.cpp",
    "framework/millrace/io/byte_reader.cpp",
    "framework/millrace/io/files.cpp",
    "framework/millrace/io/foreign_formats.cpp",
    "framework/millrace/io/arrays/npy_file.cpp",
    "framework/millrace/io/arrays/vti_checks.cpp",
    "framework/millrace/io/tables/*.cpp",
    "framework/millrace/formula/*.cpp",
    "framework/millrace/geometry/files/*_file.cpp",
    "framework/millrace/geometry/images/*.cpp",
    "framework/millrace/geometry/mesh*.cpp",
    "framework/millrace/geometry/airfoil.cpp",
    "kernels/millrace/reaction/*.cpp",
]
SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-g1", "-O1"]
PARSERS = ["case", "formula", "kernel", "model", "table", "airfoil", "stl", "obj", "ply", "vtp"]
PARSERS += ["vti", "tiff", "png", "bmp", "npy", "mha", "nrrd"]
MORE_SEEDS = {
    "case": "apps/cases/*.toml",
    "model": "data/models/*.ode",
    "table": "tests/fixtures/files/tables/*",
    "airfoil": "tests/fixtures/files/airfoils/*",
    "tiff": "tests/fixtures/files/images/*.tif",
}


def compile_checked(entry: dict[str, str]) -> str:
    flags = shlex.split(entry["command"])[1:]
    kept = [flag for flag in flags if flag.startswith(("-I", "-D", "-std", "-isystem", "/usr"))]
    made = WORK / Path(entry["file"]).with_suffix(".o").name
    if made.name == "document.o":
        # toml++ casts a negative logarithm when it guesses a number's width.
        kept.append("-fno-sanitize=float-cast-overflow")
    command = ["ccache", "clang++-19", *SANITIZERS, *kept, "-w", "-c", entry["file"], "-o"]
    subprocess.run([*command, made], check=True)
    return str(made)


def build_fuzzer(pool: ThreadPoolExecutor) -> None:
    sources = {str(path) for pattern in CHECKED for path in ROOT.glob(pattern)}
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    objects = pool.map(compile_checked, [entry for entry in entries if entry["file"] in sources])
    commands = ["ninja", "-C", str(BUILD), "-t", "commands", "millrace_command"]
    link = shlex.split(subprocess.check_output(commands, text=True).splitlines()[-1])
    libraries = [
        w for w in link if w.startswith(("-l", "-Wl,-rpath")) or ".so" in w or w[-2:] == ".a"
    ]
    # The libraries' batches define the checked functions too. The first definition wins.
    libraries.append("-Wl,--allow-multiple-definition")
    command = ["clang++-19", *SANITIZERS, *objects, *libraries, "-o", str(WORK / "fuzzer")]
    subprocess.run(command, cwd=BUILD, check=True)


def fuzz(parser: str, seconds: int) -> bool:
    corpus = WORK / "corpus" / parser
    corpus.mkdir(parents=True, exist_ok=True)
    more = ROOT.glob(MORE_SEEDS[parser]) if parser in MORE_SEEDS else []
    for seed in [*SEEDS.glob(f"{parser}_*"), *more]:
        shutil.copy(seed, corpus)
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2048", "-max_len=4096"]
    # VTK's XML parser leaks the elements that a damaged file leaves open.
    # It also reserves, but does not touch, as much as a compressed block claims.
    if parser in ("vti", "vtp"):
        limits.append("-malloc_limit_mb=16384")
    checks = f"detect_leaks={int(parser not in ('vti', 'vtp'))}"
    result = subprocess.run(
        ["./fuzzer", corpus, *limits, f"-artifact_prefix=findings/{parser}_"],
        cwd=WORK,
        env={**os.environ, "ASAN_OPTIONS": checks, "MILLRACE_FUZZ": parser, "OMP_NUM_THREADS": "1"},
        capture_output=True,
    )
    lines = result.stderr.decode(errors="replace").splitlines()
    print(f"{parser}:", "\n".join(lines[-1 if result.returncode == 0 else -60 :]), flush=True)
    return result.returncode == 0


def main() -> int:
    arguments = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument("--only", nargs="+", choices=PARSERS, default=PARSERS)
    arguments.add_argument("--seconds", type=int, default=60, help="for each parser")
    options = arguments.parse_args()
    (WORK / "findings").mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        build_fuzzer(pool)
        passed = list(pool.map(lambda parser: fuzz(parser, options.seconds), options.only))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
