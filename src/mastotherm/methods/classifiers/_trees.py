"""A forest of decision trees as plain arrays: grown by scikit-learn, stored and run without it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.archive import Arrays
from mastotherm.kernels import kernel
from mastotherm.methods.classifiers.base import Classifier, Examples
from mastotherm.thermogram import Doubles, Floats

Indices = NDArray[np.int32]
LEAF = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """All trees' nodes in one sequence. A child comes after its parent."""

    roots: Indices
    feature: Indices
    threshold: Doubles
    left: Indices  # where a value at or below the threshold goes; -1 at a leaf
    right: Indices
    sick_share: Doubles

    def __post_init__(self) -> None:
        """The kernel checks no index and no loop, so arrays from a file are checked here."""
        nodes = np.arange(self.left.size)
        indices = (self.feature, self.left, self.right)
        if not (
            all(a.dtype == np.int32 and a.shape == nodes.shape for a in indices)
            and all(
                a.dtype == float and a.shape == nodes.shape
                for a in (self.threshold, self.sick_share)
            )
            and self.roots.dtype == np.int32
            and self.roots.ndim == 1
            and self.roots.size
        ):
            raise ValueError("a forest's arrays have the wrong shapes or types")
        ordered = (self.left > nodes) & (self.right > nodes) & (self.feature >= 0)
        if not (
            (ordered | (self.left == LEAF)).all()
            and max(self.left.max(), self.right.max(), self.roots.max()) < len(nodes)
            and self.roots.min() >= 0
            and ((self.sick_share >= 0) & (self.sick_share <= 1)).all()
        ):
            raise ValueError("a forest's nodes do not form trees")

    @classmethod
    def from_sklearn(cls, estimators: Sequence[Any]) -> Self:
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(attribute: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, attribute) for tree in trees])

        left, right = (
            np.where(child < 0, LEAF, child + roots.repeat(sizes)).astype(np.int32)
            for child in (joined("children_left"), joined("children_right"))
        )
        feature, sick_share = joined("feature").astype(np.int32), joined("value")[:, 0, 1].copy()
        return cls(roots.astype(np.int32), feature, joined("threshold"), left, right, sick_share)

    def descend(self, features: Floats, *, credit: bool) -> tuple[Doubles, Doubles]:
        """For each row, the mean over the trees of its leaf's share of sick patients.

        With ``credit``, also each feature's part in that: the changes at the splits on it.
        """
        if self.feature.max() >= features.shape[1]:
            raise ValueError(f"the forest asks for more than {features.shape[1]} features")
        totals, credits = np.zeros(len(features)), np.zeros(features.shape if credit else (0, 0))
        nodes = (self.feature, self.threshold, self.left, self.right, self.sick_share)
        _descend(features, self.roots, *nodes, totals, credits)
        return totals / len(self.roots), credits / len(self.roots)


@kernel
def _descend(
    features: Floats,
    roots: Indices,
    feature: Indices,
    threshold: Doubles,
    left: Indices,
    right: Indices,
    sick_share: Doubles,
    totals: Doubles,
    credits: Doubles,
) -> None:
    for root in roots:
        for row in range(len(features)):
            node = root
            while left[node] != LEAF:
                below = features[row, feature[node]] <= threshold[node]
                child = left[node] if below else right[node]
                if len(credits):
                    credits[row, feature[node]] += sick_share[child] - sick_share[node]
                node = child
            totals[row] += sick_share[node]


@dataclass(frozen=True, kw_only=True)
class TreeClassifier(Classifier):
    @abstractmethod
    def grow(self, examples: Examples, *, seed: int) -> Sequence[Any]:
        """Fitted scikit-learn trees."""

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        from sklearn import config_context  # slow to import, and scoring does not need it

        # These checks would run for each tree, and take as long as a small one.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return vars(Forest.from_sklearn(self.grow(examples, seed=seed)))

    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        return Forest(**learnt).descend(features, credit=False)[0]

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        return Forest(**learnt).descend(features, credit=True)[1]


@dataclass(frozen=True, kw_only=True)
class ManyTrees(TreeClassifier):
    trees: int = 500

    def __post_init__(self) -> None:
        if not isinstance(self.trees, int) or self.trees < 1:
            raise ValueError(f"trees must be a whole number from 1, not {self.trees!r}.")

    def bagged(self, kind: Any, examples: Examples, *, draws: int, seed: int) -> list[Any]:
        """Trees of a scikit-learn class. A draw is a patient by her weight, then one of her rows.

        For so few rows a tree, scikit-learn's own ensembles spend a third of the time on cloning.
        """
        rng, ends = np.random.RandomState(seed), examples.weights.cumsum()
        by_column, grown = np.asfortranarray(examples.features), []  # as a split reads them
        for _ in range(self.trees):
            drawn = np.searchsorted(ends, ends[-1] * rng.random_sample(draws * examples.patients))
            times = np.bincount(drawn, minlength=len(ends))
            tree = kind(max_features="sqrt", random_state=rng)
            grown.append(tree.fit(by_column, examples.labels, times, check_input=False))
        return grown

    def draft(self) -> Self:
        return replace(self, trees=max(self.trees // 5, min(self.trees, 20)))
