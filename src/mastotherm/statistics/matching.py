"""The AUC among sick–healthy pairs who are alike in something."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Doubles, Mask
from mastotherm.statistics.intervals import Estimate, newcombe
from mastotherm.statistics.variables import Variable

CALIPER = 0.2  # standard deviations
MAX_DAYS = 180
_MAX_HALVINGS = 12


@dataclass(frozen=True, eq=False)
class Pairs:
    """The sick–healthy pairs of patients who are alike in a variable."""

    labels: NDArray[np.int_]
    #: A row for each sick patient, and a column for each healthy one.
    alike: Mask
    #: None for categories, which must be equal.
    caliper: float | None = None

    @classmethod
    def on(cls, variable: Variable, labels: NDArray[np.int_]) -> Self:
        """Match on a variable. Patients for whom it is unknown pair with each other only."""
        if variable.numbers is None:
            return cls(labels, _gaps(variable.levels().astype(float), labels) == 0)
        gaps = abs(_gaps(variable.numbers, labels))
        both_unknown = np.outer(~variable.known[labels == 1], ~variable.known[labels == 0])
        caliper = CALIPER * float(np.nanstd(variable.numbers))
        caliper = min(caliper, MAX_DAYS) if variable.is_date else caliper
        # Where the classes only touch, even close pairs all lie the same way round. So the caliper
        # shrinks until the variable itself does no better than chance on its pairs.
        for _ in range(_MAX_HALVINGS):
            close = cls(labels, gaps <= caliper)
            if not close.count or (own := close.auc(variable.numbers)).low <= 0.5 <= own.high:
                break
            caliper /= 2
        return cls(labels, close.alike | both_unknown, caliper)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.alike))

    @property
    def patients(self) -> tuple[int, int]:
        """How many healthy and how many sick patients are in a pair."""
        return int(self.alike.any(axis=0).sum()), int(self.alike.any(axis=1).sum())

    def auc(self, scores: Doubles, *, reused: float = 0) -> Estimate:
        """Return the share of the pairs in which the sick patient scores higher. A tie is half."""
        area = (1 + np.sign(_gaps(scores, self.labels)[self.alike]).mean(dtype=float)) / 2
        partners = np.r_[self.alike.sum(axis=0), self.alike.sum(axis=1)]
        return newcombe(
            float(area),
            pairs=self.count,
            overlaps=int(partners @ (partners - 1)),
            reused=reused * sum(self.patients) / len(scores),
        )


def _gaps(values: Doubles, labels: NDArray[np.int_]) -> Doubles:
    return np.asarray(values[labels == 1, None] - values[labels == 0])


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
    matched: Matched | None = None
