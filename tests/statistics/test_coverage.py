"""In simulation, how often each 95 % interval holds the truth. `pytest -s` prints the shares."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import special, stats

from mastotherm.evaluation.breakdown import over_repeats
from mastotherm.statistics.differences import accuracy_difference, auc_difference
from mastotherm.statistics.folds import patient_folds
from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.metrics import all_metrics, basic_metrics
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
            "auc_gain": auc_difference(Pairs.within(labels), scores[None], worse[None]),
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
    # Of 30 healthy patients only three lie above this threshold, so it errs on the wide side.
    assert 0.95 <= shares.pop("sensitivity_at_90_specificity") <= 0.99
    assert {name: share for name, share in shares.items() if not 0.925 <= share <= 0.985} == {}


def ridge(features, labels, new):
    centre = features.mean(axis=0)
    features, width = features - centre, features.shape[1]
    weights = np.linalg.solve(features.T @ features + width * np.eye(width), features.T @ labels)
    return (new - centre) @ weights


def cross_validated_coverage(gap, patients, width, rounds):
    """The truth is how the classifier of all these patients does on many new ones."""
    rng, labels, many = np.random.default_rng(0), np.arange(patients) % 2, np.arange(4000) % 2
    dealt = [patient_folds(labels, folds=10, seed=seed) for seed in range(3)]
    signal, hits = gap * np.eye(width)[0], defaultdict(list)
    for _ in range(rounds):
        features, new = (rng.normal(np.outer(each, signal)) for each in (labels, many))
        scores = np.empty((3, patients))
        for repeat, folds in enumerate(dealt):
            for out in (folds == fold for fold in range(1, 11)):
                scores[repeat, out] = ridge(features[~out], labels[~out], features[out])
        found = over_repeats(basic_metrics(labels, each, each > 0, reused=1) for each in scores)
        truth = basic_metrics(many, own := ridge(features, labels, new), own > 0)
        for name, estimate in found.items():
            hits[name].append(estimate.low <= truth[name].value <= estimate.high)
    shares = {name: float(np.mean(each)) for name, each in hits.items()}
    print(gap, patients, width, shares)
    return shares


def test_cross_validation_without_signal_is_covered_too():
    assert 0.92 <= cross_validated_coverage(0, 60, 10, rounds=300)["auc"] <= 0.98


@pytest.mark.slow
@pytest.mark.parametrize("gap", [0, 1, 2.2])
@pytest.mark.parametrize(("patients", "width"), [(60, 10), (200, 60)])
def test_also_with_signal(gap, patients, width):
    assert min(cross_validated_coverage(gap, patients, width, rounds=600).values()) >= 0.925
