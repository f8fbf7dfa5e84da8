"""Extraction on one core and on two: ``python -m benchmarks.cores FOLDER``, on Linux or Windows.

The process is pinned, because even with ``--jobs 1`` the libraries' threads use a second core.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.jobs import cohort_in, cost, importing


def main(folder: Path) -> None:
    cohort, process = cohort_in(folder, 400, (480, 640), "txt"), psutil.Process()
    cores, seconds = process.cpu_affinity(), []
    with tempfile.TemporaryDirectory(dir=folder) as name:
        importing(cohort, study := Path(name, "study"))
        for number in (1, 2):
            process.cpu_affinity(cores[:number])  # the command inherits it
            copy = shutil.copytree(study, Path(name, str(number)))
            spent = cost("features", copy, "--out", copy / "f.parquet", label=f"on {number}")
            seconds.append(spent.seconds)
    print(f"Two cores are {seconds[0] / seconds[1]:.2f} times as fast as one")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
