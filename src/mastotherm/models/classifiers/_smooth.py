"""What the classifiers share that are a smooth function of standardised features."""

import warnings
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mastotherm.core.types import Doubles, Floats
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Classifier, Examples, sigmoid

_MOST_DEVIATIONS = 4  # some features have long tails, and one of those must not decide alone
_ROWS_A_PATIENT = 4  # further frames and copies cost time, and say little more


@dataclass(frozen=True, kw_only=True)
class SmoothClassifier(Classifier):
    most_rows: ClassVar[int] = 50_000

    @abstractmethod
    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays: ...

    @abstractmethod
    def log_odds(self, learnt: Arrays, standard: Doubles) -> Doubles: ...

    @abstractmethod
    def gradient(self, learnt: Arrays, standard: Doubles) -> Doubles:
        """Of the log odds, for each row."""

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        from sklearn.exceptions import ConvergenceWarning  # slow to import
        from sklearn.preprocessing import StandardScaler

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
    return np.asarray(deviations.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))
