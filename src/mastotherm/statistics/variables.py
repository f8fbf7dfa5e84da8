"""One fact about each patient, such as her age or her camera, and its bearing on the diagnosis."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse, stats
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import SplineTransformer

from mastotherm.core.types import Doubles, Mask
from mastotherm.io.cohort.covariates import Value

_BANDS = 5
_SHUFFLES = 19_999
_MANY = 2000  # patients; with more, the chi-squared distribution is close enough to the shuffles
_RARE = 3  # patients
_MAX_LEVELS = 200
_BATCHED = 0.005  # a p-value


@dataclass(frozen=True, eq=False)
class Variable:
    """A number, date or category for each patient, and None where it is unknown."""

    values: Sequence[Value | None]

    def take(self, chosen: Sequence[int]) -> Self:
        """Return the variable for the patients at these positions."""
        return type(self)([self.values[index] for index in chosen])

    @cached_property
    def known(self) -> Mask:
        return np.array([value is not None for value in self.values], bool)

    @cached_property
    def is_date(self) -> bool:
        return any(isinstance(value, datetime.date) for value in self.values)

    @cached_property
    def numbers(self) -> Doubles | None:
        """The values as numbers: days for dates, NaN where unknown. None for categories."""
        if any(isinstance(value, str) for value in self.values) or not self.known.any():
            return None
        days = (v.toordinal() if isinstance(v, datetime.date) else v for v in self.values)
        return np.array(list(days), float)

    def levels(self, bands: int = _BANDS) -> NDArray[np.intp]:
        """Number the categories, or bands of about equal counts, from 0. Unknown is one more."""
        if self.numbers is None:
            order = {text: n for n, text in enumerate(sorted(set(map(str, self.values))))}
            codes = np.array([order[str(value)] for value in self.values])
        else:
            edges = np.unique(self.numbers[self.known])
            if len(edges) > bands:
                edges = np.nanquantile(self.numbers, np.arange(1, bands) / bands)
            codes = np.searchsorted(edges, self.numbers)
        return np.unique(np.where(self.known, codes, codes.max() + 1), return_inverse=True)[1]

    def common_levels(self) -> NDArray[np.intp]:
        """Like `levels`, but the rare ones are one. Each on its own would merely name a patient."""
        levels = self.levels()
        sizes = np.bincount(levels)
        least = max(_RARE, np.sort(sizes)[-_MAX_LEVELS:][0])
        return np.unique(np.where(sizes[levels] < least, -1, levels), return_inverse=True)[1]

    @property
    def is_free_text(self) -> bool:
        """Whether it is text in which most patients share their value with hardly anyone."""
        levels = self.levels()[self.known]
        return self.numbers is None and bool(np.mean(np.bincount(levels)[levels] < _RARE) > 0.5)

    def sick_shares(self, labels: NDArray[np.int_]) -> Doubles:
        """Return for each patient the share of sick ones in her level."""
        levels = self.common_levels()
        return np.asarray((np.bincount(levels, labels) / np.bincount(levels))[levels])

    def percentiles(self, *percents: float) -> list[str]:
        """Format percentiles: dates to the month and numbers to 3 digits, to hide patients."""
        return [
            f"{datetime.date.fromordinal(round(value)):%Y-%m}"
            if self.is_date
            else f"{float(f'{value:.3g}'):g}"
            for value in np.nanpercentile(np.asarray(self.numbers), percents).tolist()
        ]

    def as_batches(self, labels: NDArray[np.int_]) -> Self | None:
        """Return its exact values as categories, if they tell more than their order does.

        That is so for sites that have numbers, and for days on which only one class was examined.
        """
        if self.numbers is None:
            return None
        bands, sick = self.levels()[self.known], labels[self.known]
        _, exact, sizes = np.unique(
            self.numbers[self.known], return_inverse=True, return_counts=True
        )
        expected = (np.bincount(bands, sick) / np.bincount(bands).clip(1))[bands]
        variances = np.bincount(exact, expected * (1 - expected))
        mixed = variances > 0
        excess = np.sum(np.bincount(exact, sick - expected)[mixed] ** 2 / variances[mixed])
        freedom = mixed.sum() - len(set(bands[mixed[exact]].tolist()))
        if (
            freedom < 1
            or np.mean(sizes[exact] >= _RARE) < 0.5
            or stats.chi2.sf(excess, freedom) > _BATCHED
        ):
            return None
        written = (f"{v:g}" if isinstance(v, float) else v and str(v) for v in self.values)
        return type(self)([None if each is None else str(each) for each in written])

    def p_value(self, labels: NDArray[np.int_]) -> float:
        """Return how often chance alone would tie it so closely to the diagnosis.

        A chi-squared test of its levels sees batches and gaps. For numbers, a rank test sees a
        trend sooner, and the smaller p is doubled.
        """
        table = stats.contingency.crosstab(labels, self.common_levels()).count
        p = _table_p(table) if min(table.shape) > 1 else 1.0
        if self.numbers is None or len(set(labels[self.known])) < 2 or self.levels().max() < 2:
            return p
        classes = (self.numbers[self.known & (labels == label)] for label in (0, 1))
        return min(1, 2 * float(np.fmin(p, stats.mannwhitneyu(*classes).pvalue)))


def _table_p(table: NDArray[np.int_]) -> float:
    test = stats.chi2_contingency(table, correction=False)
    if table.sum() > _MANY:
        return float(test.pvalue)
    by_chance = _shuffled(tuple(table.sum(axis=1).tolist()), tuple(table.sum(axis=0).tolist()))
    as_high = np.count_nonzero(by_chance >= test.statistic * (1 - 1e-13))  # ties despite rounding
    return float((as_high + 1) / (_SHUFFLES + 1))


@lru_cache(maxsize=128)  # covariates in bands of equal counts have the same totals
def _shuffled(rows: tuple[int, ...], columns: tuple[int, ...]) -> Doubles:
    """Return the chi-squared statistics of random tables with these totals."""
    tables = stats.random_table(rows, columns, seed=np.random.default_rng(0))
    expected = tables.mean()
    return np.asarray(((tables.rvs(_SHUFFLES) - expected) ** 2 / expected).sum(axis=(1, 2)))


def holm(p_values: Sequence[float]) -> Doubles:
    """Return p-values by Holm's adjustment, which limits the chance of any false finding.

    >>> holm([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted


def propensity(variables: Sequence[Variable], labels: NDArray[np.int_]) -> Doubles:
    """Return each patient's probability of being sick, by logistic regression on these alone.

    Numbers enter as a spline of their ranks, so the effect need not be a trend.
    """
    columns: list[Any] = []
    for variable in variables:
        if variable.numbers is None:
            levels = variable.common_levels()
            columns.append(sparse.eye_array(int(levels.max()) + 1, format="csr")[levels])
        else:
            ranks = (
                stats.rankdata(variable.numbers, nan_policy="omit")[:, None] / variable.known.sum()
            )
            spline = SplineTransformer(knots=np.linspace(0, 1, 5)[:, None], handle_missing="zeros")
            trend = 10 * np.nan_to_num(ranks - 0.5)  # large, so that the penalty spares it
            columns += [spline.fit_transform(ranks), trend, ~variable.known[:, None]]
    design = sparse.hstack([sparse.csr_array(each, dtype=float) for each in columns])
    fitted = LogisticRegression(alpha=0.1, solver="newton-cholesky").fit(design, labels)
    return np.asarray(fitted.predict_proba(design)[:, 1])
