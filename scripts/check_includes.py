"""Checks that includes point one way: a file may include its own layer and those before it.

Usage: check_includes.py FILE...
"""

import re
import sys
from pathlib import Path

# The layers, lowest first. A file belongs to the longest entry that starts its path.
FRAMEWORK = """core/portable.hpp math field/box.hpp core field/grid.hpp io/files.hpp io/words.hpp
               io/foreign_formats.hpp io/vtk_quiet.hpp io/tables formula field io algorithm sample
               io/receivers io/run_loop geometry
               sweep sweep/text_source.hpp sweep/text_sweep.hpp text_kernel"""
KERNELS = "domain fd reaction lbm transport particles millrace.hpp"
COMMAND = "case/ simulation/ output/ physics/ validate/ bench/ cli/"
LAYERS = [
    *(f"framework/millrace/{name}" for name in FRAMEWORK.split()),
    *(f"kernels/millrace/{name}" for name in KERNELS.split()),
    *(f"apps/millrace/{name}" for name in COMMAND.split()),
    "apps/",
    "tests/",
]
ROOTS = ["framework", "kernels", "apps", "tests"]
# Users must be able to compile the installed headers without these.
PRIVATE_LIBRARIES = re.compile(r"vtk|hdf5|H5|mpi\.h|toml|tiff|png|zlib|nlohmann|CLI/")
INSTALLED_HEADER = re.compile(
    r"(framework|kernels|apps/millrace/(case|simulation|output|physics))/.*\.(hpp|cuh)"
)
NOT_INSTALLED = (
    "io/hdf5.hpp",
    "io/checkpoint/checkpoint_format.hpp",
    "io/frames/vtkhdf_slice.hpp",
    "io/vtk_quiet.hpp",
)


def layer_of(path: str) -> int:
    matches = [layer for layer in LAYERS if path.startswith(layer)]
    if not matches:
        sys.exit(f"{path}: its folder has no place in scripts/check_includes.py")
    return LAYERS.index(max(matches, key=len))


def problem_with(path: str, name: str) -> str:
    own = next((f"{root}/{name}" for root in ROOTS if Path(root, name).is_file()), None)
    if own is not None and layer_of(own) > layer_of(path):
        return f"{name} is in a later layer"
    is_installed = INSTALLED_HEADER.fullmatch(path)
    is_private = name.endswith(NOT_INSTALLED) or PRIVATE_LIBRARIES.match(name)
    if is_installed and is_private and not path.endswith(NOT_INSTALLED):
        return f"a public header may not include {name}"
    return ""


def main() -> int:
    problems = [
        f"{path}:{number}: {problem}"
        for path in sys.argv[1:]
        for number, line in enumerate(Path(path).read_text().splitlines(), 1)
        if (match := re.match(r'\s*#\s*include [<"](.+?)[>"]', line))
        if (problem := problem_with(path, match[1]))
    ]
    print(*problems, sep="\n", end="\n" if problems else "")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
