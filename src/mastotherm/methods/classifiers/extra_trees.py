"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mastotherm.methods.classifiers._trees import ManyTrees
from mastotherm.methods.classifiers.base import Examples


@dataclass(frozen=True, kw_only=True)
class ExtraTrees(ManyTrees):
    name = "extra-trees"
    description = "{trees} extremely randomised trees"

    def grow(self, examples: Examples, *, seed: int) -> Sequence[Any]:
        """Two draws for each patient show a tree most patients, without all their many frames."""
        from sklearn.tree import ExtraTreeClassifier

        return self.bagged(ExtraTreeClassifier, examples, draws=2, seed=seed)


CLASSIFIER = ExtraTrees
