"""A user's scikit-learn classifier or pipeline, as one of our classifiers."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np
lazy from sklearn.base import clone, is_classifier

from mastotherm.core.types import Doubles, Floats
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Classifier, Examples, sigmoid

_MOST_EXPLAINED = 100  # columns; each costs one more prediction of every row


class Estimator(Protocol):
    """A classifier that follows scikit-learn's rules."""

    def fit(self, features: Any, labels: Any, /) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class ScikitClassifier(Classifier):
    """Fits a fresh copy of an estimator each time. What it learns cannot go into a model file."""

    name = "scikit-learn"
    runs_foreign_code = True

    estimator: Any
    learns_sides: bool = field(default=True, compare=False, repr=False)

    @classmethod
    def of(cls, estimator: Estimator) -> Self:
        if isinstance(estimator, type):
            raise TypeError(f"classifier must be an object, as in {estimator.__name__}().")
        if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
            raise TypeError(
                "classifier must be a name, a scikit-learn classifier or a pipeline that ends in "
                f"one, not {estimator!r:.80}."
            )
        return cls(estimator=clone(estimator))

    @property
    def title(self) -> str:
        steps = getattr(self.estimator, "steps", [("", self.estimator)])
        return type(steps[-1][1]).__name__

    @property
    def settings(self) -> dict[str, Any]:
        # Without addresses, equal runs write equal files.
        text = re.sub(r" at 0x\w+", "", " ".join(repr(self.estimator).split()))
        return {"name": self.name, "estimator": text}

    def describe(self) -> str:
        return f"the scikit-learn estimator {self.settings['estimator']}"

    def draft(self) -> Self:
        return replace(self, learns_sides=False)

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        estimator = clone(self.estimator)
        unseeded = (name for name, value in estimator.get_params().items() if value is None)
        estimator.set_params(**{n: seed for n in unseeded if n.split("__")[-1] == "random_state"})
        # Many estimators take no weights, so each patient gets rows in proportion to hers.
        rows = examples.evenly_drawn(examples.patients * examples.usual_rows)
        features, fitted = examples.features[rows].astype(float), np.empty((), object)
        middle = np.median(features, axis=0)
        estimator.fit(features, examples.labels[rows])
        fitted[()] = estimator
        return {"estimator": fitted, "middle": middle}

    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        estimator, rows = learnt["estimator"].item(), features.astype(float)
        if hasattr(estimator, "predict_proba"):
            scores = estimator.predict_proba(rows)[:, 1]
        elif hasattr(estimator, "decision_function"):
            scores = sigmoid(estimator.decision_function(rows))
        else:
            scores = estimator.predict(rows)
        if not np.isfinite(scores).all():
            raise ValueError(
                f"{self.title} gave a score that is no number.\n"
                "Check that the features differ between patients."
            )
        return np.asarray(scores, float)

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        """How much each feature adds to the probability, against its median in training."""
        moves = np.zeros(features.shape)
        if features.shape[1] <= _MOST_EXPLAINED:
            actual = self.probabilities(learnt, features)
            for column, middle in enumerate(learnt["middle"]):
                usual = features.copy()
                usual[:, column] = middle
                moves[:, column] = actual - self.probabilities(learnt, usual)
        return moves
