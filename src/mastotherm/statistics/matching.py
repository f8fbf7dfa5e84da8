"""The AUC among sick–healthy pairs who are alike in something."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Doubles
from mastotherm.statistics.intervals import Estimate, newcombe
from mastotherm.statistics.metrics import auc
from mastotherm.statistics.variables import Variable

CALIPER = 0.2  # standard deviations
MAX_DAYS = 180
_MAX_HALVINGS = 12

Counts = NDArray[np.int_]


@dataclass(frozen=True, eq=False)
class Pairs:
    """The sick–healthy pairs who share a stratum, and whose places lie within a caliper.

    Pairs are counted and never listed, since 100,000 patients make billions of them.
    """

    labels: Counts
    strata: Counts
    #: NaN for a patient who is in no pair.
    places: Doubles
    #: None for categories, which must be equal.
    caliper: float | None = None

    @classmethod
    def within(cls, labels: Counts, strata: Counts | None = None) -> Self:
        """Pair all patients, or all within each stratum."""
        strata = np.zeros(len(labels), int) if strata is None else strata
        return cls(labels, strata, np.zeros(len(labels)))

    @classmethod
    def on(cls, variable: Variable, labels: Counts, strata: Counts | None = None) -> Self:
        """Match on a variable. A patient for whom it is unknown is alike to no one."""
        everyone = cls.within(labels, strata)
        if variable.numbers is None:
            return replace(everyone, places=np.where(variable.known, variable.levels(), np.nan))
        # A few values such as an age of 999 must not widen it.
        from_quartiles = float(np.ptp(np.nanpercentile(variable.numbers, (25, 75))))
        caliper = CALIPER * min(float(np.nanstd(variable.numbers)), from_quartiles or np.inf)
        caliper = min(caliper, MAX_DAYS) if variable.is_date else caliper
        # Where the classes only touch, even close pairs all lie the same way round. So the caliper
        # shrinks until the variable itself does no better than chance on its pairs.
        for halvings in range(_MAX_HALVINGS):
            close = replace(everyone, places=variable.numbers, caliper=caliper / 2**halvings)
            if not close.count or (own := close.auc(variable.numbers)).low <= 0.5 <= own.high:
                break
        return close

    @cached_property
    def partners(self) -> Counts:
        """In how many pairs each patient is."""
        partners = np.zeros(len(self.labels), int)
        for own, _, starts, ends in self._windows:
            partners[own] = ends - starts
        return partners

    @cached_property
    def leftover(self) -> float:
        """The AUC on these pairs of a model that reads nothing but what they are matched on."""
        if self.caliper is None:
            return 0.5
        known = ~np.isnan(self.places)
        rises = auc(self.labels[known], self.places[known]).value > 0.5
        return max(0.5, self.auc(self.places if rises else -self.places).value)

    @property
    def count(self) -> int:
        return int(self.partners[self.labels == 1].sum())

    @property
    def patients(self) -> tuple[int, int]:
        """How many healthy and how many sick patients are in a pair."""
        healthy, sick = np.bincount(self.labels[self.partners > 0], minlength=2).tolist()
        return healthy, sick

    def outranked(self, scores: Doubles, label: int) -> Doubles:
        """Return how many of her partners each patient of a class outscores. A tie is half."""
        own, others, starts, ends = self._windows[label]
        ranks = 2 * np.unique(scores, return_inverse=True)[1]
        limits = ranks[own] + np.array([[0], [1]])  # without the ties, and with them
        below = _count_below(ranks[others], np.array([ends, starts])[:, None], limits)
        outranked = np.zeros(len(scores))
        outranked[own] = (below[0] - below[1]).mean(axis=0)
        return outranked

    def auc(self, scores: Doubles, *, reused: float = 0) -> Estimate:
        """Return the share of the pairs in which the sick patient scores higher."""
        return self.interval(self.outranked(scores, 1).sum() / self.count, reused=reused)

    def interval(self, area: float, *, reused: float = 0) -> Estimate:
        """Return the interval that an AUC has on these pairs."""
        return newcombe(
            float(area),
            pairs=self.count,
            overlaps=float(self.partners @ (self.partners - 1.0)),
            reused=reused * sum(self.patients) / len(self.labels),
        )

    @cached_property
    def _windows(self) -> list[tuple[Counts, Counts, Counts, Counts]]:
        """For each class: its patients, the others in order, and each one's range among those."""
        known, reach = ~np.isnan(self.places), (self.caliper or 0) * (1 + 1e-9)
        steps = np.unique(self.places[known])
        start = self.strata * (len(steps) + 1)
        first, at = (start + steps.searchsorted(self.places - by) for by in (reach, 0))
        last = start + steps.searchsorted(self.places + reach, "right")
        classes = [np.flatnonzero(known & (self.labels == label)) for label in (0, 1)]
        classes = [each[np.argsort(at[each], kind="stable")] for each in classes]
        return [
            (own, others, at[others].searchsorted(first[own]), at[others].searchsorted(last[own]))
            for own, others in (classes, classes[::-1])
        ]


def _count_below(values: Counts, lengths: Counts, limits: Counts) -> Counts:
    """How many of the first ``lengths`` values lie below ``limits``, for all of these at once.

    A length is a sum of powers of two, so its values are a few blocks, each of which is sorted.
    """
    span = max(values.max(initial=0), limits.max(initial=0)) + 1
    total = 0 * (lengths + limits)
    for bit in range(len(values).bit_length()):
        in_blocks = np.sort((np.arange(len(values)) >> bit) * span + values)
        blocks = lengths >> bit
        below = in_blocks.searchsorted((blocks - 1) * span + limits) - ((blocks - 1) << bit)
        total += (blocks & 1) * below
    return np.asarray(total)


class Verdict(StrEnum):
    """Whether a covariate explains the model's result. The worst verdict comes first."""

    EXPLAINED = "explained_by_confounder"
    CANNOT_TELL = "cannot_tell"
    SURVIVES = "signal_survives"
    CLEAN = "clean"


@dataclass(frozen=True, kw_only=True)
class Matched:
    """The model among sick–healthy pairs who are alike in a confounder."""

    #: None where too few patients have a match.
    auc: Estimate | None
    pairs: int
    healthy: int
    sick: int
    #: The largest difference within a pair. None where they are equal.
    caliper: float | None
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class CovariateTest:
    """How well one covariate alone predicts the diagnosis."""

    name: str
    #: Of how many patients it is known.
    known: int
    auc: Estimate
    #: Adjusted for the number of checks.
    p: float
    predicts: bool
    #: Not shown to predict, but uneven enough, or named by the user, to be matched on.
    suspect: bool = False
    matched: Matched | None = None
