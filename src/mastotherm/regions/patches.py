"""A breast and nothing else: the skin inside a circle, at one size and in one orientation."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator

from mastotherm.core.errors import RegionError
from mastotherm.core.types import MIN_RADIUS, Circle, Circles, Floats, Mask, Side, Thermogram, Unit
from mastotherm.io.images.common import nearest_fill
from mastotherm.regions.rewarming import Rewarming
from mastotherm.regions.skin import hundredths, skin_threshold

RADIUS = 100  # patch pixels
RIM = 8  # patch pixels; the lens and the body's curve mix the room into this much skin
MIN_SKIN = 0.15  # of the circle
_HOLE = 1.4  # radii; a tumour at the rim of a breast warms the skin beyond its circle

_FROM_CENTRE = np.arange(2 * RADIUS) - (RADIUS - 0.5)
# A little inside the circle, because resampling draws on the pixels around.
_DISC = np.hypot(_FROM_CENTRE, _FROM_CENTRE[:, None]) <= RADIUS - 3
_RIM_SHAPE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM + 1, 2 * RIM + 1))

# Augmentation: what another picture of the same patient might have shown.
JITTER = 0.05  # standard deviation of a circle's centre and radius, in radii
TURN = 4.0  # standard deviation, in degrees
OFFSET = 0.75  # standard deviation, in °C
MAX_NOISE = 0.05  # °C

_PER_DEGREE = {Unit.CELSIUS: 1, Unit.GREY: 10}


@dataclass(frozen=True, eq=False)
class Patch:
    """200 × 200 temperatures, the breastbone to the left; outside ``mask``, the nearest skin."""

    values: Floats
    mask: Mask
    unit: Unit = Unit.CELSIUS
    #: How this skin rewarms, if the image stands for a sequence and a feature set asks for that.
    rewarming: Rewarming | None = None


Patches = Mapping[Side, Patch]


def cut_patches(thermogram: Thermogram, circles: Circles, *, turn: float = 0) -> Patches:
    """Cut the skin inside each circle to a patch of 200 × 200 pixels.

    Args:
        thermogram: The image.
        circles: A circle for each breast, in the image's pixels.
        turn: By how many degrees to rotate each circle's content.

    Returns:
        A patch for each side, the left breast first. The right one is mirrored to match it.
    """
    threshold = skin_threshold(thermogram.values, thermogram.unit)
    sides = [side for side in Side if side in circles]
    return {side: _cut(thermogram, circles[side], side, threshold, turn) for side in sides}


def _cut(
    thermogram: Thermogram, circle: Circle, side: Side, threshold: float, turn: float
) -> Patch:
    if circle.radius < MIN_RADIUS:
        raise RegionError(
            f"the {side} breast's circle has a radius of {circle.radius:g} pixels, "
            f"and texture needs {MIN_RADIUS}."
        )
    values = thermogram.values
    if side is Side.RIGHT:
        values, circle, turn = values[:, ::-1], circle.mirrored(values.shape[1]), -turn
    patch = _resample(*_skin_around(values, circle, threshold), turn)
    mask = cv2.erode((~np.isnan(patch)).view(np.uint8), _RIM_SHAPE).view(np.bool_) & _DISC
    if np.count_nonzero(mask) < MIN_SKIN * math.pi * RADIUS**2:
        raise RegionError(f"under {MIN_SKIN:.0%} of the {side} breast's circle is skin.")
    # The skin continues outwards, so that filters meet no edge.
    return Patch(nearest_fill(patch, mask), mask, thermogram.unit)


def _skin_around(values: Floats, circle: Circle, threshold: float) -> tuple[Floats, Circle]:
    """Return a box around the circle with NaN for the room, and the circle within that box."""
    x, y = round(circle.x, 6), circle.y  # so that mirroring twice gives the same x
    reach = 1.05 * circle.radius + 2
    top = min(max(0, math.floor(y - reach)), values.shape[0] - 1)
    left = min(max(0, math.floor(x - reach)), values.shape[1] - 1)
    bottom, right = max(top, math.ceil(y + reach)), max(left, math.ceil(x + reach))
    box = hundredths(values[top : bottom + 1, left : right + 1])
    # The room reaches the edge of the box. Cold skin that does not, such as a nipple, is skin.
    cold = cv2.copyMakeBorder(
        (box <= threshold).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(1,)
    )
    cv2.floodFill(cold, None, (0, 0), (2,), flags=8)
    box[cold[1:-1, 1:-1] == 2] = np.nan
    return box, Circle(x - left, y - top, circle.radius)


def _resample(box: Floats, circle: Circle, turn: float) -> Floats:
    """Resample to a patch. NaN spreads to every pixel that it touches, so only skin is mixed."""
    scale = circle.radius / RADIUS
    if scale > 1:  # a patch pixel covers several of the image's, so average them
        sigma = math.sqrt(scale**2 - 1) / 3
        size = 2 * math.ceil(2 * sigma) + 1
        box = cast(Floats, cv2.GaussianBlur(box, (size, size), sigma))
    to_box = cv2.getRotationMatrix2D((0, 0), turn, scale)
    to_box[:, 2] = to_box[:, :2].sum(axis=1) * _FROM_CENTRE[0] + (circle.x, circle.y)
    # Bilinear would blur more between the image's pixels than on them, and leave a moiré.
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(box, to_box, _DISC.shape, flags=flags, borderValue=(math.nan,))
    return cast(Floats, patch)


def background_patches(thermogram: Thermogram, circles: Circles) -> Patches:
    """Take the breasts out, and put each one's half of the picture in its place."""
    rows, columns = thermogram.values.shape
    holes = np.zeros((rows, columns), np.uint8)
    for circle in circles.values():
        centre = round(circle.x), round(circle.y)
        cv2.circle(holes, centre, math.ceil(_HOLE * circle.radius), (1,), cv2.FILLED)
    if holes.mean() > 1 - MIN_SKIN:
        raise RegionError("the breasts fill the picture.")
    values = hundredths(thermogram.values)
    values[holes > 0] = np.median(values[::4, ::4][holes[::4, ::4] == 0])
    start = columns // 2 if len(circles) > 1 else 0
    halves = {Side.LEFT: values[:, start:], Side.RIGHT: values[:, ::-1][:, start:]}
    # By picking pixels, since averaging them would hide the camera's noise.
    shrink = partial(cv2.resize, dsize=_DISC.shape, interpolation=cv2.INTER_NEAREST_EXACT)
    return {
        side: Patch(nearest_fill(cast(Floats, shrink(halves[side])), _DISC), _DISC, thermogram.unit)
        for side in Side
        if side in circles
    }


def perturbed_patches(thermogram: Thermogram, circles: Circles, rng: Generator) -> Patches:
    """Cut patches with jitter, a small rotation, an offset and noise; half the time mirrored."""
    noise = rng.standard_normal(thermogram.values.shape, np.float32) * rng.uniform(0, MAX_NOISE)
    change = (noise + rng.normal(0, OFFSET)) * _PER_DEGREE[thermogram.unit]
    patches = cut_patches(
        replace(thermogram, values=thermogram.values + change),
        {side: _jittered(circles[side], rng) for side in sorted(circles)},
        turn=rng.normal(0, TURN),
    )
    # Patches have one orientation, so a mirror only swaps them.
    order = list(patches.values())[:: rng.choice((1, -1))]
    return dict(zip(patches, order, strict=True))


def _jittered(circle: Circle, rng: Generator) -> Circle:
    across, down, outwards = rng.normal(0, JITTER * circle.radius, 3).tolist()
    return Circle(circle.x + across, circle.y + down, circle.radius + outwards)
