"""A classifier that scores each breast against the other.

A woman is healthy, or sick in her left breast, or sick in her right one. The log odds of each side
are that breast's one-sided warmth, plus a term for the pattern that both breasts share. A patient
whose side is unknown counts for both sides, so sides help but are not needed.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize

from mastotherm.core.types import Doubles, Floats, Mask
from mastotherm.features.dynamic import ONE_SIDED
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Classifier, Examples, sigmoid
from mastotherm.models.classifiers.smooth import Logistic

#: The least log odds for each unit of these features. A cohort can raise them, but it cannot teach
#: the model to ignore a warm spot, however well something else separates its classes.
PRIOR = {
    **{"blob_narrow_c": 12.0, "blob_medium_c": 8.0, "blob_wide_c": 3.0},
    **{"warmer_median_c": 1.0, "warmer_vessels": 0.5},
    **dict.fromkeys(ONE_SIDED, 2.0),
}
_RISE = 0.3  # how far those weights are expected to rise, for each standard deviation
_RISE_IN_SEQUENCES = 3.0  # more, because no real sequence has shown what the weights should be
_SOFTNESS = 4  # 1 would let a busy breast hide a new spot in the quiet one
_MAX_DEVIATIONS = 4
_ROWS_A_PATIENT = 4


@dataclass(frozen=True, kw_only=True)
class Contralateral(Classifier):
    """A logistic model of three outcomes, with a prior that one-sided warmth is suspicious."""

    name = "contralateral"
    description = (
        "a logistic model of three outcomes (healthy, left, right), in which a breast's warm spots "
        "and its warmth against the other breast have a fixed least weight, and the other features "
        "a ridge penalty (C = {spread} over their number)"
    )
    takes_sides = True

    #: The prior variance of the log odds that the shared pattern gives.
    spread: float = 0.35

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        examples = examples.thinned(_ROWS_A_PATIENT * examples.patients)
        names = list(dict.fromkeys(name.partition("_")[2] for name in examples.names))
        breasts = examples.features.reshape(len(examples.labels), -1, len(names)).astype(float)
        prior = np.array([PRIOR.get(name, 0) for name in names])
        shared, one_sided = breasts.mean(axis=1), prior > 0
        spread = np.where(one_sided, breasts.std(axis=(0, 1)), shared.std(axis=0))
        scaling = {"centre": shared.mean(axis=0), "scale": np.where(spread > 0, spread, 1)}
        standard = _standard({**scaling, "one_sided": one_sided}, breasts)
        least = prior * scaling["scale"]
        rises = np.where(np.isin(names, ONE_SIDED), _RISE_IN_SEQUENCES, _RISE)
        precision = np.where(one_sided, rises**-2, np.count_nonzero(~one_sided) / self.spread)
        possible = _possible_outcomes(examples, breasts.shape[1])

        def loss(fitted: Doubles) -> tuple[float, Doubles]:
            bias, rise = fitted[0], fitted[1:]
            odds = np.column_stack([np.zeros(len(breasts)), bias + standard @ (least + rise)])
            total, shares = _softmax(odds)
            told, given = _softmax(np.where(possible, odds, -np.inf))
            errors = examples.weights[:, None] * (shares - given)[:, 1:]
            slopes = np.einsum("rb,rbf->f", errors, standard) + precision * rise
            value = examples.weights @ (total - told) + precision @ rise**2 / 2
            return float(value), np.r_[errors.sum(), slopes]

        bounds = [(0 if is_bound else None, None) for is_bound in (False, *one_sided)]
        best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
        return {**scaling, "one_sided": one_sided, "weights": least + best[1:], "bias": best[:1]}

    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        return sigmoid(learnt["bias"] + _pooled(_terms(learnt, features))[0])

    def without_prior(self) -> Classifier:
        return Logistic()

    def left_less_right(self, learnt: Arrays, features: Floats) -> Doubles:
        left, right = _terms(learnt, features).sum(axis=2).T
        return np.asarray(left - right)

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        """Each breast's terms count by its share of the odds, on the scale of probability."""
        terms = _terms(learnt, features)
        total, shares = _pooled(terms)
        odds, usual = learnt["bias"] + total, learnt["bias"] + math.log(terms.shape[1])
        slope = (sigmoid(odds) - sigmoid(usual)) / np.where(odds == usual, 1, odds - usual)
        return np.asarray(terms * (slope[:, None] * shares)[..., None]).reshape(features.shape)


def _possible_outcomes(examples: Examples, breasts: int) -> Mask:
    """For each row: whether she may be healthy, and whether each breast may be the sick one."""
    sick = examples.labels == 1
    sides = examples.sides if breasts == 2 and examples.sides is not None else np.zeros(len(sick))
    return np.column_stack([~sick, sick & (sides >= 0), sick & (sides <= 0)][: 1 + breasts])


def _standard(learnt: Arrays, breasts: Doubles) -> Doubles:
    """One-sided features stay each breast's own, and have no limit. The others are shared."""
    own = (breasts - learnt["centre"]) / learnt["scale"]
    shared = own.mean(axis=1, keepdims=True).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    return np.where(learnt["one_sided"], own, shared)


def _terms(learnt: Arrays, features: Floats) -> Doubles:
    """Each feature's part in each breast's log odds, as (row, breast, feature)."""
    breasts = features.reshape(len(features), -1, len(learnt["weights"])).astype(float)
    return np.asarray(_standard(learnt, breasts) * learnt["weights"])


def _pooled(terms: Doubles) -> tuple[Doubles, Doubles]:
    """A woman's log odds, between her breasts' mean and their maximum, and each one's share."""
    total, shares = _softmax(terms.sum(axis=2) / _SOFTNESS)
    return _SOFTNESS * total - (_SOFTNESS - 1) * math.log(terms.shape[1]), shares


def _softmax(odds: Doubles) -> tuple[Doubles, Doubles]:
    """The log of each row's summed odds, and each column's share in them."""
    total = np.logaddexp.reduce(odds, axis=1)
    return total, np.exp(odds - total[:, None])
