"""Evaluations on disk: each under ``runs/``, and the latest also under ``results/``."""

import json
import tempfile
from pathlib import Path
from typing import Any

from mastotherm import files
from mastotherm.archive import fingerprint
from mastotherm.evaluation.result import Cohort, Evaluation
from mastotherm.tables import write_table

RUNS, RESULTS = "runs", "results"


def inputs_key(cohort: Cohort, settings: dict[str, Any]) -> str:
    """Equal for two evaluations that must give the same numbers."""
    patients = (
        fingerprint(
            p.id, p.label, p.date, *(part for f in p.frames for part in (f.group, f.features))
        )
        for p in cohort.patients
    )
    return fingerprint(settings, *patients)


def save_run(folder: Path, evaluation: Evaluation, report: str, key: str) -> None:
    runs = folder / RUNS
    runs.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=runs) as scratch:
        draft = Path(scratch, "run")
        write_table(evaluation.patients, draft / "patients.csv")
        metrics = {**evaluation.to_json(), "inputs": key}
        files.write(draft / "metrics.json", json.dumps(metrics, indent=2) + "\n")
        files.write(draft / "report.html", report)
        last = max((int(run.name) for run in runs.iterdir() if run.name.isdecimal()), default=0)
        run = draft.rename(runs / f"{last + 1:04}")
    for path in run.iterdir():
        files.write(folder / RESULTS / path.name, path.read_bytes())


def find_run(folder: Path, key: str) -> dict[str, Any] | None:
    """The metrics of an earlier run on the same inputs."""
    for path in (folder / RUNS).glob("[0-9]*/metrics.json"):
        try:
            metrics: dict[str, Any] = json.loads(path.read_bytes())
        except ValueError:
            continue
        if metrics.get("inputs") == key:
            return metrics
    return None
