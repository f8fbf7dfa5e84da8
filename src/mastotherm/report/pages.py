"""The reports: each one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from mastotherm.core.errors import count, name_some
from mastotherm.evaluation import audit
from mastotherm.evaluation.breakdown import SMALLEST_SUBGROUP
from mastotherm.evaluation.comparison import Comparison
from mastotherm.evaluation.result import Evaluation
from mastotherm.models.patients import variables_of
from mastotherm.models.prediction import Prediction
from mastotherm.report import pictures, wording
from mastotherm.report.figures import tree_name
from mastotherm.report.methods_text import methods_paragraph
from mastotherm.report.pictures import Picture
from mastotherm.report.tables import Tables
from mastotherm.report.visits import sheets
from mastotherm.statistics import matching

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(wording=wording, count=count, name_some=name_some, palette=pictures)


def study_page(
    evaluation: Evaluation,
    tables: Tables,
    figures: Mapping[str, str],
    gallery: Sequence[Picture],
) -> str:
    variables = variables_of(evaluation.held_out.patients)
    return _render(
        "study.html",
        figures,
        synthetic=evaluation.cohort.synthetic,
        anonymous=evaluation.anonymous,
        metrics=evaluation.summary(),
        tables={name: table.to_dicts() for name, table in tables.items()},
        trees={group: tree_name(group) for group in evaluation.trees},
        dated=[name for name, variable in variables.items() if variable.is_date],
        patients={row["patient"]: row for row in evaluation.patients.to_dicts()},
        gallery=gallery,
        methods=methods_paragraph(evaluation),
        rules=audit,
        matching=matching,
        smallest_group=SMALLEST_SUBGROUP,
    )


def prediction_page(prediction: Prediction) -> str:
    """Render the patient report."""
    return _render(
        "prediction.html",
        {},
        synthetic=prediction.synthetic,
        metrics=prediction.validation,
        calibrated=prediction.method.calibrated,
        visits=prediction.exams,
        sheets=list(sheets(prediction)),
    )


def comparison_page(comparison: Comparison, figures: Mapping[str, str]) -> str:
    facts = comparison.to_json()
    return _render(
        "comparison.html",
        figures,
        synthetic=facts["synthetic"],
        facts=facts,
        methods=comparison.table.to_dicts(),
        confounders=comparison.evaluations[0].audit.confounders,
    )


def _render(template: str, figures: Mapping[str, str], **content: Any) -> str:
    """Figures go in as pictures, so that nothing in them can become a part of the page."""
    uris = {name: pictures.data_uri(svg.encode(), "image/svg+xml") for name, svg in figures.items()}
    return _TEMPLATES.get_template(template).render(figures=uris, **content)
