"""The table of held-out scores that the metrics, the audit and the reports read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mastotherm.core.display import Facts, Summarised
from mastotherm.core.types import Doubles, Side
from mastotherm.evaluation.splits import Folds
from mastotherm.models.patients import Patient, Score, labels_of
from mastotherm.models.responses import Probes
from mastotherm.statistics.intervals import Estimate, average
from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.metrics import proportion


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scores(Summarised):
    """Held-out scores. Arrays have a row for each repeat, and a column for each patient."""

    patients: Sequence[Patient]
    folds: Folds
    scores: Sequence[Sequence[Score]]
    #: The mean size of each feature's contribution, as in `Method.explain`.
    importance: Doubles = field(default_factory=lambda: np.zeros(0))
    #: What the folds are, such as "site", if only patients of one fold may be compared.
    within: str | None = None
    #: Why each further patient has no score.
    declined: Mapping[str, str] = field(default_factory=dict)
    probes: Probes | None = None
    #: Of fitting and scoring one repeat, on one core.
    seconds: float = 0

    def _facts(self) -> Facts:
        return {"patients": len(self.patients), "repeats": len(self.scores)}

    @cached_property
    def labels(self) -> NDArray[np.int_]:
        return labels_of(self.patients)

    @cached_property
    def probabilities(self) -> Doubles:
        return np.array([[score.probability for score in repeat] for repeat in self.scores])

    @cached_property
    def decisions(self) -> NDArray[np.int_]:
        return np.array([[score.decision for score in repeat] for repeat in self.scores])

    @property
    def reused(self) -> float:
        """1 if the scored patients trained each other's classifiers, and 0 if others did."""
        return float(len(np.unique(self.folds)) > 1)

    @property
    def strata(self) -> NDArray[np.int_] | None:
        return self.folds[0] if self.within else None

    @cached_property
    def pairs(self) -> Pairs:
        """The sick–healthy pairs whose scores can be compared."""
        return Pairs.within(self.labels, self.strata)

    @cached_property
    def auc(self) -> Estimate:
        return average(self.pairs.auc(each, reused=self.reused) for each in self.probabilities)

    @cached_property
    def ranks(self) -> Doubles:
        """Scores on one scale for all folds: if need be, the place among a fold's healthy."""
        if not self.within:
            return self.probabilities
        # Everyone is set against the healthy, by posing as a sick patient beside them.
        size, healthy = len(self.labels), np.flatnonzero(self.labels == 0)
        order = np.r_[:size, healthy]
        pairs = Pairs.within(np.repeat([1, 0], [size, len(healthy)]), self.folds[0, order])
        beaten = np.array([pairs.outranked(each[order], 1) for each in self.probabilities])
        return np.asarray((beaten + 0.5) / (pairs.partners + 1))[:, :size]

    def side_rate(self, named: Sequence[Sequence[Side | None]]) -> dict[str, float] | None:
        """Return how often the sides of each repeat are right, among the one-sided cancers."""
        known = [n for n, p in enumerate(self.patients) if p.sick_side and all(r[n] for r in named)]
        rates = (proportion([r[n] == self.patients[n].sick_side for n in known]) for r in named)
        return {**asdict(average(rates)), "patients": len(known)} if known else None

    def take(self, chosen: Sequence[int]) -> Self:
        """Return the scores of the patients at these positions."""
        return replace(
            self,
            patients=[self.patients[index] for index in chosen],
            folds=self.folds[:, chosen],
            scores=[[repeat[index] for index in chosen] for repeat in self.scores],
        )

    def table(self) -> pl.DataFrame:
        """Return ``patient, label, repeat, fold, probability, threshold, decision, side``."""
        repeats = len(self.scores)
        return pl.DataFrame(
            {
                "patient": [patient.id for patient in self.patients] * repeats,
                "label": np.tile(self.labels, repeats),
                "repeat": np.arange(1, repeats + 1).repeat(len(self.patients)),
                "fold": self.folds.ravel(),
                "probability": self.probabilities.ravel(),
                "threshold": [score.threshold for repeat in self.scores for score in repeat],
                "decision": self.decisions.ravel(),
                "side": pl.Series(
                    [s.side and str(s.side) for r in self.scores for s in r], dtype=pl.String
                ),
            }
        )
