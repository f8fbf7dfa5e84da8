"""Estimates with 95 % intervals, none of which shrinks to a point when a few patients agree."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import brentq

from mastotherm.core.types import Doubles

Z = NormalDist().inv_cdf(0.975)
DRAWS = 4000
#: In cross-validation each of two patients trains the other's classifier, so a chance likeness
#: between them counts twice. Without any signal, that adds this much to an AUC's variance.
REUSE = 0.9
#: The same for a share of right decisions.
REUSE_IN_SHARES = 0.25


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval."""

    value: float
    low: float
    high: float

    @property
    def text(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


def as_columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    """Return an estimate as the columns ``name``, ``name_low`` and ``name_high``."""
    columns = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
    return {column: getattr(estimate, end, None) for column, end in columns.items()}


def average(estimates: Iterable[Estimate]) -> Estimate:
    """Average over repeats. They share their patients, so the interval does not narrow."""
    return Estimate(*np.mean([astuple(each) for each in estimates], axis=0).tolist())


def wilson(share: float, trials: float) -> Estimate:
    """Return Wilson's score interval. Unlike SciPy's, it takes fractions of a trial."""
    pull = Z**2 / trials
    centre, reach = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return Estimate(share, max(0, min(low, share)), min(1, max(high, share)))


def bounded_mean(values: Doubles) -> Estimate:
    """Return the mean of values from 0 to 1, with Wilson's interval matched to their variance."""
    mean, variance = float(np.mean(values)), float(np.var(values))
    # As if one patient had been as extreme as can be, since such values are skewed.
    trials = np.size(values)
    ceiling = mean * (1 - mean)
    variance += (ceiling - variance) / trials
    return wilson(mean, trials * ceiling / variance if variance > 0 else trials)


def newcombe(area: float, *, pairs: float, overlaps: float, reused: float) -> Estimate:
    """Return Newcombe's score interval for an AUC, extended to any set of sick–healthy pairs.

    ``overlaps`` counts the ordered twos of pairs that share a patient, and so vary together.
    ``reused`` is the share of the classifiers' training patients who are among those scored.
    """

    def excess(true: float) -> float:
        """Return how much further ``area`` lies from a true AUC than chance allows."""
        correlation = ((1 - true) / (2 - true) + true / (1 + true)) / 2
        variance = true * (1 - true) * (pairs + overlaps * correlation) / pairs**2
        variance *= 1 + REUSE * reused * 4 * true * (1 - true)  # it fades as the signal grows
        return abs(area - true) - Z * math.sqrt(variance)

    low = brentq(excess, 0, area - 1e-12) if area > 1e-12 else 0
    high = brentq(excess, area + 1e-12, 1) if area < 1 - 1e-12 else 1
    return Estimate(area, float(low), float(high))


def from_draws(value: float, draws: ArrayLike) -> Estimate:
    """Return the value with the middle 95 % of the draws, widened if need be to include it."""
    low, high = np.percentile(np.asarray(draws), (2.5, 97.5)).tolist()
    return Estimate(value, min(low, value), max(high, value))
