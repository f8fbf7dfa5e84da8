"""How much warmer a breast is than the other, site by site."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.sketch import CIRCLE_AREA, percentiles
from mastotherm.features.thermal.alignment import Overlay, moved

_WARMER = 1.0  # °C
_NEARBY = np.ones((9, 9), np.uint8)  # 0.08 radii each way
_FLAT = 1e-6  # °C²


class Difference(NamedTuple):
    mean_c: float = 0
    spread_c: float = 0
    upper_c: float = 0
    peak_c: float = 0
    focal_peak_c: float = 0
    unmatched_peak_c: float = 0
    warmer_share: float = 0
    correlation: float = 0
    at_spot_c: float = 0
    one_sided_spot_c: float = 0


def measure_difference(overlay: Overlay, rise: Floats) -> Difference:
    """``rise`` is the breast's map of hot spots. All is 0 if the breasts share no skin."""
    if not overlay.core.any():
        return Difference()
    own, other = overlay.own[overlay.core], overlay.other[overlay.core]
    difference = own - other
    median, upper, peak = percentiles(difference, 50, 95, 100)
    rise = moved(rise, overlay.move)[overlay.core]
    return Difference(
        mean_c=float(difference.mean()),
        spread_c=float(difference.std()),
        upper_c=upper,
        peak_c=peak,
        focal_peak_c=peak - median,
        unmatched_peak_c=float(np.max(own - cv2.dilate(overlay.other, _NEARBY)[overlay.core])),
        warmer_share=np.count_nonzero(difference > _WARMER) / CIRCLE_AREA,
        correlation=_correlation(own, other),
        at_spot_c=float(difference[rise.argmax()]) if rise.any() else 0,
        one_sided_spot_c=float(np.minimum(rise, difference).max()),
    )


def _correlation(own: Floats, other: Floats) -> float:
    covariance = float(np.mean((own - own.mean()) * (other - other.mean())))
    return covariance / math.sqrt((own.var() + _FLAT) * (other.var() + _FLAT))
