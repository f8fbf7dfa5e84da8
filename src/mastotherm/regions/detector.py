"""The shipped networks, and how they look at a picture together."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from statistics import fmean
from typing import Any, Self

import numpy as np

from mastotherm.core.detection import Detection
from mastotherm.core.fingerprints import fingerprint
from mastotherm.core.types import Circle, Floats, Thermogram, View
from mastotherm.io.archive import Arrays, nested, under, unpack
from mastotherm.regions.network import (
    COLUMNS,
    INCOMPLETE,
    NO_TORSO,
    ROWS,
    forward,
    prepare,
    softmax,
)
from mastotherm.regions.skin import hundredths, skin_threshold

Window = tuple[slice, slice]

WEIGHTS_FILE = "locator.npz"

_SMALL_RADIUS = 11  # pixels of the network's frame
_LEAST_ZOOM, _FULL_ZOOM = 1.25, 1.5
_LARGEST_WEIGHT = 16
_LARGEST_LOG_RADIUS = 8  # far beyond any picture, but it keeps the arithmetic finite
_MIRRORED = [*(list(View).index(view.mirrored) for view in View), NO_TORSO]


@dataclass(frozen=True, eq=False)
class Detector:
    """Small networks that find the view and the breasts. Their answers are averaged."""

    members: Sequence[Arrays]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild a detector from its `arrays`. Those of format 1 also hold hashes, unused."""
        weights = {name: arrays[name].astype(np.float32) for name in arrays if "unseen" not in name}
        return cls(
            [under(name, weights) for name in sorted({n.partition("/")[0] for n in weights})]
        )

    @classmethod
    def restore(cls, arrays: Arrays) -> "Detector":
        """From a file that may be unsound. The shipped one itself, if they are the same."""
        own, usual = cls.from_arrays(arrays), shipped().members[0]
        for member in own.members:
            if {name: member[name].shape for name in member} != {n: usual[n].shape for n in usual}:
                raise ValueError("a network's weights have the wrong shapes")
            if any(abs(weights).max() > _LARGEST_WEIGHT for weights in member.values()):
                raise ValueError("a network's weights are out of range")
        return shipped() if own.key == shipped().key else own

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers have the shipped one already, and need not be sent its megabytes."""
        return (shipped, ()) if self.key == shipped().key else (Detector, (self.members,))

    def arrays(self) -> Arrays:
        """Return the weights, at half precision."""
        weights = nested({str(number): member for number, member in enumerate(self.members)})
        return {name: each.astype(np.float16) for name, each in weights.items()}

    @cached_property
    def key(self) -> str:
        return fingerprint(*(member[name] for member in self.members for name in sorted(member)))

    def detect(self, thermogram: Thermogram) -> Detection:
        """Find the view and the breasts. If the torso is small, look again at that part."""
        values = hundredths(thermogram.values)
        threshold = skin_threshold(values, thermogram.unit)
        whole = self._detect_in(values, threshold, np.s_[0:, 0:])
        window, share = _closer(whole, values.shape)
        if not (whole.torso and share):
            return whole
        closer = self._detect_in(values, threshold, window)
        # The second look takes over gradually, so that no small change makes a circle jump.
        breasts = np.average([whole.breasts, closer.breasts], 0, (1 - share, share)).round(1)
        return replace(closer, breasts=breasts.tolist()) if closer.torso else whole

    def _detect_in(self, values: Floats, threshold: float, window: Window) -> Detection:
        """Each member looks at the window and at its mirror image."""
        frame, scale = prepare(values[window])
        frames = np.array([frame, frame[:, ::-1]])
        logits, circles = map(
            np.array, zip(*(forward(m, frames) for m in self.members), strict=True)
        )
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
        return Detection(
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


def _closer(detection: Detection, shape: tuple[int, ...]) -> tuple[Window, float]:
    """A window that shows the breasts at a usual size, and how much a look at it should count."""
    x, y, radius = np.mean([astuple(c) for c in detection.circles(detection.view).values()], axis=0)
    rows = min(shape[0], math.ceil(radius * ROWS / _SMALL_RADIUS))
    columns = min(shape[1], math.ceil(rows * COLUMNS / ROWS))
    zoom = max(shape[0] / ROWS, shape[1] / COLUMNS) * ROWS / max(rows, 1)
    top = round(np.clip(y - 0.55 * rows, 0, shape[0] - rows))
    left = round(np.clip(x - columns / 2, 0, shape[1] - columns))
    share = float(np.interp(zoom, (_LEAST_ZOOM, _FULL_ZOOM), (0, 1)))
    return (slice(top, top + rows), slice(left, left + columns)), share


def _skin_share(values: Floats, threshold: float, circle: Circle) -> float:
    """In the middle of a circle, where the room never reaches."""
    top, bottom, left, right = (
        max(0, round(centre + half * circle.radius))
        for centre in (circle.y, circle.x)
        for half in (-0.5, 0.5)
    )
    middle = values[top:bottom, left:right]
    return round(np.count_nonzero(middle > threshold) / max(1, middle.size), 2)


@cache
def shipped() -> Detector:
    return Detector.from_arrays(unpack(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())[1])
