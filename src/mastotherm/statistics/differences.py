"""How much better one method is than another on the same patients."""

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Doubles
from mastotherm.statistics.intervals import REUSE, REUSE_IN_SHARES, Estimate, Z
from mastotherm.statistics.matching import Pairs


def auc_difference(
    pairs: Pairs, scores: Doubles, baseline: Doubles, *, reused: float = 0
) -> Estimate:
    """Return the gain in AUC with DeLong's paired interval, averaged over rows of repeats."""
    gain, variance = 0.0, 0.0
    for label, paired in enumerate(pairs.patients):
        own, base = (
            np.mean([pairs.outranked(repeat, label) for repeat in each], axis=0)
            for each in (scores, baseline)
        )
        gain = (own - base).sum() / pairs.count  # the last is the sick's, which has the right sign
        strays = (own - base - gain * pairs.partners)[pairs.labels == label] / pairs.count
        variance += strays @ strays * paired / max(1, paired - 1)
    return _normal(gain, variance * (1 + REUSE * reused))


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


def _normal(mean: float, variance: float) -> Estimate:
    reach = Z * float(np.sqrt(variance))
    return Estimate(float(mean), float(mean) - reach, float(mean) + reach)
