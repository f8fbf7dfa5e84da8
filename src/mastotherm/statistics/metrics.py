"""Metrics with 95 % intervals. Each array has one entry for each patient.

``reused`` is 1 for cross-validated scores, and 0 for those of a classifier from other patients.
"""

import numpy as np
from numpy.typing import ArrayLike

from mastotherm.core.types import Doubles
from mastotherm.statistics import intervals
from mastotherm.statistics.intervals import DRAWS, Estimate, from_draws, newcombe, wilson

SPECIFICITY = 0.9


def proportion(hits: ArrayLike) -> Estimate:
    """Return the share of true values, with Wilson's interval."""
    return wilson(float(np.count_nonzero(hits) / np.size(hits)), np.size(hits))


def auc(
    labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None, *, reused: float = 0
) -> Estimate:
    """Return the area under the ROC curve. With ``weights``, an entry is that much of a patient."""
    weights = None if weights is None else np.asarray(weights, float)
    healthy, sick = np.bincount(np.asarray(labels), weights, minlength=2).tolist()
    if not (pairs := sick * healthy) or np.isnan(np.asarray(scores, float)).any():
        raise ValueError("an AUC needs both classes, and a score for each patient.")
    # scikit-learn's checks take far longer than this, and an audit needs many AUCs.
    distinct, ranks = np.unique(np.asarray(scores), return_inverse=True)
    cells = np.bincount(2 * ranks + np.asarray(labels), weights, minlength=2 * len(distinct))
    healthy_at, sick_at = cells.reshape(-1, 2).T
    area = min(1.0, float(sick_at @ (healthy_at.cumsum() - healthy_at / 2) / pairs))
    return newcombe(area, pairs=pairs, overlaps=pairs * (sick + healthy - 2), reused=reused)


def auc_either_way(labels: ArrayLike, values: ArrayLike) -> Estimate:
    """Return the AUC of a number that may rise or fall with the diagnosis."""
    rising = auc(labels, values)
    if rising.value >= 0.5:
        return rising
    return Estimate(1 - rising.value, 1 - rising.high, 1 - rising.low)


def sensitivity_at_specificity(labels: ArrayLike, scores: ArrayLike) -> Estimate:
    """Return the best sensitivity at a specificity of 90 % or more.

    The interval allows for the threshold's uncertainty too: how many healthy scores lie below the
    true 90th percentile is binomial.
    """
    sick, healthy = (np.sort(np.asarray(scores)[np.asarray(labels) == each]) for each in (1, 0))
    missed = np.searchsorted(sick, healthy, side="right")  # with each healthy score as threshold
    value = 1 - missed[int(np.ceil(round(SPECIFICITY * len(healthy), 9))) - 1] / len(sick)
    rng, steps = np.random.default_rng(0), np.r_[0, missed, len(sick)]
    below = rng.binomial(len(healthy), SPECIFICITY, DRAWS)
    misses = (steps[below] + steps[below + 1]) / 2
    return from_draws(float(value), rng.beta(len(sick) - misses + 0.5, misses + 0.5))


def check_prevalence(prevalence: float) -> None:
    """Raise ValueError unless the prevalence is between 0 and 1."""
    if not 0 < prevalence < 1:
        raise ValueError(f"prevalence must be between 0 and 1, as in 0.01, not {prevalence!r}.")


def predictive_values(
    labels: ArrayLike, decisions: ArrayLike, prevalence: float
) -> dict[str, Estimate]:
    """Return PPV and NPV by Bayes' rule, with intervals from the two rates' Jeffreys posteriors."""
    rng, rates = np.random.default_rng(0), []
    for label in (1, 0):
        right = np.asarray(decisions)[np.asarray(labels) == label] == label
        rates.append(np.r_[right.mean(), rng.beta(right.sum() + 0.5, (~right).sum() + 0.5, DRAWS)])
    sensitivity, specificity = rates

    def share(right: Doubles, wrong: Doubles, prior: float) -> Estimate:
        """Return the share of right answers, or the prior if that answer is never given."""
        hits, all_calls = prior * right, prior * right + (1 - prior) * wrong
        shares = np.divide(hits, all_calls, out=np.full_like(hits, prior), where=all_calls > 0)
        return from_draws(float(shares[0]), shares[1:])

    return {
        "ppv": share(sensitivity, 1 - specificity, prevalence),
        "npv": share(specificity, 1 - sensitivity, 1 - prevalence),
    }


def basic_metrics(
    labels: ArrayLike,
    scores: ArrayLike,
    decisions: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    reused: float = 0,
) -> dict[str, Estimate]:
    """Return AUC, accuracy, sensitivity and specificity, as far as the classes at hand allow."""
    sick = np.asarray(labels) == 1
    right = np.asarray(decisions) == sick
    shares = np.ones(len(sick)) if weights is None else np.asarray(weights)
    metrics = {}
    if 0 < sick.sum() < len(sick):
        metrics["auc"] = auc(labels, scores, weights, reused=reused)
    groups = {"accuracy": sick | ~sick, "sensitivity": sick, "specificity": ~sick}
    for name, among in groups.items():
        if among.any():
            share = float(np.average(right[among], weights=shares[among]))
            trials = float(shares[among].sum()) / (1 + intervals.REUSE_IN_SHARES * reused)
            metrics[name] = wilson(share, trials)
    return metrics


def all_metrics(
    labels: ArrayLike,
    probabilities: ArrayLike,
    decisions: ArrayLike,
    *,
    prevalence: float,
    reused: float = 0,
) -> dict[str, Estimate]:
    """Return the basic metrics, sensitivity at 90 % specificity, PPV, NPV and the Brier score."""
    return {
        **basic_metrics(labels, probabilities, decisions, reused=reused),
        "sensitivity_at_90_specificity": sensitivity_at_specificity(labels, probabilities),
        **predictive_values(labels, decisions, prevalence),
        "brier": intervals.bounded_mean(np.subtract(probabilities, labels) ** 2),
    }
