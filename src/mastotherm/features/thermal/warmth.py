"""How warm a breast is: as a whole, in each quadrant and at its hot spots."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from mastotherm.core.ranks import percentiles
from mastotherm.core.types import Floats
from mastotherm.features import small_patch
from mastotherm.features.small_patch import CIRCLE_AREA, SmallPatch, resized

_UPPER, _OUTER = small_patch.DOWN < 0, small_patch.OUTWARDS > 0
QUADRANTS = (_UPPER & _OUTER, _UPPER & ~_OUTER, ~_UPPER & _OUTER, ~_UPPER & ~_OUTER)

HOT = 0.5  # °C above the surroundings
_MIN_AREA = 0.005 * CIRCLE_AREA

# The surroundings vary slowly, so they are found on a coarse grid.
_COARSE = 25
_REACH = 9  # its pixels: 0.7 radii, wider than any spot
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _REACH + 1,) * 2)


class Warmth(NamedTuple):
    """The median, then the interquartile range and the 95th and 5th percentiles less the median."""

    median_c: float
    spread_c: float
    warmest_c: float
    coolest_c: float


class Quadrants(NamedTuple):
    """Each quadrant's mean, in °C above the breast's median."""

    upper_outer_c: float
    upper_inner_c: float
    lower_outer_c: float
    lower_inner_c: float


def measure_warmth(patch: SmallPatch) -> Warmth:
    """Measure the level and the spread of the breast's temperatures."""
    coolest, lower, upper, warmest = percentiles(patch.smoothed[patch.core], 5, 25, 75, 95)
    return Warmth(patch.median, upper - lower, warmest, coolest)


def measure_quadrants(patch: SmallPatch) -> Quadrants:
    """Measure each quadrant. One without skin gets 0."""
    skins = (patch.values[patch.core & quadrant] for quadrant in QUADRANTS)
    return Quadrants(*(float(skin.mean()) if skin.size else 0 for skin in skins))


class Spots(NamedTuple):
    """The biomarkers of hot spots: skin that is warmer than all around it."""

    number: float
    area_share: float
    peak_rise_c: float
    peak_size_share: float
    mean_rise_c: float


def rise_map(patch: SmallPatch) -> Floats:
    """Return each pixel's °C above its surroundings: a top-hat, from no lower than the median.

    The fold and the armpit grow warmer right up to the circle's edge. They continue beyond it in
    the padding, so they count as surroundings.
    """
    coarse = resized(patch.smoothed, _COARSE)
    padded = cv2.copyMakeBorder(coarse, *(_REACH,) * 4, cv2.BORDER_REPLICATE)
    opened = cv2.morphologyEx(padded, cv2.MORPH_OPEN, _DISC)[_REACH:-_REACH, _REACH:-_REACH]
    surroundings = np.maximum(resized(cast(Floats, opened), small_patch.SIZE), 0)
    return np.asarray(np.maximum(patch.smoothed - surroundings, 0) * patch.core)


def measure_spots(rise: Floats) -> Spots:
    """Count and measure the hot spots in a `rise_map`."""
    _, _, stats, _ = cv2.connectedComponentsWithStats((rise > HOT).view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    areas = areas[areas >= _MIN_AREA]
    peak = float(rise.max())
    _, halves = cv2.connectedComponents((rise > peak / 2).view(np.uint8))
    size = np.count_nonzero(halves == halves.flat[rise.argmax()]) if peak > HOT else 0
    return Spots(
        number=len(areas),
        area_share=int(areas.sum()) / CIRCLE_AREA,
        peak_rise_c=peak,
        peak_size_share=size / CIRCLE_AREA,
        mean_rise_c=float(rise.sum()) / CIRCLE_AREA,
    )
