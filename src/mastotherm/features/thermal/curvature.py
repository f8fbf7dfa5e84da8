"""How the temperature curves: down across a vessel, and up all round a nipple."""

from typing import NamedTuple

import cv2
import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.sketch import RADIUS


class Curvature(NamedTuple):
    """The Hessian's eigenvalues in °C per radius², and the direction of the lower in radians."""

    lower: Floats
    upper: Floats
    direction: Floats


def curvature(smooth: Floats) -> Curvature:
    xx, xy, yy = (
        cv2.Sobel(smooth, -1, dx, 2 - dx, scale=RADIUS**2 / 4, borderType=cv2.BORDER_REPLICATE)
        for dx in (2, 1, 0)
    )
    mean, half_gap = (xx + yy) / 2, (yy - xx) / 2
    spread = np.sqrt(half_gap**2 + xy**2)
    direction = np.asarray(np.arctan2(-xy, half_gap) / 2, np.float32)
    return Curvature(mean - spread, mean + spread, direction)
