"""Classifiers that are a smooth function of standardised features."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.preprocessing import StandardScaler
lazy from sklearn.svm import SVC

from mastotherm.core.types import Doubles, Floats
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Classifier, Examples, sigmoid

_MAX_DEVIATIONS = 4  # some features have long tails, and one of those must not decide alone
_ROWS_A_PATIENT = 4  # further frames and copies cost time, and say little more
_MARGIN = 2  # in log odds; calibration corrects it


@dataclass(frozen=True, kw_only=True)
class SmoothClassifier(Classifier):
    """A classifier whose log odds have a gradient, which explains its scores."""

    most_rows: ClassVar[int] = 50_000

    @abstractmethod
    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays:
        """Fit it to standardised features."""

    @abstractmethod
    def log_odds(self, learnt: Arrays, standard: Doubles) -> Doubles:
        """Return the log odds of each row."""

    @abstractmethod
    def gradient(self, learnt: Arrays, standard: Doubles) -> Doubles:
        """Return the gradient of the log odds at each row."""

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        examples = examples.thinned(min(_ROWS_A_PATIENT * examples.patients, self.most_rows))
        scaler = StandardScaler().fit(examples.features, sample_weight=examples.weights)
        scaling = {"centre": scaler.mean_, "scale": scaler.scale_}
        # The limit on iterations is meant: it is part of the regularisation.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learnt = self.learn(_standard(scaling, examples.features), examples, seed=seed)
        return {**scaling, **learnt}

    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        return sigmoid(self.log_odds(learnt, _standard(learnt, features)))

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        """Integrated gradients, along the line from the average patient."""
        standard, steps = _standard(learnt, features), (np.arange(16) + 0.5) / 16
        slope = np.zeros_like(standard)
        for point in (step * standard for step in steps):
            chance = sigmoid(self.log_odds(learnt, point))[:, None]
            slope += chance * (1 - chance) * self.gradient(learnt, point)
        return np.asarray(standard * slope / len(steps))


def _standard(scaling: Arrays, features: Floats) -> Doubles:
    deviations = (features - scaling["centre"]) / scaling["scale"]
    return np.asarray(deviations.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS))


@dataclass(frozen=True, kw_only=True)
class Logistic(SmoothClassifier):
    """Ridge logistic regression."""

    name = "logistic"
    description = "ridge logistic regression (C = {spread} over the number of features)"
    #: The prior variance of the log odds, shared among the features.
    spread: float = 10.0

    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays:
        fitted = LogisticRegression(alpha=standard.shape[1] / self.spread, max_iter=300)
        fitted.fit(standard, examples.labels, examples.weights)
        return {"weights": fitted.coef_[0], "bias": fitted.intercept_}

    def log_odds(self, learnt: Arrays, standard: Doubles) -> Doubles:
        return np.asarray(standard @ learnt["weights"] + learnt["bias"])

    def gradient(self, learnt: Arrays, standard: Doubles) -> Doubles:
        return learnt["weights"]


@dataclass(frozen=True, kw_only=True)
class Svm(SmoothClassifier):
    """A support vector machine with a Gaussian kernel."""

    name = "svm"
    description = "a support vector machine with a Gaussian kernel (C = {cost})"
    most_rows = 4000  # time and memory grow with their square
    cost: float = 2.0

    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays:
        # One matrix product is many times as fast as libsvm's own kernel.
        fitted = SVC(C=self.cost, kernel="precomputed")
        fitted.fit(_kernel(standard, standard), examples.labels, examples.weights)
        return {
            "support": standard[fitted.support_],
            "weights": _MARGIN * fitted.dual_coef_[0],
            "bias": _MARGIN * fitted.intercept_,
        }

    def log_odds(self, learnt: Arrays, standard: Doubles) -> Doubles:
        return np.asarray(_kernel(standard, learnt["support"]) @ learnt["weights"] + learnt["bias"])

    def gradient(self, learnt: Arrays, standard: Doubles) -> Doubles:
        pulls = _kernel(standard, learnt["support"]) * learnt["weights"]
        towards = pulls @ learnt["support"] - pulls.sum(axis=1, keepdims=True) * standard
        return np.asarray(2 * towards / standard.shape[1])


def _kernel(rows: Doubles, others: Doubles) -> Doubles:
    squared = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    return np.asarray(np.exp(-squared / rows.shape[1]))


@dataclass(frozen=True, kw_only=True)
class Mlp(SmoothClassifier):
    """A neural network with one hidden layer."""

    name = "mlp"
    description = "a neural network with {units} hidden tanh units (weight decay {decay})"
    units: int = 16
    decay: float = 10.0

    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays:
        fitted = MLPClassifier(
            self.units, "tanh", solver="lbfgs", alpha=self.decay, max_iter=60, random_state=seed
        )
        fitted.fit(standard, examples.labels, examples.weights)
        (inner, outer), (inner_bias, bias) = fitted.coefs_, fitted.intercepts_
        return {"inner": inner, "inner_bias": inner_bias, "outer": outer[:, 0], "bias": bias}

    def log_odds(self, learnt: Arrays, standard: Doubles) -> Doubles:
        return np.asarray(_hidden(learnt, standard) @ learnt["outer"] + learnt["bias"])

    def gradient(self, learnt: Arrays, standard: Doubles) -> Doubles:
        slopes = (1 - _hidden(learnt, standard) ** 2) * learnt["outer"]
        return np.asarray(slopes @ learnt["inner"].T)


def _hidden(learnt: Arrays, standard: Doubles) -> Doubles:
    return np.asarray(np.tanh(standard @ learnt["inner"] + learnt["inner_bias"]))
