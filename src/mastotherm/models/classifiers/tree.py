"""One decision tree, small enough to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers._trees import LEAF, Forest, Tree, TreeClassifier
from mastotherm.models.classifiers.base import Examples

_LEAST_LEAF = 0.04  # of the patients


@dataclass(frozen=True, kw_only=True)
class Branch:
    """A node. A leaf has only its share of sick patients."""

    sick_share: float
    feature: str | None = None
    threshold: float | None = None
    at_most: "Branch | None" = None
    above: "Branch | None" = None

    @classmethod
    def of(cls, learnt: Arrays, names: Sequence[str], node: int = 0) -> "Branch":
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
    name = "tree"
    description = "a decision tree of depth {depth}"
    depth: int = 3

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(
            max_depth=self.depth, min_weight_fraction_leaf=_LEAST_LEAF, random_state=seed
        )
        tree.fit(examples.features, examples.labels, examples.weights)
        return vars(Forest.of([Tree.from_sklearn(tree)]))


CLASSIFIER = DecisionTree
