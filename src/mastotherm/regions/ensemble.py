"""The shipped networks, and how they look at a picture together."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache, cached_property
from importlib.resources import files
from statistics import fmean
from typing import Any, Self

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
from mastotherm.regions.sighting import Sighting
from mastotherm.regions.skin import hundredths, skin_threshold
from mastotherm.thermogram import Circle, Floats, Thermogram, View

Window = tuple[slice, slice]

WEIGHTS_FILE = "locator.npz"

_SMALL_RADIUS = 11  # pixels of the network's frame
_MARKER_STEP = 16  # rows
_LARGEST_WEIGHT = 16
_LARGEST_LOG_RADIUS = 8  # far beyond any picture, but it keeps the arithmetic finite
_MIRRORED = [*(list(View).index(view.mirrored) for view in View), NO_TORSO]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks that each learnt from other patients, and that look together.

    A network repeats the circles that it learnt, and in the training cohort who has drawn circles
    gives the diagnosis away. So a picture from that cohort, or its mirror image, is left to the
    one that never saw it.
    """

    members: Sequence[Arrays]
    #: For each member, `marker` of the pictures that only it never saw.
    unseen: Sequence[Sequence[int]]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parts = [
            under(name, arrays) for name in sorted({name.partition("/")[0] for name in arrays})
        ]
        members = [{n: part[n].astype(np.float32) for n in part if n != "unseen"} for part in parts]
        return cls(members, [list(map(int, part["unseen"].tolist())) for part in parts])

    @classmethod
    def restore(cls, arrays: Arrays) -> "Ensemble":
        """From a file that may be unsound. The shipped one itself, if they are the same."""
        own, usual = cls.from_arrays(arrays), shipped().members[0]
        for member in own.members:
            if {name: member[name].shape for name in member} != {n: usual[n].shape for n in usual}:
                raise ValueError("a network's weights have the wrong shapes")
            if any(abs(weights).max() > _LARGEST_WEIGHT for weights in member.values()):
                raise ValueError("a network's weights are out of range")
        return shipped() if own._is_shipped else own

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers have the shipped one already, and need not be sent its megabytes."""
        return (shipped, ()) if self._is_shipped else (Ensemble, (self.members, self.unseen))

    @property
    def _is_shipped(self) -> bool:
        return (self.key, self.unseen) == (shipped().key, shipped().unseen)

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
        """Where the torso fills little of the picture, they look again at that part."""
        own = marker(thermogram)
        members = [m for m, unseen in zip(self.members, self.unseen, strict=True) if own in unseen]
        members, values = members or list(self.members), hundredths(thermogram.values)
        threshold = skin_threshold(values, thermogram.unit)
        whole = self._look_at(members, values, threshold, np.s_[0:, 0:])
        window = _closer(whole, values.shape) if whole.torso else None
        closer = self._look_at(members, values, threshold, window) if window else whole
        return closer if closer.torso else whole

    def _look_at(
        self, members: Sequence[Arrays], values: Floats, threshold: float, window: Window
    ) -> Sighting:
        """Each member looks at the window and at its mirror image."""
        frame, scale = prepare(values[window])
        frames = np.array([frame, frame[:, ::-1]])
        logits, circles = map(np.array, zip(*(forward(m, frames) for m in members), strict=True))
        classes = softmax(logits[..., :INCOMPLETE], axis=-1)
        classes[:, 1] = classes[:, 1][:, _MIRRORED]
        circles[..., :2] -= (np.array([COLUMNS, ROWS]) - 1) / 2
        circles[:, 1] = circles[:, 1, ::-1] * (-1, 1, 1)
        circles[..., 2] = np.exp(circles[..., 2].clip(0, _LARGEST_LOG_RADIUS))
        y, x = (
            part.start + (size - 1) / 2
            for part, size in zip(window, values[window].shape, strict=True)
        )
        looks = (circles.reshape(-1, 2, 3).astype(float) * scale + (x, y, 0)).transpose(1, 0, 2)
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
            skin=[_skin_share(values, threshold, circle) for circle in breasts],
        )


def _closer(sighting: Sighting, shape: tuple[int, ...]) -> Window | None:
    """A window around the breasts that shows them at a usual size, if that is much closer."""
    x, y, radius = np.mean([astuple(c) for c in sighting.circles(sighting.view).values()], axis=0)
    rows = min(shape[0], math.ceil(radius * ROWS / _SMALL_RADIUS))
    columns = min(shape[1], math.ceil(rows * COLUMNS / ROWS))
    if max(shape[0] / ROWS, shape[1] / COLUMNS) < 1.25 * rows / ROWS or (rows, columns) == shape:
        return None
    top = round(np.clip(y - 0.55 * rows, 0, shape[0] - rows))
    left = round(np.clip(x - columns / 2, 0, shape[1] - columns))
    return slice(top, top + rows), slice(left, left + columns)


def _skin_share(values: Floats, threshold: float, circle: Circle) -> float:
    """In the middle of a circle, where the room never reaches."""
    top, bottom, left, right = (
        max(0, round(centre + half * circle.radius))
        for centre in (circle.y, circle.x)
        for half in (-0.5, 0.5)
    )
    middle = values[top:bottom, left:right]
    return round(np.count_nonzero(middle > threshold) / max(1, middle.size), 2)


def marker(thermogram: Thermogram) -> int:
    """Tells pictures apart by a few of their rows, and is the same for a mirror image."""
    rows = hundredths(thermogram.values[::_MARKER_STEP])
    return int(fingerprint(rows + rows[:, ::-1], thermogram.unit)[:15], 16)


@cache
def shipped() -> Ensemble:
    return Ensemble.from_arrays(unpack(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())[1])
