"""The files that an evaluation or a comparison leaves, by their paths."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from mastotherm.evaluation.comparison import Comparison
from mastotherm.evaluation.result import Evaluation
from mastotherm.report.pages import study_page
from mastotherm.report.pictures import Picture

METRICS = "metrics.json"


def evaluation_files(
    evaluation: Evaluation, pictures: Sequence[Picture]
) -> dict[str, str | pl.DataFrame]:
    return {
        "patients.csv": evaluation.patients,
        "folds.csv": evaluation.folds,
        METRICS: as_json(evaluation.to_json()),
        "report.html": study_page(evaluation, pictures),
    }


def comparison_files(comparison: Comparison) -> dict[str, str | pl.DataFrame]:
    return {"methods.csv": comparison.table, "methods.json": as_json(comparison.to_json())}


def as_json(facts: Any) -> str:
    return json.dumps(facts, indent=2, allow_nan=False) + "\n"
