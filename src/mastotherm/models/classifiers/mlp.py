"""A neural network with one hidden layer."""

from dataclasses import dataclass

import numpy as np

from mastotherm.core.types import Doubles
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers._smooth import SmoothClassifier
from mastotherm.models.classifiers.base import Examples


@dataclass(frozen=True, kw_only=True)
class Mlp(SmoothClassifier):
    name = "mlp"
    description = "a neural network with {units} hidden tanh units (weight decay {decay})"
    units: int = 16
    decay: float = 10.0

    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays:
        from sklearn.neural_network import MLPClassifier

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


CLASSIFIER = Mlp
