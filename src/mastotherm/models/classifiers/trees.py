"""Decision trees as plain arrays, which are stored and run without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
lazy from sklearn import config_context
lazy from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from mastotherm.core.kernels import kernel
from mastotherm.core.types import Doubles, Floats
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Classifier, Examples

Indices = NDArray[np.int32]
LEAF = -1
_MIN_LEAF = 0.04  # of the patients


class Tree(NamedTuple):
    """One tree's nodes, with the fields of a `Forest`."""

    feature: NDArray[Any]
    threshold: Doubles
    left: NDArray[Any]
    right: NDArray[Any]
    sick_share: Doubles

    @classmethod
    def from_sklearn(cls, estimator: Any) -> Self:
        """Take the nodes of a fitted scikit-learn tree."""
        own = estimator.tree_
        return cls(
            own.feature, own.threshold, own.children_left, own.children_right, own.value[:, 0, 1]
        )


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
    def of(cls, trees: Sequence[Tree]) -> Self:
        """Join trees into one sequence of nodes."""
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        feature, threshold, *children, sick_share = map(np.concatenate, zip(*trees, strict=True))
        left, right = (
            np.where(c < 0, LEAF, c + roots.repeat(sizes)).astype(np.int32) for c in children
        )
        return cls(roots, feature.astype(np.int32), threshold, left, right, sick_share)

    def descend(self, features: Floats, *, credit: bool) -> tuple[Doubles, Doubles]:
        """Return each row's mean share of sick patients over the leaves that it reaches.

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
    """A classifier that learns the arrays of a `Forest`."""

    def probabilities(self, learnt: Arrays, features: Floats) -> Doubles:
        return Forest(**learnt).descend(features, credit=False)[0]

    def contributions(self, learnt: Arrays, features: Floats) -> Doubles:
        return Forest(**learnt).descend(features, credit=True)[1]


@dataclass(frozen=True, kw_only=True)
class ManyTrees(TreeClassifier):
    """A classifier that averages many trees."""

    trees: int = 500

    def __post_init__(self) -> None:
        if not isinstance(self.trees, int) or self.trees < 1:
            raise ValueError(f"trees must be a whole number from 1, not {self.trees!r}.")

    def draft(self) -> Self:
        return replace(self, trees=max(self.trees // 5, min(self.trees, 20)))


@dataclass(frozen=True, kw_only=True)
class ExtraTrees(ManyTrees):
    """Extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

    name = "extra-trees"
    description = "{trees} extremely randomised trees"

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        """Grow each tree on two draws a patient: most patients, without all their frames."""
        rng, by_column, trees = (
            np.random.RandomState(seed),
            np.asfortranarray(examples.features),
            [],
        )
        # For so few rows a tree, scikit-learn's checks and its own ensemble would double the time.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for _ in range(self.trees):
                times = examples.bootstrap(2 * examples.patients, rng)
                tree = ExtraTreeClassifier(max_features="sqrt", random_state=rng)
                tree.fit(by_column, examples.labels, times, check_input=False)
                trees.append(Tree.from_sklearn(tree))
        return vars(Forest.of(trees))


@dataclass(frozen=True, kw_only=True)
class Branch:
    """A node. A leaf has only its share of sick patients."""

    sick_share: float
    feature: str | None = None
    threshold: float | None = None
    at_most: Branch | None = None
    above: Branch | None = None

    @classmethod
    def of(cls, learnt: Arrays, names: Sequence[str], node: int = 0) -> Branch:
        """Read a fitted tree, from a node downwards."""
        tree = Forest(**learnt)
        if tree.left[node] == LEAF:
            return cls(sick_share=float(tree.sick_share[node]))
        return cls(
            sick_share=float(tree.sick_share[node]),
            feature=names[tree.feature[node]],
            threshold=float(tree.threshold[node]),
            at_most=cls.of(learnt, names, tree.left[node]),
            above=cls.of(learnt, names, tree.right[node]),
        )


@dataclass(frozen=True, kw_only=True)
class DecisionTree(TreeClassifier):
    """One decision tree, small enough to read."""

    name = "tree"
    description = "a decision tree of depth {depth}"
    depth: int = 3

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        tree = DecisionTreeClassifier(
            max_depth=self.depth, min_weight_fraction_leaf=_MIN_LEAF, random_state=seed
        )
        tree.fit(examples.features, examples.labels, examples.weights)
        return vars(Forest.of([Tree.from_sklearn(tree)]))
