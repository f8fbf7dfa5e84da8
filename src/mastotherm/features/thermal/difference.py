"""How much warmer a breast is than the other, site by site, once the two are aligned."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, cast

import cv2
import numpy as np

from mastotherm.core.ranks import percentiles
from mastotherm.core.types import Doubles, Floats, Mask, Side
from mastotherm.features import small_patch
from mastotherm.features.small_patch import SmallPatch, resized, small_patches
from mastotherm.regions.patches import Patches

_COARSE = 25  # pixels across, while fitting
_STEPS = 4
_MAX_MOVE = 0.1  # radii that each breast may move, and the share by which it may grow
_MISMATCH = 0.4  # °C; far beyond this a difference is the patient's own, and hardly pulls
_DAMPING = 0.05  # (°C per radius)²; keeps featureless breasts where they are

_DOWN, _OUTWARDS = resized(small_patch.DOWN, _COARSE), resized(small_patch.OUTWARDS, _COARSE)

_WARMER = 1.0  # °C
_NEARBY = np.ones((9, 9), np.uint8)  # 0.08 radii each way
_EPSILON = 1e-6  # °C²


@dataclass(frozen=True, eq=False)
class Overlay:
    """One breast and the other, each moved half-way to meet."""

    move: Doubles  # of this breast: outwards, down, growth
    own: Floats  # °C above its own median
    other: Floats  # °C above the same
    mask: Mask  # the skin that both have
    core: Mask


def overlays(breasts: Mapping[Side, SmallPatch]) -> dict[Side, Overlay]:
    """Align the two breasts, to correct misplaced circles, and return each one's overlay."""
    left, right = breasts[Side.LEFT], breasts[Side.RIGHT]
    move, gap = _fit(left, right), np.float32(left.median - right.median)
    on_left, on_right = moved(left.smoothed, move), moved(right.smoothed, -move)
    mask = _moved_mask(left.mask, move) & _moved_mask(right.mask, -move)
    core = _moved_mask(left.core, move) & _moved_mask(right.core, -move)
    return {
        Side.LEFT: Overlay(move, on_left, on_right - gap, mask, core),
        Side.RIGHT: Overlay(-move, on_right, on_left + gap, mask, core),
    }


def difference_map(patches: Patches) -> tuple[Floats, Mask]:
    """Compute left − right, after aligning and smoothing the two breasts.

    Args:
        patches: Both breasts' patches, as `cut_patches` returns them.

    Returns:
        The difference in °C, and a mask of the skin that both breasts have. Both are a patch's
        size, with the breastbone to the left.
    """
    if len(patches) < len(Side):
        raise ValueError(f"a difference needs both breasts, not {[*map(str, patches)]}")
    left, right = overlays(small_patches(patches)).values()
    size = len(patches[Side.LEFT].values)
    # Equal but for rounding. Their mean changes exactly its sign when the breasts swap.
    difference = np.asarray((left.own - left.other) - (right.own - right.other)) / 2
    return resized(difference, size), resized(left.mask.astype(np.float32), size) > 0.5


def moved(values: Floats, move: Doubles) -> Floats:
    """Shift and scale a square array. ``move`` is (outwards, down, growth), in radii."""
    outwards, down, growth = move
    radius = len(values) / 2
    corner = -growth * (radius - 0.5)
    source = [[1 + growth, 0, corner + outwards * radius], [0, 1 + growth, corner + down * radius]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(
        values, np.array(source), values.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return cast(Floats, warped)


def _moved_mask(mask: Mask, move: Doubles) -> Mask:
    return moved(mask.astype(np.float32), move) > 0.5


def _fit(left: SmallPatch, right: SmallPatch) -> Doubles:
    """Find the move by robust Gauss–Newton steps. Swapping the breasts changes only its sign."""
    lefts, rights = resized(left.smoothed, _COARSE), resized(right.smoothed, _COARSE)
    skin = resized((left.mask & right.mask).astype(np.float32), _COARSE).ravel()
    fit = np.zeros(4)  # the move, and a difference in temperature
    damping = _DAMPING * (skin.sum() + 1) * np.diag([1, 1, 1, 1e-3])
    for _ in range(_STEPS):
        on_left, on_right = moved(lefts, fit[:3]), moved(rights, -fit[:3])
        across, down = (
            cv2.Sobel(on_left + on_right, -1, dx, 1 - dx, scale=_COARSE / 16) for dx in (1, 0)
        )
        growth = across * _OUTWARDS + down * _DOWN
        slopes = np.array([across, down, growth, np.ones_like(down)]).reshape(len(fit), -1)
        mismatch = (on_left - on_right).ravel() + fit[3]
        weighted = slopes * (skin / (1 + (mismatch / _MISMATCH) ** 2))
        fit -= np.linalg.solve(weighted @ slopes.T + damping, weighted @ mismatch + damping @ fit)
        fit[:3] = fit[:3].clip(-_MAX_MOVE, _MAX_MOVE)
    return fit[:3]


class Difference(NamedTuple):
    """The biomarkers of one breast's temperatures less the other's."""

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
    """Compare a breast with the other, given its `rise_map`. All is 0 if they share no skin."""
    if not overlay.core.any():
        return Difference()
    own, other = overlay.own[overlay.core], overlay.other[overlay.core]
    difference = own - other
    median, upper, peak = percentiles(difference, 50, 95, 100)
    rise = moved(rise, overlay.move)[overlay.core]
    covariance = float(np.mean((own - own.mean()) * (other - other.mean())))
    return Difference(
        mean_c=float(difference.mean()),
        spread_c=float(difference.std()),
        upper_c=upper,
        peak_c=peak,
        focal_peak_c=peak - median,
        unmatched_peak_c=float(np.max(own - cv2.dilate(overlay.other, _NEARBY)[overlay.core])),
        warmer_share=np.count_nonzero(difference > _WARMER) / small_patch.CIRCLE_AREA,
        correlation=covariance / math.sqrt((own.var() + _EPSILON) * (other.var() + _EPSILON)),
        at_spot_c=float(difference[rise.argmax()]) if rise.any() else 0,
        one_sided_spot_c=float(np.minimum(rise, difference).max()),
    )
