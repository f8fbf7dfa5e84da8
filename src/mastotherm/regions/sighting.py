"""What the shipped networks make of a picture: whether it is a torso, its view, its breasts."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache, cached_property
from importlib.resources import files
from itertools import starmap
from statistics import fmean
from typing import Self

import numpy as np

from mastotherm.archive import Arrays, fingerprint, nested, under, unpack
from mastotherm.regions.network import (
    COLUMNS,
    INCOMPLETE,
    NO_TORSO,
    ROWS,
    forward,
    prepare,
    softmax,
)
from mastotherm.regions.skin import digest, hundredths
from mastotherm.thermogram import Circle, Circles, Side, Thermogram, View

WEIGHTS_FILE = "locator.npz"

_DOUBTFUL = 0.1  # a view's probability
_NO_TORSO = 0.4  # the probability of it
_VIEWS = list(View)
_MIRRORED = [*(_VIEWS.index(view.mirrored) for view in View), NO_TORSO]


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """Plain numbers, so that a study can keep them."""

    #: Which networks looked.
    key: str
    #: Of each view, and then of no torso.
    probabilities: Sequence[float]
    #: The probability that a breast is absent or covered.
    incomplete: float
    #: For the left and the right breast: x, y and radius.
    breasts: Sequence[Sequence[float]]
    #: For each, the mean Dice between that circle and the single looks that it is the mean of.
    agreement: Sequence[float]

    @property
    def torso(self) -> bool:
        return self.probabilities[NO_TORSO] < _NO_TORSO

    @property
    def view(self) -> View:
        return max(View, key=self.probability)

    @property
    def confidence(self) -> float:
        """From 0 to 1. It orders images for review, and is no probability."""
        agreement = min(self.agreement[list(Side).index(side)] for side in self.view.sides)
        return self.probability(self.view) * agreement

    def probability(self, view: View) -> float:
        return self.probabilities[_VIEWS.index(view)]

    def contradicts(self, view: View) -> bool:
        return self.torso and self.probability(view) < _DOUBTFUL

    def circles(self, view: View) -> Circles:
        found = dict(zip(Side, starmap(Circle, self.breasts), strict=True))
        return {side: found[side] for side in view.sides}


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks that each learnt from other patients, and that look together.

    A network repeats the circles that it learnt, and in the training cohort who has drawn circles
    gives the diagnosis away. So a picture from that cohort is left to the one that never saw it.
    """

    members: Sequence[Arrays]
    #: For each member, `short_digest` of the pictures that only it never saw.
    unseen: Sequence[Sequence[int]]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parts = [
            under(name, arrays) for name in sorted({name.partition("/")[0] for name in arrays})
        ]
        members = [{n: part[n].astype(np.float32) for n in part if n != "unseen"} for part in parts]
        return cls(members, [part["unseen"].tolist() for part in parts])

    def arrays(self) -> Arrays:
        return nested(
            {
                str(number): {
                    **{name: weights.astype(np.float16) for name, weights in member.items()},
                    "unseen": np.array(unseen, np.int64),
                }
                for number, (member, unseen) in enumerate(
                    zip(self.members, self.unseen, strict=True)
                )
            }
        )

    @cached_property
    def key(self) -> str:
        return fingerprint(*(member[name] for member in self.members for name in sorted(member)))

    def look(self, thermogram: Thermogram) -> Sighting:
        """Each member looks at the picture and at its mirror image."""
        own = short_digest(digest(thermogram))
        members = [m for m, unseen in zip(self.members, self.unseen, strict=True) if own in unseen]
        frame, scale = prepare(hundredths(thermogram.values))
        frames = np.array([frame, frame[:, ::-1]])
        logits, circles = map(
            np.array, zip(*(forward(m, frames) for m in members or self.members), strict=True)
        )
        classes = softmax(logits[..., :INCOMPLETE], axis=-1)
        classes[:, 1] = classes[:, 1][:, _MIRRORED]
        circles[..., :2] -= (np.array([COLUMNS, ROWS]) - 1) / 2
        circles[:, 1] = circles[:, 1, ::-1] * (-1, 1, 1)
        circles[..., 2] = np.exp(circles[..., 2])
        middle = (*(np.array(thermogram.values.shape[::-1]) - 1) / 2, 0)
        looks = (circles.reshape(-1, 2, 3).astype(float) * scale + middle).transpose(1, 0, 2)
        breasts = [Circle(*each.mean(axis=0).round(1).tolist()) for each in looks]
        return Sighting(
            key=self.key,
            probabilities=classes.mean(axis=(0, 1), dtype=float).round(4).tolist(),
            incomplete=round(float((1 + np.tanh(logits[..., INCOMPLETE].mean() / 2)) / 2), 4),
            breasts=[astuple(circle) for circle in breasts],
            agreement=[
                round(fmean(circle.dice(Circle(*look)) for look in each.tolist()), 4)
                for circle, each in zip(breasts, looks, strict=True)
            ],
        )


def short_digest(whole: str) -> int:
    return int(whole[:15], 16)


@cache
def shipped() -> Ensemble:
    return Ensemble.from_arrays(unpack(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())[1])
