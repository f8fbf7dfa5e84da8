"""What the audit finds for one covariate. A model file carries these too."""

from dataclasses import dataclass
from enum import StrEnum

from mastotherm.statistics.intervals import Estimate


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
