"""In simulation, how often each 95 % interval holds the truth. `pytest -s` prints the shares."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import special, stats

from mastotherm.statistics.differences import accuracy_difference, auc_difference
from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.metrics import all_metrics
from mastotherm.statistics.variables import Variable

PREVALENCE = 0.05


def coverage(area, classes, rounds):
    """Scores are normal in each class, and the probabilities that they imply are exact."""
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], classes)
    gap, cdf = np.sqrt(2) * stats.norm.ppf(area), stats.norm.cdf
    right = cdf(gap / 2)
    many = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    truth = {
        **dict.fromkeys(("auc", "matched"), area),
        **dict.fromkeys(("accuracy", "sensitivity", "specificity"), right),
        "sensitivity_at_90_specificity": cdf(gap - stats.norm.ppf(0.9)),
        "ppv": PREVALENCE * right / (PREVALENCE * right + (1 - PREVALENCE) * (1 - right)),
        "npv": (1 - PREVALENCE) * right / ((1 - PREVALENCE) * right + PREVALENCE * (1 - right)),
        "brier": np.mean(special.expit(many - gap / 2) ** 2),
        "auc_gain": area - cdf(gap / 2),
        "accuracy_gain": right - cdf(gap / 2 / np.sqrt(2)),
    }
    hits = defaultdict(list)
    for _ in range(rounds):
        scores = rng.normal(gap * (labels - 0.5))
        worse, age = rng.normal(scores), Variable(rng.normal(labels).tolist())
        found = {
            **all_metrics(labels, special.expit(scores), scores > 0, prevalence=PREVALENCE),
            "matched": Pairs.on(age, labels).auc(scores),
            "auc_gain": auc_difference(labels, scores[None], worse[None]),
            "accuracy_gain": accuracy_difference(labels, scores[None] > 0, worse[None] > 0),
        }
        for name, estimate in found.items():
            hits[name].append(estimate.low <= truth[name] <= estimate.high)
    shares = {name: float(np.mean(each)) for name, each in hits.items()}
    print(area, classes, shares)
    return shares


def test_intervals_cover_about_95_percent():
    shares = coverage(0.85, (80, 50), rounds=600)
    assert {name: share for name, share in shares.items() if not 0.92 <= share <= 0.98} == {}


@pytest.mark.slow
@pytest.mark.parametrize("area", [0.5, 0.8, 0.93])
@pytest.mark.parametrize("classes", [(30, 30), (135, 77)])
def test_also_for_other_cohorts(area, classes):
    shares = coverage(area, classes, rounds=2000)
    assert {name: share for name, share in shares.items() if not 0.925 <= share <= 0.985} == {}
