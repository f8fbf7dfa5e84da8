"""Turning one picture into a sequence: cooled skin that rewarms, while she sways and breathes."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from mastotherm.core.sequences import USUAL_INTERVAL
from mastotherm.core.types import Circles, Doubles, Floats, Side, Thermogram
from mastotherm.regions.skin import skin_threshold

#: The fan cools by about this much, in °C. The skin's surface then recovers within seconds, and
#: the tissue below in minutes. These fit the mean curves of DMR-IR.
COOLING = 1.0
_SHARES, _TIME_CONSTANTS = (0.3, 0.7), (17, 210)


def rewarming_frames(
    picture: Thermogram,
    circles: Circles,
    rng: Generator,
    *,
    frames: int = 20,
    lesion: Side | None = None,
    speed_up: float = 2,
    sway: float = 0.03,
    breathing: float = 0.004,
    noise: float = 0.04,
) -> Iterator[Thermogram]:
    """Yield frames of a picture in °C, 15 s apart.

    At a ``lesion`` the skin is as cold at first and as warm in the end, but it rewarms up to
    ``speed_up`` times as fast. ``sway`` is a standard deviation, in radii.
    """
    rest, breast = picture.values, circles[Side.LEFT]
    skin = (rest > skin_threshold(rest, picture.unit)).astype(np.float32)
    cooling = COOLING * rng.lognormal(0, 0.3) * np.exp(0.12 * _field(rng, rest.shape))
    cooling *= cv2.GaussianBlur(skin, (0, 0), 1)
    pace = rng.lognormal(0, 0.25) * np.exp(0.1 * _field(rng, rest.shape))
    offset, width = (
        cmath.rect(rng.uniform(0, 0.45), rng.uniform(0, math.tau)),
        rng.uniform(0.2, 0.35),
    )
    if lesion:
        own, (rows, columns) = circles[lesion], np.indices(rest.shape)
        away = abs((columns - own.x + 1j * (rows - own.y)) / own.radius - offset)
        pace = pace * speed_up ** np.exp(-((away / width) ** 2) / 2)
    for number in range(frames):
        decays = (np.exp(-number * USUAL_INTERVAL * pace / tau) for tau in _TIME_CONSTANTS)
        values = rest - cooling * sum(s * d for s, d in zip(_SHARES, decays, strict=True))
        shift, turn = rng.normal(0, sway * breast.radius, 2), rng.normal(0, 15 * sway)
        moved = posed(
            values.astype(np.float32), pose(rest.shape, shift, turn, rng.normal(0, breathing))
        )
        yield replace(picture, values=moved + noise * rng.standard_normal(rest.shape, np.float32))


def pose(shape: tuple[int, ...], shift: Doubles, turn: float, breath: float = 0) -> Doubles:
    """Return the 2 × 3 map of a shift in pixels, a turn in degrees and a swelling of the chest."""
    warp = cv2.getRotationMatrix2D(((shape[1] - 1) / 2, (shape[0] - 1) / 2), turn, 1 + breath)
    return np.asarray(warp + np.c_[np.zeros((2, 2)), shift], float)


def posed(values: Floats, warp: Doubles) -> Floats:
    """Move a picture by a `pose`."""
    size, flags = values.shape[::-1], cv2.INTER_CUBIC
    moved = cv2.warpAffine(values, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.float32)


def _field(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Smooth noise, in patches of about half a breast."""
    coarse = rng.standard_normal((9, 12), np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
