"""A support vector machine with a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np

from mastotherm.core.types import Doubles
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers._smooth import SmoothClassifier
from mastotherm.models.classifiers.base import Examples

_MARGIN = 2  # in log odds; calibration corrects it


@dataclass(frozen=True, kw_only=True)
class Svm(SmoothClassifier):
    name = "svm"
    description = "a support vector machine with a Gaussian kernel (C = {cost})"
    most_rows = 4000  # time and memory grow with their square
    cost: float = 2.0

    def learn(self, standard: Doubles, examples: Examples, *, seed: int) -> Arrays:
        from sklearn.svm import SVC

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


CLASSIFIER = Svm
