"""The paper's method: a random forest scores each image, and a patient's images vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from mastotherm.archive import Arrays, nested, under
from mastotherm.features import PaperFeatures
from mastotherm.features.region import DEFAULT_LEVELS
from mastotherm.methods.base import Frame, Patient, Score, sides_in
from mastotherm.methods.forest import Forest
from mastotherm.methods.voting import vote


@dataclass(frozen=True, kw_only=True)
class PaperMethod:
    """One forest for each view group, on the eight feature families."""

    name: ClassVar[str] = "paper"
    trees: int = 500
    levels: int = DEFAULT_LEVELS
    forests: Mapping[str, Forest] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.trees, int) or self.trees < 1:
            raise ValueError(f"trees must be a whole number from 1, not {self.trees!r}.")
        PaperFeatures(levels=self.levels)

    @property
    def feature_set(self) -> PaperFeatures:
        return PaperFeatures(levels=self.levels)

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"trees": self.trees, "levels": self.levels}

    def fit(self, patients: Sequence[Patient], *, seed: int) -> Self:
        groups = sorted({group for patient in patients for group in patient.groups})
        forests = {g: Forest.from_sklearn(self.grow(patients, g, seed=seed)) for g in groups}
        return replace(self, forests=forests)

    def grow(self, patients: Sequence[Patient], group: str, *, seed: int) -> Any:
        """The fitted scikit-learn forest for one view group.

        The bootstrap counts patients: a tree makes as many draws as there are patients, and each
        draw is any patient with equal chance, and then one of her frames.
        """
        from sklearn.ensemble import RandomForestClassifier  # slow to import; scoring needs none

        members = [patient.only([group]) for patient in patients if group in patient.groups]
        frames = np.array([len(patient.frames) for patient in members])
        forest = RandomForestClassifier(self.trees, max_samples=len(members), random_state=seed)
        return forest.fit(
            np.array([frame.features for patient in members for frame in patient.frames]),
            np.repeat(np.array([patient.label for patient in members]), frames),
            sample_weight=np.repeat(1 / frames, frames),
        )

    def score(self, patients: Sequence[Patient]) -> list[Score]:
        probability: dict[Frame, float] = {}
        for group, forest in self.forests.items():
            if frames := [f for patient in patients for f in patient.frames if f.group == group]:
                scores = forest.probabilities(np.array([frame.features for frame in frames]))
                probability.update(zip(frames, scores.tolist(), strict=True))
        return [vote(p, [probability[frame] for frame in p.frames]) for p in patients]

    def arrays(self) -> Arrays:
        return nested({group: vars(forest) for group, forest in self.forests.items()})

    def restore(self, arrays: Arrays) -> Self:
        groups = sorted({name.partition("/")[0] for name in arrays})
        forests = {group: Forest(**under(group, arrays)) for group in groups}
        for group, forest in forests.items():
            forest.check_width(len(self.feature_set.names(sides_in(group))))
        return replace(self, forests=forests)
