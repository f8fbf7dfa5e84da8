"""Who took part, as tables."""

import datetime
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from mastotherm.evaluation.breakdown import SMALLEST_SUBGROUP
from mastotherm.evaluation.result import Evaluation
from mastotherm.models.patients import variables_of
from mastotherm.quality.findings import Finding, Kind
from mastotherm.statistics.variables import Variable

_MOST_LEVELS = 8
_OTHER, _UNKNOWN = "rarer values", "unknown"


def flow(evaluation: Evaluation) -> pl.DataFrame:
    """``step, detail, patients``, from everyone in the study to those who were scored."""
    reasons = Counter(left_out(evaluation)["kind"])
    classes, trained = evaluation.classes, len(evaluation.trained_only)
    rows = [
        ("in the study", None, reasons.total() + trained + sum(classes.values())),
        *(("left out", kind, patients) for kind, patients in reasons.most_common()),
        *[("only trained on", None, trained)] * bool(trained),
        *(("scored", diagnosis, patients) for diagnosis, patients in classes.items()),
    ]
    return pl.DataFrame(rows, {"step": str, "detail": str, "patients": int}, orient="row")


def left_out(evaluation: Evaluation) -> pl.DataFrame:
    """``patient, kind, reason``. Patients with a diagnosis but no images are among them."""
    findings = evaluation.cohort.findings
    reasons = {each.patient: each.message for each in findings if each.kind is Kind.NO_IMAGES}
    reasons |= evaluation.cohort.left_out
    kinds = {
        each.patient: "set aside by hand" if each.kind is Kind.MANUAL else each.kind.phrase
        for each in reversed(findings)
        if each.patient in reasons and _explains(each, reasons[each.patient])
    }
    rows = [(name, kinds.get(name, "could not be scored"), why) for name, why in reasons.items()]
    return pl.DataFrame(rows, dict.fromkeys(("patient", "kind", "reason"), str), orient="row")


def _explains(finding: Finding, reason: str) -> bool:
    """Whether the reason quotes it, however the lines were wrapped."""
    return "".join(finding.message.split()) in "".join(reason.split())


def checks(evaluation: Evaluation) -> pl.DataFrame:
    rows = [
        (each.patient, each.image, each.kind.phrase, each.message, each.excluded)
        for each in evaluation.cohort.findings
    ]
    schema = {"patient": str, "image": str, "kind": str, "message": str, "excluded": bool}
    return pl.DataFrame(rows, schema, orient="row")


def cohort(evaluation: Evaluation) -> pl.DataFrame:
    """``covariate, level, healthy, sick``. No rare value shows, for it may be a name."""
    held_out = evaluation.held_out
    members = [np.flatnonzero(held_out.labels == label).tolist() for label in (0, 1)]
    fewest = SMALLEST_SUBGROUP if evaluation.anonymous else 1
    rows = [
        (name, *row)
        for name, variable in variables_of(held_out.patients).items()
        for row in _describe(variable, [variable.take(each) for each in members], fewest)
    ]
    columns = ("covariate", "level", "healthy", "sick")
    return pl.DataFrame(rows, dict.fromkeys(columns, str), orient="row")


def _describe(
    variable: Variable, classes: list[Variable], fewest: int
) -> Iterator[tuple[str, ...]]:
    known = Counter(value for value in variable.values if value is not None)
    if variable.numbers is not None and (variable.is_date or len(known) > 2):
        yield "median (quartiles)", *(_quartiles(each, fewest) for each in classes)
    else:
        common = [v for v, number in known.most_common(_MOST_LEVELS) if number >= SMALLEST_SUBGROUP]
        for value in common:
            level = value if isinstance(value, str) else f"{value:g}"
            yield level, *(_share(each.values.count(value), each) for each in classes)
        if rare := known.keys() - common:
            yield _OTHER, *(_share(sum(v in rare for v in each.values), each) for each in classes)
    if not variable.known.all():
        yield _UNKNOWN, *(_share(each.values.count(None), each) for each in classes)


def _share(patients: int, among: Variable) -> str:
    return f"{patients:,} ({100 * patients / len(among.values):.0f} %)"


def _quartiles(variable: Variable, fewest: int) -> str:
    """Dates to the month and numbers to three digits, so that none is one patient's own."""
    if variable.numbers is None or variable.known.sum() < fewest:
        return "too few"
    median, low, high = (
        f"{datetime.date.fromordinal(round(value)):%Y-%m}"
        if variable.is_date
        else f"{float(f'{value:.3g}'):g}"
        for value in np.nanpercentile(variable.numbers, (50, 25, 75)).tolist()
    )
    return f"{median} ({low} to {high})"
