"""A forest of decision trees as plain arrays: grown by scikit-learn, stored and run without it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.kernels import kernel
from mastotherm.thermogram import Doubles, Floats

Indices = NDArray[np.int32]
_LEAF = -1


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
            (ordered | (self.left == _LEAF)).all()
            and max(self.left.max(), self.right.max(), self.roots.max()) < len(nodes)
            and self.roots.min() >= 0
            and ((self.sick_share >= 0) & (self.sick_share <= 1)).all()
        ):
            raise ValueError("a forest's nodes do not form trees")

    @classmethod
    def from_sklearn(cls, fitted: Any) -> Self:
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(attribute: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, attribute) for tree in trees])

        left, right = (
            np.where(child < 0, _LEAF, child + roots.repeat(sizes)).astype(np.int32)
            for child in (joined("children_left"), joined("children_right"))
        )
        feature, sick_share = joined("feature").astype(np.int32), joined("value")[:, 0, 1].copy()
        return cls(roots.astype(np.int32), feature, joined("threshold"), left, right, sick_share)

    def check_width(self, features: int) -> None:
        if self.feature.max() >= features:
            raise ValueError(f"the forest asks for more than {features} features")

    def probabilities(self, features: Floats) -> Doubles:
        """For each row, the mean over the trees of its leaf's share of sick patients."""
        self.check_width(features.shape[1])
        sick_shares = np.zeros(len(features))
        nodes = (self.feature, self.threshold, self.left, self.right, self.sick_share)
        _descend(features, self.roots, *nodes, sick_shares)
        return sick_shares / len(self.roots)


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
) -> None:
    for root in roots:
        for row in range(len(features)):
            node = root
            while left[node] != _LEAF:
                below = features[row, feature[node]] <= threshold[node]
                node = left[node] if below else right[node]
            totals[row] += sick_share[node]
