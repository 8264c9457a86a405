"""What the tests in this folder share."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MILLRACE = os.environ["MILLRACE_COMMAND"]


def millrace(*arguments, status=0, **environment):
    result = subprocess.run(
        [MILLRACE, *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=600,
    )
    assert result.returncode == status, result.stderr
    return result


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def figures(folder):
    """The summary, less what differs from run to run."""
    summary = json.loads(Path(folder, "summary.json").read_text())
    return {k: v for k, v in summary.items() if k not in ("wall_seconds", "mlups", "memory_bytes")}
