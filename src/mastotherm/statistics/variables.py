"""One fact about each patient, such as her age or her camera, and its bearing on the diagnosis."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Doubles, Mask

Value = float | str | datetime.date

_BANDS = 5
_SHUFFLES = 19_999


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

    @property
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
            codes = np.unique([str(value) for value in self.values], return_inverse=True)[1]
        else:
            edges = np.unique(self.numbers[self.known])
            if len(edges) > bands:
                edges = np.nanquantile(self.numbers, np.arange(1, bands) / bands)
            codes = np.searchsorted(edges, self.numbers)
        return np.unique(np.where(self.known, codes, codes.max() + 1), return_inverse=True)[1]

    def p_value(self, labels: NDArray[np.int_]) -> float:
        """Return how often chance alone would tie it so closely to the diagnosis.

        A chi-squared test of its levels sees batches and gaps. For numbers, a rank test sees a
        trend sooner, and the smaller p is doubled.
        """
        from scipy import stats  # slow to import

        table = stats.contingency.crosstab(labels, self.levels()).count
        if min(table.shape) < 2:
            return 1.0
        p = _shuffled_p(tuple(map(tuple, table.tolist())))
        if self.numbers is None or len(set(labels[self.known])) < 2 or table.shape[1] == 2:
            return p
        classes = (self.numbers[self.known & (labels == label)] for label in (0, 1))
        return min(1, 2 * float(np.fmin(p, stats.mannwhitneyu(*classes).pvalue)))


@lru_cache(maxsize=256)  # a comparison audits the same patients for each method
def _shuffled_p(table: tuple[tuple[int, ...], ...]) -> float:
    from scipy import stats

    shuffles = stats.MonteCarloMethod(n_resamples=_SHUFFLES, rng=np.random.default_rng(0))
    return float(stats.chi2_contingency(np.array(table), correction=False, method=shuffles).pvalue)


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
    from scipy.stats import rankdata  # slow to import
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import SplineTransformer

    columns = []
    for variable in variables:
        if variable.numbers is None:
            levels = variable.levels()
            columns.append(levels[:, None] == np.arange(levels.max() + 1))
        else:
            ranks = rankdata(variable.numbers, nan_policy="omit")[:, None] / variable.known.sum()
            spline = SplineTransformer(knots=np.linspace(0, 1, 5)[:, None], handle_missing="zeros")
            trend = 10 * np.nan_to_num(ranks - 0.5)  # large, so that the penalty spares it
            columns += [spline.fit_transform(ranks), trend, ~variable.known[:, None]]
    design = np.hstack(columns, dtype=float)
    fitted = LogisticRegression(C=10, solver="newton-cholesky").fit(design, labels)
    return np.asarray(fitted.predict_proba(design)[:, 1])
