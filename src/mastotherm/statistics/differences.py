"""How much better one method is than another on the same patients."""

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Doubles
from mastotherm.statistics.intervals import REUSE, REUSE_IN_SHARES, Estimate, Z


def auc_difference(
    labels: NDArray[np.int_], scores: Doubles, baseline: Doubles, *, reused: float = 0
) -> Estimate:
    """Return the gain in AUC with DeLong's paired interval, averaged over rows of repeats."""
    gains = np.mean([_placements(labels, each) for each in scores], axis=0)
    gains -= np.mean([_placements(labels, each) for each in baseline], axis=0)
    classes = [gains[labels == label] for label in (0, 1)]
    variance = sum(each.var(ddof=1) / len(each) for each in classes)
    return _normal(classes[1].mean(), variance * (1 + REUSE * reused))


def accuracy_difference(
    labels: NDArray[np.int_],
    decisions: NDArray[np.int_],
    baseline: NDArray[np.int_],
    *,
    reused: float = 0,
) -> Estimate:
    """Return the gain in accuracy with a paired interval, averaged over rows of repeats."""
    gains = (decisions == labels).mean(axis=0) - (baseline == labels).mean(axis=0)
    variance = (gains.var(ddof=1) + 1 / len(gains)) / len(gains)  # as if one more had disagreed
    return _normal(gains.mean(), variance * (1 + REUSE_IN_SHARES * reused))


def _placements(labels: NDArray[np.int_], scores: Doubles) -> Doubles:
    """Return for each patient the share of the other class that she is rightly ranked against."""
    placements = np.empty(len(labels))
    for label, sign in ((0, -1), (1, 1)):
        own, others = sign * scores[labels == label], np.sort(sign * scores[labels != label])
        beaten = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        placements[labels == label] = beaten / 2 / len(others)
    return placements


def _normal(mean: float, variance: float) -> Estimate:
    reach = Z * float(np.sqrt(variance))
    return Estimate(float(mean), float(mean) - reach, float(mean) + reach)
