"""The reports, each one HTML file that needs nothing else, and the files that go beside them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import jinja2
import polars as pl

from mastotherm.core.errors import count, name_some
from mastotherm.core.exams import images_of
from mastotherm.evaluation.assessment import Assessment
from mastotherm.evaluation.audit import covariates, verdict
from mastotherm.evaluation.breakdown import SMALLEST_SUBGROUP
from mastotherm.evaluation.comparison import Comparison
from mastotherm.evaluation.result import Evaluation
from mastotherm.models.method import INNER_FOLDS
from mastotherm.models.patients import is_paired
from mastotherm.models.prediction import Prediction, ScoredExam
from mastotherm.pipeline.measuring import Measured
from mastotherm.regions.patches import RADIUS
from mastotherm.report import pictures, wording
from mastotherm.report.checklist import checklist
from mastotherm.report.commands import UNKNOWN, UPLOADED, Command
from mastotherm.report.figures import (
    assessment_figures,
    comparison_figures,
    tree_figures,
    tree_name,
)
from mastotherm.report.patients import Chart, charts, page_name
from mastotherm.report.tables import Tables, assessment_tables, evaluation_tables
from mastotherm.report.visits import VisitSummary
from mastotherm.statistics import matching
from mastotherm.thermometry.breasts import WHOLE
from mastotherm.thermometry.reference import shipped_reference
from mastotherm.thermometry.table import MeasuredVisit

METRICS = "metrics.json"

_METHODS_PARTS = (
    *("patients", "regions", "features", "classifier", "output", "validation", "statistics"),
    *("clusters", "permutation", "software"),
)

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=jinja2.select_autoescape(["html", "css"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(wording=wording, count=count, name_some=name_some, palette=pictures)


def assessment_files(
    result: Assessment, command: Command = UNKNOWN
) -> dict[str, str | pl.DataFrame]:
    """Return the report, figures and tables of another program's scores, by relative path."""
    tables = assessment_tables(result)
    return _files("audit.html", result, tables, assessment_figures(result, tables), command=command)


def evaluation_files(
    evaluation: Evaluation, gallery: Sequence[pictures.Picture], command: Command = UNKNOWN
) -> dict[str, str | pl.DataFrame]:
    """Return an evaluation's report, checklist, figures and tables, by relative path."""
    tables, methods = evaluation_tables(evaluation), _methods_parts(evaluation)
    tables["tripod"] = items = checklist(evaluation, tables, methods, command)
    report = _files(
        "study.html",
        evaluation,
        tables,
        assessment_figures(evaluation, tables) | tree_figures(evaluation),
        trees={group: tree_name(group) for group in evaluation.trees},
        patients={row["patient"]: row for row in evaluation.patients.to_dicts()},
        gallery=gallery,
        methods=" ".join(filter(None, methods.values())),
        command=command,
    )
    report["tripod.html"] = _render(
        "tripod.html", {}, synthetic=evaluation.cohort.synthetic, items=items.to_dicts()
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


def comparison_files(
    comparison: Comparison, command: Command = UNKNOWN
) -> dict[str, str | pl.DataFrame]:
    """Return a comparison's report, figures and tables, by relative path."""
    facts, figures = comparison.to_json(), comparison_figures(comparison)
    page = _render(
        "comparison.html",
        figures,
        synthetic=facts["synthetic"],
        facts=facts,
        methods=comparison.table.to_dicts(),
        audit=comparison.evaluations[0].audit.to_json(),
        command=command,
    )
    return {
        "methods.csv": comparison.table,
        "methods.json": as_json(facts),
        "report.html": page,
        **_figure_files(figures),
    }


def patient_files(
    each_chart: Iterable[Chart], measured: Measured, prediction: Prediction | None, command: Command
) -> Iterator[tuple[str, str]]:
    """Yield the report of one patient, or each one's page and then their index."""
    scored = {each.exam: each for each in prediction.exams} if prediction else {}
    is_one = len({exam.patient for exam in measured}) == 1
    visits, common = [], {**_of_patients(measured, prediction), "command": command}
    for chart in each_chart:
        visits += [(visit, scored.get(visit.exam)) for visit, _ in chart]
        sheets = [
            (visit, drawn, VisitSummary(scored[visit.exam], drawn.thumbnails) if scored else None)
            for visit, drawn in chart
        ]
        page = _render("patient.html", {}, sheets=sheets, has_index=not is_one, **common)
        yield "report.html" if is_one else page_name(chart[0][0].exam.patient), page
    if not is_one:
        ordered = sorted(visits, key=lambda each: -_prominence(*each))
        yield (
            "report.html",
            _render("patients.html", {}, visits=ordered, page_name=page_name, **common),
        )


def prediction_page(prediction: Prediction) -> str:
    """Render the report of one patient's visits, with their scores."""
    return _one_page(prediction.measured, prediction)


def measurement_page(measured: Measured) -> str:
    """Render the report of one patient's visits, without a model."""
    return _one_page(measured, None)


def _one_page(measured: Measured, prediction: Prediction | None) -> str:
    found = charts(measured, shipped_reference(), pictures=True, jobs=1, quiet=True)
    return dict(patient_files(found, measured, prediction, UPLOADED))["report.html"]


def _of_patients(measured: Measured, prediction: Prediction | None) -> dict[str, Any]:
    invented = any(image.root.synthetic for image in images_of(measured))
    return {
        "synthetic": invented or bool(prediction and prediction.synthetic),
        "metrics": prediction and prediction.validation,
        "calibrated": prediction and prediction.method.calibrated,
    }


def _prominence(visit: MeasuredVisit, scored: ScoredExam | None) -> float:
    """The score, or without a model the size of the difference in °C."""
    if scored:
        return scored.score.probability if scored.score else -1
    whole = visit.temperatures.differences.get(WHOLE)
    return abs(whole.value) if whole and visit.percentile(WHOLE) is not None else -1


def as_json(facts: Any) -> str:
    """Return indented JSON text. NaN is an error."""
    return json.dumps(facts, indent=2, allow_nan=False) + "\n"


def _methods_parts(evaluation: Evaluation) -> dict[str, str]:
    """Return the methods paragraph in parts, which the checklist quotes one by one."""
    content = {
        "facts": evaluation.summary(),
        "method": evaluation.method,
        "paired": any(map(is_paired, evaluation.groups)),
        "patch_size": 2 * RADIUS,
        "inner_folds": INNER_FOLDS,
    }
    parts = _TEMPLATES.get_template("study/methods.txt").make_module(content)
    return {name: " ".join(getattr(parts, name).split()) for name in _METHODS_PARTS}


def _render(template: str, figures: Mapping[str, str], **content: Any) -> str:
    """Fill a template. Figures go in as images, so that their text cannot become markup."""
    uris = {name: pictures.data_uri(svg.encode(), "image/svg+xml") for name, svg in figures.items()}
    return _TEMPLATES.get_template(template).render(figures=uris, **content)


def _figure_files(figures: Mapping[str, str]) -> dict[str, str]:
    return {f"figures/{name}.svg": svg for name, svg in figures.items()}
