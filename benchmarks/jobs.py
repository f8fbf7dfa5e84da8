"""Large synthetic cohorts, and what a command costs on them."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import mastotherm
from mastotherm.synthetic import SyntheticCohort


@dataclass(frozen=True)
class Cost:
    seconds: float
    #: At their peak, of the command and its workers together.
    megabytes: float

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def __str__(self) -> str:
        return f"{self.seconds:8.2f} s {self.megabytes:6,.0f} MB"


def cohort_in(folder: Path, patients: int, shape: tuple[int, int], format: str) -> Path:
    """15 images each, as in the paper. The tumours are faint, so that trees grow deep."""
    folder = folder / f"{patients}-{shape[0]}-{format}"
    if not (folder / "diagnoses.csv").exists():
        cohort = SyntheticCohort(
            patients=patients, frontal_frames=11, tumour_strength=1.5, shape=shape, seed=2027
        )
        mastotherm.write_cohort(cohort, folder, marked=0, format=format)
    return folder


def cost(*arguments: object, label: str | None = None) -> Cost:
    """Of one command, in a process of its own."""
    words = [sys.executable, "-m", "mastotherm", *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as command:
        while command.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = (command, *command.children(recursive=True))
                peak = max(peak, sum(process.memory_info().rss for process in family))
                time.sleep(min(0.25, 0.01 + (time.perf_counter() - started) / 50))
    if command.returncode:
        sys.exit(f"This failed: {' '.join(words)}")
    spent = Cost(time.perf_counter() - started, peak / 1e6)
    print(f"{label or arguments[0]:44}{spent}", flush=True)
    return spent


def importing(cohort: Path, study: Path, method: str = "default") -> Cost:
    inputs = cohort / "images", "--labels", cohort / "diagnoses.csv", "--study", study
    return cost("import", *inputs, "--method", method, label=f"import --method {method}")


def evaluating(study: Path, label: str = "evaluate --method paper --repeats 1") -> Cost:
    return cost("evaluate", study, "--method", "paper", "--repeats", 1, label=label)
