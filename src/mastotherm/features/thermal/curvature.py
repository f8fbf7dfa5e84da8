"""What the temperature's curvature shows: vessels as warm ridges, and the nipple as a cool pit."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mastotherm.core.types import Floats, Mask
from mastotherm.features.small_patch import DOWN, OUTWARDS, RADIUS, SIZE, SmallPatch, blur
from mastotherm.features.thermal import skeleton

# In radii.
_SCALE = 0.04
_SLOPE, _FLANK = 0.06, 0.12  # from a vessel's middle to its side, and to the skin beside it
_SHORTEST = 0.15
NIPPLE = 0.06
_AREOLA_BEGINS, AREOLA_ENDS = 0.1, 0.22

_MIN_CONTRAST = 0.13  # °C over the mean of both flanks
_MIN_CREST = 0.35  # the share of that over the warmer flank; the rim of a cold patch has little

_ROWS, _COLUMNS = np.indices((SIZE, SIZE), np.float32)
_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))

# How much of its contrast a smoothed Gaussian profile of each width has lost at its slope.
_SIGMAS = np.linspace(0.2, 0, 41)
_DROPS = 1 - np.exp(-np.square([[_SLOPE], [_FLANK]]) / (2 * (_SIGMAS**2 + _SCALE**2)))
_STEEPNESS = _DROPS[0] / _DROPS[1]
_WIDTH_AT_HALF_HEIGHT = math.sqrt(8 * math.log(2))

_USUAL_PLACE = np.exp(-(((OUTWARDS - 0.48) / 0.25) ** 2 + ((DOWN - 0.2) / 0.45) ** 2) / 2)
_HOLE_SLOPE = 0.3  # °C a pixel


class Vessels(NamedTuple):
    """The biomarkers of the vessels. All are 0 if none is found."""

    length_radii: float = 0
    density_per_radius: float = 0
    forks: float = 0
    calibre_radii: float = 0
    contrast_c: float = 0


def _trace_vessels(patch: SmallPatch, within: Mask) -> tuple[Mask, Floats, Floats]:
    """Return the centre lines, and each pixel's °C above its slopes and above its flanks."""
    smooth = blur(patch.values, _SCALE)
    lower, upper, direction = _curvature(smooth)
    across = np.array([np.cos(direction), np.sin(direction)])
    slopes, flanks = (_either_side(smooth, across * reach) for reach in (_SLOPE, _FLANK))
    contrast, crest = smooth - flanks.mean(axis=0), smooth - flanks.max(axis=0)
    crests = (contrast > _MIN_CONTRAST) & (crest > _MIN_CREST * contrast) & within
    # A ridge curves across and hardly along. Where it forks it does both, so gaps are bridged.
    crests &= lower < 1.5 * upper
    bands = cv2.morphologyEx(crests.view(np.uint8), cv2.MORPH_CLOSE, _BRIDGE)
    # Smoothing lengthens a ridge beyond its ends, and adds spurs there.
    lines = skeleton.trim(skeleton.thin(bands.view(np.bool_)), round(_SCALE * RADIUS))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(lines.view(np.uint8))
    spans = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    lines &= (spans >= _SHORTEST * RADIUS).take(labels.astype(np.intp))
    return lines, smooth - slopes.mean(axis=0), contrast


def measure_vessels(patch: SmallPatch, within: Mask) -> Vessels:
    """Trace and measure the vessels that lie in the mask ``within``."""
    lines, over_slopes, over_flanks = _trace_vessels(patch, within)
    contrast = float(over_flanks[lines].mean()) if lines.any() else 0
    if contrast <= 0:
        return Vessels()
    length = skeleton.length(lines) / RADIUS
    sigma = float(np.interp(over_slopes[lines].mean() / contrast, _STEEPNESS, _SIGMAS))
    return Vessels(
        length_radii=length,
        density_per_radius=length * RADIUS**2 / int(np.count_nonzero(within)),
        forks=skeleton.forks(lines, shortest=round(_SLOPE * RADIUS)),
        calibre_radii=_WIDTH_AT_HALF_HEIGHT * sigma,
        contrast_c=contrast,
    )


def _either_side(values: Floats, step: Floats) -> Floats:
    """Return the values a step ahead of each pixel and behind it. ``step`` is (x, y) in radii."""
    sides = [
        cv2.remap(values, _COLUMNS + x, _ROWS + y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for x, y in (step * RADIUS, step * -RADIUS)
    ]
    return np.array(sides)


class Areola(NamedTuple):
    """The areola's °C above the breast's median, and the nipple's above the areola."""

    rise_c: float
    nipple_rise_c: float


def find_nipple(patch: SmallPatch, *, frontal: bool) -> tuple[float, float]:
    """Return the nipple's likeliest place, even if none shows, in radii outwards and down."""
    # A hole in the mask may be a very cold nipple. Restore the pit.
    hull = cv2.convexHull(cv2.findNonZero(patch.mask.view(np.uint8)))
    whole = cv2.fillConvexPoly(np.zeros(patch.mask.shape, np.uint8), hull, (1,))
    depth = cv2.distanceTransform(whole * ~patch.mask, cv2.DIST_L2, 3)
    values = np.asarray(patch.values - _HOLE_SLOPE * depth, np.float32)
    lower, _, _ = _curvature(blur(values, _SCALE))
    pit = np.maximum(lower, 0) + 1e-3
    best = np.argmax(pit * whole * (_USUAL_PLACE if frontal else 1))
    return float(OUTWARDS.flat[best]), float(DOWN.flat[best])


def measure_areola(patch: SmallPatch, from_nipple: Floats) -> Areola:
    """Measure the areola and the nipple, given each pixel's distance from the nipple in radii."""
    ring = (from_nipple > _AREOLA_BEGINS) & (from_nipple < AREOLA_ENDS)
    areola = float(patch.values[ring].mean())
    return Areola(areola, float(patch.values[from_nipple < NIPPLE].mean()) - areola)


def _curvature(smooth: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the Hessian's lower and upper eigenvalue (°C per radius²), and the lower's angle."""
    xx, xy, yy = (
        cv2.Sobel(smooth, -1, dx, 2 - dx, scale=RADIUS**2 / 4, borderType=cv2.BORDER_REPLICATE)
        for dx in (2, 1, 0)
    )
    mean, half_gap = (xx + yy) / 2, (yy - xx) / 2
    spread = np.sqrt(half_gap**2 + xy**2)
    return mean - spread, mean + spread, np.asarray(np.arctan2(-xy, half_gap) / 2, np.float32)
