"""Whether a frontal view lacks a breast, judged by comparing the two lower contours.

Disease changes a breast's warmth, but seldom removes the fold beneath it. So only fine structure
is compared, and its contrast is capped: a hot spot counts for no more than a vein.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from mastotherm.core.types import Circle, Floats

#: Of a logistic model on `Contours`. ``python -m benchmarks.locator`` fits and prints them.
WEIGHTS, BIAS = (-18.3, -6.19, 4.11, 0.11), 4.33

# Each breast is drawn on a square, with the breastbone to the left. Lengths are in its pixels.
_RADIUS, _CENTRE = 20, 36
_SIZE = 2 * _CENTRE + 1
_BREAST = np.s_[16:57, 16:57]
# From the centre to 1.4 radii below it. The flank is left out: it looks alike with or without.
_LOWER = np.s_[36:64, 12:52]
_LOWER_WITH_SLACK = np.s_[31:69, 7:57]  # a circle may be a quarter of a radius off
# Rays from the centre, which fan out over the lower arc.
_ANGLES, _STEPS = np.radians(np.linspace(30, 170, 29))[:, None], np.arange(7, 32)
_RAYS = [(_CENTRE + _STEPS * along(_ANGLES)).astype(np.float32) for along in (np.cos, np.sin)]
_TINY = np.float32(1e-6)


class Contours(NamedTuple):
    """How the lower parts of two breasts compare. No unit, offset or mirroring matters."""

    #: The correlation between one side's fine detail and the other's, mirrored.
    detail_match: float
    #: The same for the directions of warm lines, of which the fold is the longest.
    line_match: float
    #: How much clearer one side's lower edge is than the other's, from 0 to 1.
    edge_gap: float
    #: The log odds that the detector's networks give.
    network_odds: float

    @property
    def absence(self) -> float:
        """The probability that a breast is absent or covered."""
        return (1 + math.tanh((float(np.dot(WEIGHTS, self)) + BIAS) / 2)) / 2


def compare_contours(
    values: Floats, threshold: float, breasts: Sequence[Circle], network_odds: float = 0
) -> Contours:
    """Compare the left and the right breast of a frontal view. Skin lies above the threshold."""
    left, right = breasts
    scale = (left.radius + right.radius) / 2 / _RADIUS
    # From here on, the last axis of every array holds the two sides.
    pair = np.dstack([_square(values, left, scale, 1), _square(values, right, scale, -1)])
    # The outline against the room or a marker would drown all else.
    inside = cv2.erode((pair > threshold).astype(np.float32), np.ones((5, 5), np.uint8))
    skin, smooth = _blur(cast(Floats, inside), 1), _blur(pair - pair.mean(), 1)
    detail = smooth - _blur(smooth, 2.5)
    usual = np.median(abs(detail[_BREAST])) + _TINY
    smooth /= usual
    return Contours(
        detail_match=_match(np.tanh(detail / (2 * usual)) * skin),
        line_match=_match(*_warm_lines(smooth, skin)),
        edge_gap=float(np.ptp(_lower_edges(smooth, skin))),
        network_odds=network_odds,
    )


def _square(values: Floats, circle: Circle, scale: float, outwards: int) -> Floats:
    """Cut out a breast and its surroundings. Each pixel is the mean of four, against noise."""
    step, middle = scale / 2, _SIZE - 0.5
    across = [outwards * step, 0, circle.x - outwards * step * middle]
    down = [0, step, circle.y - step * middle]
    double = cv2.warpAffine(
        values,
        np.array([across, down]),
        (2 * _SIZE, 2 * _SIZE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cast(Floats, cv2.resize(double, (_SIZE, _SIZE), interpolation=cv2.INTER_AREA))


def _blur(maps: Floats, sigma: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(maps, (0, 0), sigma))


def _warm_lines(smooth: Floats, skin: Floats) -> list[Floats]:
    """Return the cosine and sine of twice each warm line's angle, scaled by how clear it is."""
    smoother = _blur(smooth, 1)
    xx, yy, xy = (
        cast(Floats, cv2.Sobel(smoother, -1, dx, dy, scale=0.25))
        for dx, dy in ((2, 0), (0, 2), (1, 1))
    )
    cosine, sine = xx - yy, 2 * xy
    # A line curves one way only. A round spot curves alike in all directions, and drops out.
    one_way = np.sqrt(cosine**2 + sine**2) + _TINY
    weight = skin * np.tanh(np.clip(-(xx + yy), 0, one_way)) / one_way
    return [_blur(weight * each, 1.5) for each in (cosine, sine)]


def _match(*maps: Floats) -> float:
    """Return the best correlation of each side's lower part with the other side, averaged."""
    sides = [np.dstack([each[..., side] for each in maps]) for side in (0, 1)]
    best = (
        cv2.matchTemplate(other[_LOWER_WITH_SLACK], own[_LOWER], cv2.TM_CCORR_NORMED).max()
        for own, other in (sides, sides[::-1])
    )
    return float(sum(best)) / 2


def _lower_edges(smooth: Floats, skin: Floats) -> Floats:
    """Return each side's mean outward warming, along the unbroken arc that has most of it."""
    rays, on_skin = (
        cast(Floats, cv2.remap(each, _RAYS[0], _RAYS[1], cv2.INTER_LINEAR))
        for each in (smooth, skin)
    )
    rises = np.tanh(np.maximum(rays[:, 2:] - rays[:, :-2], 0) / 8) * on_skin[:, 1:-1]
    best, one_step = np.zeros_like(rises[0]), np.ones((3, 1), np.uint8)
    for rise in rises:
        best = cv2.dilate(best, one_step) + rise
    return cast(Floats, best.max(axis=0) / len(rises))
