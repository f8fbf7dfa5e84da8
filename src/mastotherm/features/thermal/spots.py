"""Hot spots: skin that is warmer than all around it."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.sketch import CIRCLE_AREA, SIZE, Sketch, resized

HOT = 0.5  # °C above the surroundings
_LEAST_AREA = 0.005 * CIRCLE_AREA

# The surroundings vary slowly, so they are found on a coarse grid.
_COARSE = 25
_REACH = 9  # its pixels: 0.7 radii, wider than any spot
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _REACH + 1,) * 2)


class Spots(NamedTuple):
    number: float
    area_share: float
    peak_rise_c: float
    peak_size_share: float
    mean_rise_c: float


def rise_map(sketch: Sketch) -> Floats:
    """°C above the surroundings: a top-hat, from no lower than the breast's median.

    The fold and the armpit grow warmer right up to the circle's edge. They continue beyond it in
    the padding, so they count as surroundings.
    """
    coarse = cv2.copyMakeBorder(
        resized(sketch.broad, _COARSE), *(_REACH,) * 4, cv2.BORDER_REPLICATE
    )
    opened = cv2.morphologyEx(coarse, cv2.MORPH_OPEN, _DISC)[_REACH:-_REACH, _REACH:-_REACH]
    surroundings = np.maximum(resized(cast(Floats, opened), SIZE), 0)
    return np.asarray(np.maximum(sketch.broad - surroundings, 0) * sketch.core)


def measure_spots(rise: Floats) -> Spots:
    _, _, stats, _ = cv2.connectedComponentsWithStats((rise > HOT).view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    areas = areas[areas >= _LEAST_AREA]
    peak = float(rise.max())
    _, halves = cv2.connectedComponents((rise > peak / 2).view(np.uint8))
    size = np.count_nonzero(halves == halves.flat[rise.argmax()]) if peak > HOT else 0
    return Spots(
        number=len(areas),
        area_share=areas.sum() / CIRCLE_AREA,
        peak_rise_c=peak,
        peak_size_share=size / CIRCLE_AREA,
        mean_rise_c=float(rise.sum()) / CIRCLE_AREA,
    )
