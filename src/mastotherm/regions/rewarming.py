"""How each point of a breast rewarms: T(t) = start + amplitude × (1 − exp(−t / τ))."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mastotherm.core.errors import RegionError
from mastotherm.core.exams import FEWEST_FRAMES
from mastotherm.core.types import Circle, Circles, Doubles, Floats, Mask, Side, Thermogram
from mastotherm.regions.registration import Registration

GRID = 50  # pixels across a breast's circle
SHORTEST, LONGEST = 8.0, 1200.0  # seconds; the range of the time constant
EARLY, END = 60.0, 300.0  # seconds

_TAUS = np.geomspace(SHORTEST, LONGEST, 32)
_CLEAR = 5  # standard errors; a smaller change has no time constant to speak of
_SMALLEST = 0.02  # °C


@dataclass(frozen=True, eq=False)
class Rewarming:
    """The fitted curve of each point of a breast, on a grid that lies as its patch does."""

    amplitude: Floats
    #: In seconds. It is `LONGEST` where the skin does not clearly warm.
    time_constant: Floats
    mask: Mask
    #: Of the frames that could be aligned, and the breast's median temperature in each.
    seconds: Doubles
    curve: Doubles

    def rise(self, seconds: float = END) -> Floats:
        """Return how much warmer each point is after this time."""
        return np.asarray(-self.amplitude * np.expm1(-np.float32(seconds) / self.time_constant))

    @property
    def rate(self) -> Floats:
        """The initial rate, as the rise in the first minute. The slope at 0 is mostly noise."""
        return self.rise(EARLY)


def fit_rewarming(
    frames: Iterable[Floats],
    seconds: Sequence[float],
    reference: Thermogram,
    circles: Circles,
    masks: Mapping[Side, Mask],
) -> dict[Side, Rewarming]:
    """Align frames with the reference one at a time, and fit the skin within its circles."""
    registration, times = Registration(reference, circles), []
    stacks: dict[Side, list[Floats]] = {side: [] for side in circles}
    for frame, time in zip(frames, seconds, strict=True):
        if (warp := registration.find(frame)) is not None:
            times.append(time)
            for side, circle in circles.items():
                stacks[side].append(_sampled(frame, warp, circle, side))
    if len(set(times)) < max(FEWEST_FRAMES, len(set(seconds)) / 2):
        raise RegionError(f"only {len(times)} of the sequence's {len(seconds)} frames align.")
    found = {}
    for side, stack in stacks.items():
        pixels = np.array(stack)
        # Skin that has left the picture in any frame, or that the room may reach, is left out.
        mask = (
            cv2.resize(masks[side].astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA)
            > 0.99
        )
        mask &= np.isfinite(pixels).all(axis=0)
        if mask.sum() < GRID:
            raise RegionError(f"too little of the {side} breast is in every frame of the sequence.")
        smooth = _smoothed(np.where(mask, pixels, 0), mask)[:, mask]
        maps = np.zeros((2, GRID, GRID), np.float32)
        maps[1] = LONGEST
        maps[:, mask] = fit_curves(times, smooth)
        curve = np.median(pixels[:, mask], axis=1).astype(float)
        found[side] = Rewarming(maps[0], maps[1], mask, np.array(times), curve)
    return found


def fit_curves(seconds: ArrayLike, values: Floats) -> tuple[Doubles, Doubles]:
    """Return the least-squares amplitude and time constant of each column of ``values``.

    With τ given, the fit is linear. So one matrix product tries all τ on all pixels.

    >>> seconds = np.arange(20) * 15.0
    >>> curve = 30 + 2 * (1 - np.exp(-seconds / 90))
    >>> np.allclose(fit_curves(seconds, curve[:, None]), [[2], [90]], rtol=0.01)
    True
    """
    times, centred = np.asarray(seconds, float)[:, None], values - values.mean(axis=0, dtype=float)

    def shapes(taus: Doubles) -> Doubles:
        curves = -np.exp(-times / taus)
        return np.asarray(curves - curves.mean(axis=0))

    tried = shapes(_TAUS)
    explained = (tried.T @ centred) ** 2 / (np.square(tried).sum(axis=0)[:, None] + 1e-12)
    best = explained.argmax(axis=0).clip(1, len(_TAUS) - 2)
    before, at, after = (explained[best + n, np.arange(len(best))] for n in (-1, 0, 1))
    step = ((after - before) / np.maximum(2 * (2 * at - before - after), 1e-12)).clip(-1, 1)
    taus = _TAUS[best] * (_TAUS[1] / _TAUS[0]) ** step
    rest = (np.square(centred).sum(axis=0) - at).clip(0) / max(1, len(times) - 3)
    is_clear = (at > _CLEAR**2 * rest) & (at > len(times) * _SMALLEST**2 / 16)
    taus = np.where(is_clear & ((shapes(taus) * centred).sum(axis=0) > 0), taus, LONGEST)
    own = shapes(taus)
    return (own * centred).sum(axis=0) / (np.square(own).sum(axis=0) + 1e-12), taus


def _sampled(frame: Floats, warp: Doubles, circle: Circle, side: Side) -> Floats:
    """The circle's content in a frame, with the breastbone to the left."""
    size = 2 * GRID  # sampled finely and then averaged, so that no noise is aliased
    step, sign = 2 * circle.radius / size, 1 if side is Side.LEFT else -1
    start = -step * (size - 1) / 2
    to_reference = [
        [sign * step, 0, circle.x + sign * start],
        [0, step, circle.y + start],
        [0, 0, 1],
    ]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(
        frame, warp @ np.array(to_reference), (size, size), flags=flags, borderValue=(np.nan,)
    )
    return cast(Floats, cv2.resize(fine, (GRID, GRID), interpolation=cv2.INTER_AREA))


def _smoothed(stack: Floats, mask: Mask) -> Floats:
    """Blur each frame by 0.06 radii, over the skin alone."""
    weight = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5) + np.float32(1e-9)
    return np.array([cv2.GaussianBlur(each, (0, 0), 1.5) / weight for each in stack])
