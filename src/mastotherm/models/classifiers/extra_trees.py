"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

from dataclasses import dataclass

import numpy as np

from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers._trees import Forest, ManyTrees, Tree
from mastotherm.models.classifiers.base import Examples


@dataclass(frozen=True, kw_only=True)
class ExtraTrees(ManyTrees):
    name = "extra-trees"
    description = "{trees} extremely randomised trees"

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        """Two draws for each patient show a tree most patients, without all their many frames."""
        from sklearn import config_context  # slow to import, and scoring does not need it
        from sklearn.tree import ExtraTreeClassifier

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


CLASSIFIER = ExtraTrees
