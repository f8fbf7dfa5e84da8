"""Logistic regression."""

from dataclasses import dataclass

import numpy as np

from mastotherm.core.types import Doubles
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers._smooth import SmoothClassifier
from mastotherm.models.classifiers.base import Examples


@dataclass(frozen=True, kw_only=True)
class Logistic(SmoothClassifier):
    name = "logistic"
    description = "ridge logistic regression (C = {spread} over the number of features)"
    #: The prior variance of the log odds, shared among the features.
    spread: float = 10.0

    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays:
        from sklearn.linear_model import LogisticRegression

        fitted = LogisticRegression(C=self.spread / standard.shape[1], max_iter=300)
        fitted.fit(standard, examples.labels, examples.weights)
        return {"weights": fitted.coef_[0], "bias": fitted.intercept_}

    def log_odds(self, learnt: Arrays, standard: Doubles) -> Doubles:
        return np.asarray(standard @ learnt["weights"] + learnt["bias"])

    def gradient(self, learnt: Arrays, standard: Doubles) -> Doubles:
        return learnt["weights"]


CLASSIFIER = Logistic
