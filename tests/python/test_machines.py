"""What scripts/probe_cuda makes of toolkits and GPUs, which are stand-ins here."""

import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT

NVCC = """#!/bin/bash
case $1 in
  --version) echo "Cuda compilation tools, release {version}, V{version}.1" ;;
  --list-gpu-arch) printf 'compute_%s\\n' {known} ;;
  *) {compile}; printf '#!/bin/sh\\n{run}\\n' >"${{@: -1}}"; chmod +x "${{@: -1}}" ;;
esac
"""
WORKING = {"version": "12.0", "known": "70 75 80 86 90", "card": "8.6", "compile": ":", "run": ":"}


@pytest.mark.parametrize(
    ("change", "status", "finding"),
    [
        ({}, 0, "native"),
        ({"card": "12.0"}, 0, "90-virtual"),
        ({"card": "8.6; echo 12.0"}, 0, "86-virtual"),
        ({"version": "11.8"}, 1, "CUDA 11.8. Install 12.0"),
        ({"card": "6.1"}, 1, "compute capability 6.1"),
        ({"card": "7.0", "version": "13.0", "known": "75 80 120"}, 1, "no longer supports"),
        ({"compile": "echo 'error: unsupported GNU version'; exit 1"}, 1, "unsupported GNU"),
        ({"run": "echo driver is insufficient; exit 1"}, 1, "driver is insufficient"),
    ],
)
def test_the_probe_gives_an_architecture_or_the_reason(change, status, finding):
    machine = WORKING | change
    Path("nvcc").write_text(NVCC.format(**machine))
    Path("nvidia-smi").write_text(f"#!/bin/sh\necho {machine['card']}\n")
    for name in ("nvcc", "nvidia-smi"):
        Path(name).chmod(0o755)
    environment = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    result = subprocess.run(
        [ROOT / "scripts/probe_cuda"], env=environment, capture_output=True, text=True
    )
    assert result.returncode == status and finding in result.stdout, result.stderr
