"""Whether an image is like those that a model was trained on.

A forest gives a confident score to anything. At half the resolution that it knows, for one, it
calls nearly every healthy patient suspicious.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mastotherm.archive import Arrays
from mastotherm.features import FeatureSet
from mastotherm.methods import Frame, Patient
from mastotherm.methods.patients import groups_of, is_paired, sides_in
from mastotherm.thermogram import Floats

_MOST_STRANGE = 0.05  # of the features
_ANY = 1e20


@dataclass(frozen=True, eq=False)
class Familiarity:
    #: By view group, the lowest and the highest familiar value of each of a breast's features.
    bounds: Arrays

    @classmethod
    def of(cls, patients: Sequence[Patient], feature_set: FeatureSet) -> Self:
        """A comparison of the breasts is never strange: a large one may be the very disease."""
        frames = [frame for patient in patients for frame in patient.frames]
        bounds = {}
        for group in groups_of(patients):
            breasts = np.vstack([_by_breast(frame) for frame in frames if frame.group == group])
            low, high = np.percentile(breasts, (1, 99), axis=0)
            # The fewer the patients, the less of the true range they show.
            margin = (0.2 + 6 / len(patients)) * (high - low)
            own = feature_set.breast_names(paired=is_paired(group))
            margin[np.isin(own, feature_set.breast_names(paired=False), invert=True)] = _ANY
            bounds[group] = np.array([low - margin, high + margin])
        return cls(bounds)

    def objection(self, frame: Frame) -> str | None:
        if frame.group not in self.bounds:
            known = ", ".join(sorted(self.bounds))
            return f"the model scores {known} images, and this is {frame.group}."
        (low, high), breasts = self.bounds[frame.group], _by_breast(frame)
        # A camera changes both breasts, and a tumour only one.
        strange = ((breasts < low) | (breasts > high)).mean(axis=1).min()
        if strange <= _MOST_STRANGE:
            return None
        return (
            f"it is unlike the model's training images: {strange:.0%} of its features lie far "
            "outside theirs. The camera, the resolution or the subject may differ."
        )


def _by_breast(frame: Frame) -> Floats:
    return frame.features.reshape(len(sides_in(frame.group)), -1)
