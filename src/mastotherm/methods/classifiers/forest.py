"""Breiman's random forest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastotherm.archive import Arrays
from mastotherm.methods.classifiers._trees import ManyTrees
from mastotherm.methods.classifiers.base import Examples

_LARGE = 500  # rows
_KEPT_SHARE, _FEWEST_KEPT = 0.2, 80  # features


@dataclass(frozen=True, kw_only=True)
class RandomForest(ManyTrees):
    """A tree sees only as many rows as there are patients, which makes it quick but weak.

    So in a large table, it chooses among the features that best part the training classes.
    """

    name = "forest"
    description = (
        f"a random forest of {{trees}} trees (with over {_LARGE} training images, on the fifth of "
        "the features whose training means differed most between the classes)"
    )

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        if len(examples.labels) <= _LARGE:
            return super().fit(examples, seed=seed)
        kept = _most_telling(examples)
        learnt = super().fit(examples.columns(kept), seed=seed)
        return {**learnt, "feature": kept[learnt["feature"].clip(0)].astype(np.int32)}

    def grow(self, examples: Examples, *, seed: int) -> Sequence[Any]:
        from sklearn.tree import DecisionTreeClassifier

        return self.bagged(DecisionTreeClassifier, examples, draws=1, seed=seed)


def _most_telling(examples: Examples) -> NDArray[np.intp]:
    """By the gap between the classes' weighted means, in standard deviations."""
    features, labels = examples.features, examples.labels
    shares = examples.weights / np.bincount(labels, examples.weights)[labels]
    gaps = np.einsum("r,rc->c", np.where(labels, shares, -shares), features)
    spreads = features.std(axis=0, dtype=float)
    strength = np.divide(abs(gaps), spreads, out=np.zeros(len(gaps)), where=spreads > 0)
    most = max(_FEWEST_KEPT, round(_KEPT_SHARE * len(gaps)))
    return np.sort(np.argsort(-strength, kind="stable")[:most])


CLASSIFIER = RandomForest
