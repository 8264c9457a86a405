"""A mistake in a C++ kernel gives one short error."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support import MILLRACE, ROOT

LINES = (ROOT / "tests/fixtures/kernel_mistakes.txt").read_text().splitlines()[1:]
PROGRAM = """
#include <millrace/fd/derivatives.hpp>
#include <millrace/sweep/sweep.hpp>
using namespace millrace;
struct K {{ static constexpr int radius = 1, dimensions = 2; MILLRACE_FN {} }};
void call(Field<float>& u, Field<float>& v, Field<float>& w, Field<double>& d,
          Field<int>& labels) {{ {}
}}
"""


def compiler():
    commands = json.loads((Path(MILLRACE).parents[1] / "compile_commands.json").read_text())
    words = shlex.split(next(c for c in commands if c["file"].endswith("cli/main.cpp"))["command"])
    return [word for word in words[: words.index("-o")] if not word.startswith("-W")]


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.partition("says: ")[2])
def test_a_mistake_gives_one_short_error(line):
    operator, call = line.removeprefix("KERNEL(").split("}) ")
    Path("kernel.cpp").write_text(PROGRAM.format(operator + "}", call))
    command = [*compiler(), "-fsyntax-only", "kernel.cpp"]
    said = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    errors = [each for each in said if "error:" in each]
    assert len(errors) == 1 and line.partition("says: ")[2] in errors[0], said
    # From g++ 14 on, each line of context also quotes its source, so quotations do not count.
    assert len([each for each in said if not re.match(r" *\d* \|", each)]) < 15
