"""Metrics with 95 % intervals. Each argument has one entry for each patient."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def proportion(hits: ArrayLike) -> Estimate:
    """The share of true entries, with Wilson's interval."""
    from scipy.stats import binomtest  # slow to import

    result = binomtest(int(np.count_nonzero(hits)), np.size(hits))
    low, high = result.proportion_ci(method="wilson")
    return Estimate(float(result.statistic), float(low), float(high))


def auc(labels: ArrayLike, scores: ArrayLike) -> Estimate:
    """The area under the ROC curve, with Newcombe's score interval.

    Unlike DeLong's or a bootstrap, it does not shrink to a point when a few patients happen to be
    ranked perfectly.
    """
    from scipy.optimize import brentq  # slow to import
    from sklearn.metrics import roc_auc_score

    area = float(roc_auc_score(labels, scores))
    sick, everyone = int(np.count_nonzero(labels)), np.size(labels)

    def excess(true: float) -> float:
        """How much further ``area`` lies from a true AUC than chance allows."""
        shape = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + (everyone / 2 - 1) * shape) / (sick * (everyone - sick))
        return abs(area - true) - _Z * math.sqrt(variance)

    low = brentq(excess, 0, area - 1e-9) if area > 0 else 0
    high = brentq(excess, area + 1e-9, 1) if area < 1 else 1
    return Estimate(area, float(low), float(high))


def measure(
    labels: ArrayLike, probabilities: ArrayLike, decisions: ArrayLike
) -> dict[str, Estimate]:
    sick = np.asarray(labels) == 1
    right = np.asarray(decisions) == sick
    return {
        "auc": auc(labels, probabilities),
        "accuracy": proportion(right),
        "sensitivity": proportion(right[sick]),
        "specificity": proportion(right[~sick]),
    }
