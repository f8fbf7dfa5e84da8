"""Vessels: narrow warm ridges."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mastotherm.core.types import Floats, Mask
from mastotherm.features.sketch import RADIUS, SIZE, Sketch
from mastotherm.features.thermal import skeleton
from mastotherm.features.thermal.curvature import curvature

# In radii.
_SCALE = 0.04
_SLOPE, _FLANK = 0.06, 0.12  # from a vessel's middle to its side, and to the skin beside it
_SHORTEST = 0.15

_LEAST_CONTRAST = 0.13  # °C over the mean of both flanks
_LEAST_CREST = 0.35  # the share of that over the warmer flank; the rim of a cold patch has little

_ROWS, _COLUMNS = np.indices((SIZE, SIZE), np.float32)
_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))

# How much of its contrast a smoothed Gaussian profile of each width has lost at its slope.
_SIGMAS = np.linspace(0.2, 0, 41)
_DROPS = 1 - np.exp(-np.square([[_SLOPE], [_FLANK]]) / (2 * (_SIGMAS**2 + _SCALE**2)))
_STEEPNESS = _DROPS[0] / _DROPS[1]
_WIDTH_AT_HALF_HEIGHT = math.sqrt(8 * math.log(2))


class Vessels(NamedTuple):
    length_radii: float = 0
    density_per_radius: float = 0
    forks: float = 0
    calibre_radii: float = 0
    contrast_c: float = 0


class Tracing(NamedTuple):
    lines: Mask
    over_slopes: Floats  # °C
    over_flanks: Floats


def trace_vessels(sketch: Sketch, within: Mask) -> Tracing:
    smooth = sketch.smoothed(_SCALE)
    bend = curvature(smooth)
    across = np.array([np.cos(bend.direction), np.sin(bend.direction)])
    slopes, flanks = (_either_side(smooth, across * reach) for reach in (_SLOPE, _FLANK))
    contrast, crest = smooth - flanks.mean(axis=0), smooth - flanks.max(axis=0)
    crests = (contrast > _LEAST_CONTRAST) & (crest > _LEAST_CREST * contrast) & within
    # A ridge curves across and hardly along. Where it forks it does both, so gaps are bridged.
    crests &= bend.lower < 1.5 * bend.upper
    bands = cv2.morphologyEx(crests.view(np.uint8), cv2.MORPH_CLOSE, _BRIDGE)
    # Smoothing draws a ridge out beyond its ends, and frays them.
    lines = skeleton.trim(skeleton.thin(bands.view(np.bool_)), round(_SCALE * RADIUS))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(lines.view(np.uint8))
    spans = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    lines &= (spans >= _SHORTEST * RADIUS).take(labels.astype(np.intp))
    return Tracing(lines, smooth - slopes.mean(axis=0), contrast)


def measure_vessels(sketch: Sketch, within: Mask) -> Vessels:
    lines, over_slopes, over_flanks = trace_vessels(sketch, within)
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
    """The values a step ahead of each pixel and a step behind. ``step`` is (x, y) in radii."""
    return np.array(
        [
            cv2.remap(values, _COLUMNS + x, _ROWS + y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            for x, y in (step * RADIUS, step * -RADIUS)
        ]
    )
