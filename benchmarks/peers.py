"""Each peer's own environment: their needs clash with ours and with each other's."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent

#: The pip commands that set up each peer.
INSTALLS = {
    "pyfeats": ["pyfeats==1.0.1 scipy matplotlib pywavelets scikit-image>=0.27.0rc1"],
    "pyradiomics": ["numpy wheel setuptools versioneer", "--no-build-isolation pyradiomics==3.0.1"],
    "pictologics": ["pictologics==0.9.0"],
}
#: These peers do not run on our Python. A variable such as PYTHON312 may name the interpreter.
OLDER_PYTHONS = {"pyradiomics": "3.11", "pictologics": "3.12"}
_ONE_CORE = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "POLARS_MAX_THREADS",
        "OPENCV_FOR_THREADS_NUM",
        "PICTOLOGICS_DISABLE_WARMUP",
    ),
    "1",
)


def interpreter(contender: str) -> str:
    if contender not in INSTALLS:
        return sys.executable
    environment = HERE / ".peers" / contender
    python = str(environment / ("Scripts" if os.name == "nt" else "bin") / "python")
    if not (ready := environment / "ready").exists():
        print(f"Installing {contender}", file=sys.stderr)
        base = sys.executable
        if version := OLDER_PYTHONS.get(contender):
            base = os.environ.get(f"PYTHON{version.replace('.', '')}", f"python{version}")
        subprocess.run([base, "-m", "venv", environment], check=True)
        for arguments in INSTALLS[contender]:
            subprocess.run([python, "-m", "pip", "install", "-q", *arguments.split()], check=True)
        ready.touch()
    return python


def run(contender: str, cases: list[Path]) -> Any:
    """For each case, the contender's seconds for each call, and its values."""
    command = [interpreter(contender), "-m", "benchmarks.timing", contender, *map(str, cases)]
    print(f"Timing {contender}", file=sys.stderr)
    output = subprocess.check_output(command, cwd=HERE.parent, env={**os.environ, **_ONE_CORE})
    return json.loads(output.splitlines()[-1])
