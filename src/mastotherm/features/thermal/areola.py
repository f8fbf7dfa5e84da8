"""The nipple, a small cool pit, and the areola around it."""

from typing import NamedTuple

import cv2
import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.sketch import DOWN, OUTWARDS, Sketch, blur
from mastotherm.features.thermal.curvature import curvature

# In radii.
_SCALE = 0.04
_NIPPLE = 0.06
_AREOLA_BEGINS, AREOLA_ENDS = 0.1, 0.22

_USUAL_PLACE = np.exp(-(((OUTWARDS - 0.48) / 0.25) ** 2 + ((DOWN - 0.2) / 0.45) ** 2) / 2)
_HOLE_SLOPE = 0.3  # °C a pixel


class Areola(NamedTuple):
    rise_c: float
    nipple_rise_c: float


def find_nipple(sketch: Sketch, *, frontal: bool) -> tuple[float, float]:
    """Radii outwards and down from the centre. The likeliest place, even if no nipple shows."""
    # A very cold nipple passes for the room, and leaves a hole in the mask. Dig the pit again.
    hull = cv2.convexHull(cv2.findNonZero(sketch.mask.view(np.uint8)))
    whole = cv2.fillConvexPoly(np.zeros(sketch.mask.shape, np.uint8), hull, (1,))
    depth = cv2.distanceTransform(whole * ~sketch.mask, cv2.DIST_L2, 3)
    values = np.asarray(sketch.values - _HOLE_SLOPE * depth, np.float32)
    pit = np.maximum(curvature(blur(values, _SCALE)).lower, 0) + 1e-3
    best = np.argmax(pit * whole * (_USUAL_PLACE if frontal else 1))
    return float(OUTWARDS.flat[best]), float(DOWN.flat[best])


def nipple_distances(sketch: Sketch, *, frontal: bool) -> Floats:
    outwards, down = find_nipple(sketch, frontal=frontal)
    return np.asarray(np.sqrt((OUTWARDS - outwards) ** 2 + (DOWN - down) ** 2))


def measure_areola(sketch: Sketch, from_nipple: Floats) -> Areola:
    ring = (from_nipple > _AREOLA_BEGINS) & (from_nipple < AREOLA_ENDS)
    areola = float(sketch.values[ring].mean())
    return Areola(areola, float(sketch.values[from_nipple < _NIPPLE].mean()) - areola)
