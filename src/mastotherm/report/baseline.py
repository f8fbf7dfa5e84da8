"""The baseline table of a cohort: each covariate by diagnosis and overall."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from mastotherm.core.types import Doubles
from mastotherm.evaluation.assessment import Assessment
from mastotherm.evaluation.breakdown import SMALLEST_SUBGROUP
from mastotherm.models.patients import variables_of
from mastotherm.statistics.variables import Variable

Row = tuple[str, list[str], float | None]  # the level, each group's cell, and their difference

_MAX_LEVELS = 8
_SCHEMA = {
    **dict.fromkeys(("covariate", "level", "healthy", "sick", "overall"), str),
    "missing": int,
    "standardised_difference": float,
}


def baseline_table(result: Assessment) -> pl.DataFrame:
    """Summarise each covariate of the scored patients. No rare value shows: it may be a name."""
    labels = result.held_out.labels
    members = [np.flatnonzero(labels == label).tolist() for label in (0, 1)]
    min_patients = SMALLEST_SUBGROUP if result.anonymous else 1
    rows = [
        (name, level, *cells, variable.values.count(None), difference)
        for name, variable in variables_of(result.held_out.patients).items()
        for level, cells, difference in _describe(
            [*map(variable.take, members), variable], min_patients
        )
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def standardised_difference(healthy: Doubles, sick: Doubles, *, ddof: int) -> float:
    """Return the sick mean less the healthy one, over the root of their mean variance.

    See Austin, Stat Med 2009;28:3083. For shares, give zeros and ones, and ``ddof=0``.

    >>> standardised_difference(np.array([1, 2, 3]), np.array([2, 4, 6]), ddof=1)
    1.26
    """
    gap = sick.mean() - healthy.mean()
    spread = np.sqrt((healthy.var(ddof=ddof) + sick.var(ddof=ddof)) / 2)
    with np.errstate(divide="ignore"):  # infinite, if each class has one value of its own
        return round(float(gap / spread), 2) if gap else 0.0


def _describe(groups: Sequence[Variable], min_patients: int) -> Iterator[Row]:
    """Describe a variable among the healthy, the sick and everyone."""
    whole = groups[-1]
    known = Counter(value for value in whole.values if value is not None)
    if whole.numbers is not None and (whole.is_date or len(known) > 2):
        yield _numbers(groups, min_patients)
    else:
        common = [v for v, number in known.most_common(_MAX_LEVELS) if number >= SMALLEST_SUBGROUP]
        for value in common:
            yield _shares(value if isinstance(value, str) else f"{value:g}", {value}, groups)
        if rare := known.keys() - common:
            yield _shares("rarer values", set(rare), groups)
    if not whole.known.all():
        yield _shares("unknown", {None}, groups)


def _shares(level: str, values: set[object], groups: Sequence[Variable]) -> Row:
    has = [np.array([value in values for value in each.values], float) for each in groups]
    cells = [f"{own.sum():,.0f} ({100 * own.sum() / len(own):.0f} %)" for own in has]
    return level, cells, standardised_difference(has[0], has[1], ddof=0)


def _numbers(groups: Sequence[Variable], min_patients: int) -> Row:
    cells = [
        "{} ({} to {})".format(*each.percentiles(50, 25, 75))
        if each.known.sum() >= min_patients
        else "too few"
        for each in groups
    ]
    classes, difference = groups[:2], None
    if all(each.known.sum() >= max(2, min_patients) for each in classes):
        healthy, sick = (np.asarray(each.numbers)[each.known] for each in classes)
        difference = standardised_difference(healthy, sick, ddof=1)
    return "median (quartiles)", cells, difference
