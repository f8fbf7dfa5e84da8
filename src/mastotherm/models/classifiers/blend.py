"""Three classifiers that err differently, averaged in their log odds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Doubles, Floats
from mastotherm.features.catalogue import is_texture
from mastotherm.io.archive import Arrays, nested, under
from mastotherm.models.classifiers.base import Classifier, Examples, log_odds, sigmoid
from mastotherm.models.classifiers.smooth import Logistic, Svm
from mastotherm.models.classifiers.trees import ExtraTrees


@dataclass(frozen=True, kw_only=True)
class Blend(Classifier):
    """The SVM is kept from the texture features, if there are others.

    Texture follows the camera's noise, and its hundreds of numbers would drown the few biomarkers.
    """

    name = "blend"
    description = (
        "the mean log odds of a ridge logistic regression, {trees} extremely randomised trees, and "
        "a Gaussian-kernel support vector machine on the features other than texture"
    )
    trees: int = 200

    def __post_init__(self) -> None:
        self._members()

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        coarse = np.array([not is_texture(name.partition("_")[2]) for name in examples.names])
        learnt = {}
        for member in self._members():
            narrow = isinstance(member, Svm) and coarse.any()
            columns = np.flatnonzero(coarse) if narrow else np.arange(len(coarse))
            own = member.fit(examples.columns(columns) if narrow else examples, seed=seed)
            learnt[member.name] = {**own, "columns": columns}
        return nested(learnt)

    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        odds = [
            log_odds(member.probabilities(own, features.take(columns, axis=1)))
            for member, own, columns in self._fitted(learnt)
        ]
        return sigmoid(np.mean(odds, axis=0))

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        totals = np.zeros(features.shape)
        for member, own, columns in self._fitted(learnt):
            totals[:, columns] += member.contributions(own, features.take(columns, axis=1))
        return totals / len(self._members())

    def draft(self) -> Self:
        return replace(self, trees=ExtraTrees(trees=self.trees).draft().trees)

    def _members(self) -> list[Classifier]:
        return [Logistic(), ExtraTrees(trees=self.trees), Svm()]

    def _fitted(self, learnt: Arrays) -> Iterator[tuple[Classifier, Arrays, NDArray[np.intp]]]:
        for member in self._members():
            own = dict(under(member.name, learnt))
            yield member, own, own.pop("columns")
