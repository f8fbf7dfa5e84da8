"""The files that an evaluation or a comparison leaves, by their paths."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from mastotherm.evaluation.comparison import Comparison
from mastotherm.evaluation.result import Evaluation
from mastotherm.report.figures import comparison_figures, evaluation_figures
from mastotherm.report.pages import comparison_page, study_page
from mastotherm.report.pictures import Picture
from mastotherm.report.tables import evaluation_tables

METRICS = "metrics.json"


def evaluation_files(
    evaluation: Evaluation, pictures: Sequence[Picture]
) -> dict[str, str | pl.DataFrame]:
    tables = evaluation_tables(evaluation)
    figures = evaluation_figures(evaluation, tables)
    return {
        "patients.csv": evaluation.patients,
        "folds.csv": evaluation.folds,
        METRICS: as_json(evaluation.to_json()),
        "report.html": study_page(evaluation, tables, figures, pictures),
        **_figure_files(figures),
        **{f"tables/{name}.csv": table for name, table in tables.items() if len(table)},
    }


def comparison_files(comparison: Comparison) -> dict[str, str | pl.DataFrame]:
    figures = comparison_figures(comparison)
    return {
        "methods.csv": comparison.table,
        "methods.json": as_json(comparison.to_json()),
        "report.html": comparison_page(comparison, figures),
        **_figure_files(figures),
    }


def as_json(facts: Any) -> str:
    return json.dumps(facts, indent=2, allow_nan=False) + "\n"


def _figure_files(figures: Mapping[str, str]) -> dict[str, str]:
    return {f"figures/{name}.svg": svg for name, svg in figures.items()}
