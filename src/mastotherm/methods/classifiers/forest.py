"""Breiman's random forest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mastotherm.methods.classifiers._trees import ManyTrees
from mastotherm.methods.classifiers.base import Examples


@dataclass(frozen=True, kw_only=True)
class RandomForest(ManyTrees):
    name = "forest"
    description = "a random forest of {trees} trees"

    def grow(self, examples: Examples, *, seed: int) -> Sequence[Any]:
        """A tree makes one draw for each patient: a patient by her weight, then one of her rows."""
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            self.trees, max_samples=examples.patients, random_state=seed
        )
        return list(forest.fit(examples.features, examples.labels, examples.weights))


CLASSIFIER = RandomForest
