"""The reports, each one HTML file that needs nothing else, and the files that go beside them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import polars as pl

from mastotherm.core.errors import count, name_some
from mastotherm.evaluation.assessment import Assessment
from mastotherm.evaluation.audit import covariates, verdict
from mastotherm.evaluation.breakdown import SMALLEST_SUBGROUP
from mastotherm.evaluation.comparison import Comparison
from mastotherm.evaluation.result import Evaluation
from mastotherm.models.method import INNER_FOLDS
from mastotherm.models.patients import is_paired
from mastotherm.models.prediction import Prediction
from mastotherm.regions.patches import RADIUS
from mastotherm.report import pictures, wording
from mastotherm.report.figures import (
    assessment_figures,
    comparison_figures,
    tree_figures,
    tree_name,
)
from mastotherm.report.tables import Tables, assessment_tables, evaluation_tables
from mastotherm.report.visits import visit_summaries
from mastotherm.statistics import matching

METRICS = "metrics.json"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=jinja2.select_autoescape(["html", "css"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(wording=wording, count=count, name_some=name_some, palette=pictures)


def assessment_files(result: Assessment) -> dict[str, str | pl.DataFrame]:
    """Return the report, figures and tables of another program's scores, by relative path."""
    tables = assessment_tables(result)
    return _files("audit.html", result, tables, assessment_figures(result, tables))


def evaluation_files(
    evaluation: Evaluation, gallery: Sequence[pictures.Picture]
) -> dict[str, str | pl.DataFrame]:
    """Return an evaluation's report, figures and tables, by relative path."""
    tables = evaluation_tables(evaluation)
    report = _files(
        "study.html",
        evaluation,
        tables,
        assessment_figures(evaluation, tables) | tree_figures(evaluation),
        trees={group: tree_name(group) for group in evaluation.trees},
        patients={row["patient"]: row for row in evaluation.patients.to_dicts()},
        gallery=gallery,
        methods=_methods_paragraph(evaluation),
    )
    return {"patients.csv": evaluation.patients, "folds.csv": evaluation.folds, **report}


def _files(
    template: str, result: Assessment, tables: Tables, figures: Mapping[str, str], **content: Any
) -> dict[str, str | pl.DataFrame]:
    page = _render(
        template,
        figures,
        synthetic=result.cohort.synthetic,
        anonymous=result.anonymous,
        metrics=result.summary(),
        tables={name: table.to_dicts() for name, table in tables.items()},
        dated=[name for name, variable in result.audit.variables.items() if variable.is_date],
        rules={**vars(covariates), **vars(verdict), **vars(matching)},
        smallest_group=SMALLEST_SUBGROUP,
        **content,
    )
    return {
        METRICS: as_json(result.to_json()),
        "report.html": page,
        **_figure_files(figures),
        **{f"tables/{name}.csv": table for name, table in tables.items() if len(table)},
    }


def comparison_files(comparison: Comparison) -> dict[str, str | pl.DataFrame]:
    """Return a comparison's report, figures and tables, by relative path."""
    facts, figures = comparison.to_json(), comparison_figures(comparison)
    page = _render(
        "comparison.html",
        figures,
        synthetic=facts["synthetic"],
        facts=facts,
        methods=comparison.table.to_dicts(),
        audit=comparison.evaluations[0].audit.to_json(),
    )
    return {
        "methods.csv": comparison.table,
        "methods.json": as_json(facts),
        "report.html": page,
        **_figure_files(figures),
    }


def prediction_page(prediction: Prediction) -> str:
    """Render the patient report."""
    return _render(
        "prediction.html",
        {},
        synthetic=prediction.synthetic,
        metrics=prediction.validation,
        calibrated=prediction.method.calibrated,
        visits=prediction.exams,
        sheets=list(visit_summaries(prediction)),
    )


def as_json(facts: Any) -> str:
    """Return indented JSON text. NaN is an error."""
    return json.dumps(facts, indent=2, allow_nan=False) + "\n"


def _methods_paragraph(evaluation: Evaluation) -> str:
    text = _TEMPLATES.get_template("study/methods.txt").render(
        facts=evaluation.summary(),
        method=evaluation.method,
        paired=any(map(is_paired, evaluation.groups)),
        patch_size=2 * RADIUS,
        inner_folds=INNER_FOLDS,
    )
    return " ".join(text.split())


def _render(template: str, figures: Mapping[str, str], **content: Any) -> str:
    """Fill a template. Figures go in as images, so that their text cannot become markup."""
    uris = {name: pictures.data_uri(svg.encode(), "image/svg+xml") for name, svg in figures.items()}
    return _TEMPLATES.get_template(template).render(figures=uris, **content)


def _figure_files(figures: Mapping[str, str]) -> dict[str, str]:
    return {f"figures/{name}.svg": svg for name, svg in figures.items()}
