"""Features that stay put when the camera changes, and that say which breast is the warmer.

Every length is a share of the breast's radius, far above a pixel, and no temperature is absolute.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from mastotherm.core.errors import RegionError
from mastotherm.core.ranks import percentiles
from mastotherm.core.types import Doubles, Floats, Mask, Side
from mastotherm.features import small_patch
from mastotherm.features.base import FeatureSet
from mastotherm.features.small_patch import SmallPatch, blur, resized, small_patches
from mastotherm.features.thermal.difference import moved, overlays
from mastotherm.regions.patches import Patches

_NARROW, _MEDIUM, _WIDE = 0.11, 0.17, 0.38  # radii; the widths of the spots that are looked for
_SPOTS = ["blob_narrow_c", "blob_medium_c", "blob_wide_c"]
WARMER = "warmer_median_c"
_CONTRASTS = [WARMER, "warmer_vessels"]

# The pattern is taken at the rim and from the cool skin, where a tumour changes it least.
_CELLS = [(r, c) for r in range(5) for c in range(5) if r not in (1, 2) or c in (0, 4)]
_DETAIL_CELLS = [(1, 0), (1, 2), (2, 0), (2, 1), (2, 2)]
_COOL = (2, 10, 25)  # percentiles
_PATTERN = [
    *(f"pattern_{band}_{what}" for band in ("fine", "coarse") for what in ("contrast", "skew")),
    *(f"pattern_percentile_{percent}_c" for percent in _COOL),
    *(f"pattern_row{row}_column{column}_c" for row, column in _CELLS),
    *(f"pattern_row{row}_column{column}_detail" for row, column in _DETAIL_CELLS),
]
_HALF = small_patch.SIZE // 2  # pixels across; spots are wide enough for so coarse a grid
# The fold and the armpit are warm in everyone, so spots fade out towards the rim.
_FADE = resized(
    np.clip((0.85 - np.hypot(small_patch.DOWN, small_patch.OUTWARDS)) / 0.15, 0, 1), _HALF
)
_FLOOR = 0.01  # °C; keeps the log of a flat patch finite


@dataclass(frozen=True, kw_only=True)
class StableFeatures(FeatureSet):
    """Round warm spots, how much warmer a breast is than the other, and the pattern of both."""

    name: ClassVar[str] = "stable"

    def breast_names(self, *, paired: bool) -> list[str]:
        return [*_SPOTS, *_PATTERN, *(_CONTRASTS if paired else [])]

    def extract(self, patches: Patches) -> Floats:
        breasts = small_patches(patches)
        if len(breasts) == 1:
            (own,) = breasts.values()
            spots = _spots(own, own.values, own.values, own.mask)
            return np.array([*spots, *_pattern(own.values, own.mask, own.core)], np.float32)
        overlay = overlays(breasts)
        # Both in °C above their own median, and each moved half-way to meet the other.
        left, right = (moved(breasts[side].values, overlay[side].move) for side in Side)
        mask, core = overlay[Side.LEFT].mask, overlay[Side.LEFT].core
        if not core.any():
            raise RegionError("the two circles have no skin in common, so they cannot be compared.")
        # The cooler of the two at each site is what she would look like without a tumour.
        pattern = _pattern(np.minimum(left, right), mask, core)
        contrast = np.subtract(*map(_levels, breasts.values()))
        return np.array(
            [
                *(*_spots(breasts[Side.LEFT], left, left - right, mask), *pattern, *contrast),
                *(*_spots(breasts[Side.RIGHT], right, right - left, mask), *pattern, *-contrast),
            ],
            np.float32,
        )


def _spots(breast: SmallPatch, laid: Floats, excess: Floats, shared: Mask) -> list[float]:
    """How strong the round warm spots of each width are.

    ``laid`` is the breast laid over the other, and ``excess`` what it has more on their ``shared``
    skin. The small spots are taken before that move, which can push a tumour towards the rim.
    """
    own, laid, excess = (resized(each, _HALF) for each in (breast.values, laid, excess))
    # A breast as a whole is a wide dome, so a wide spot must also stand out from the other breast.
    wide = (_roundness(laid, _WIDE) + _roundness(excess, _WIDE)) * _weight(shared)
    weight = _weight(breast.mask)
    maps = _roundness(own, _NARROW) * weight, _roundness(own, _MEDIUM) * weight, wide
    # The fourth power lets the strongest spot count most, and every other one a little.
    return [2.5 * float(np.mean(np.square(np.square(each.clip(0)))) ** 0.25) for each in maps]


def _weight(mask: Mask) -> Floats:
    """Falls to 0 towards the rim and towards the room."""
    skin = resized(mask.astype(np.float32), _HALF)
    return np.asarray(_FADE * np.clip(2 * blur(skin, 0.08 / 2) - 1, 0, 1), np.float32)


def _roundness(values: Floats, width: float) -> Floats:
    """The lesser of the two downward curvatures, in °C. It is about 0 along a vessel."""
    smooth, scale = blur(values, width / 2), (width * _HALF / 2) ** 2 / 4
    xx, yy, xy = (
        cv2.Sobel(smooth, -1, dx, dy, scale=scale, borderType=cv2.BORDER_REPLICATE)
        for dx, dy in ((2, 0), (0, 2), (1, 1))
    )
    return np.asarray(-(xx + yy) / 2 - np.sqrt(((xx - yy) / 2) ** 2 + xy**2), np.float32)


def _levels(breast: SmallPatch) -> Doubles:
    """The median temperature, and the log of how much the vessels stand out."""
    vessels = (blur(breast.values, 0.03) - blur(breast.values, 0.09))[breast.core].clip(0).mean()
    (median,) = percentiles(breast.values[breast.mask], 50)
    return np.array([breast.median + median, math.log(vessels + _FLOOR / 10)])


def _pattern(values: Floats, mask: Mask, core: Mask) -> list[float]:
    values = values - np.float32(percentiles(values[core], 50)[0])
    fine, medium, coarse = (blur(values, sigma) for sigma in (0.025, 0.05, 0.1))
    bands = []
    for band in ((fine - medium)[core], (medium - coarse)[core]):
        power = float(np.mean(band * band)) + (_FLOOR / 10) ** 2
        bands += [
            math.log(abs(band).mean() + _FLOOR / 10),
            float(np.mean(band * band * band)) / power**1.5,
        ]
    cells, detail = resized(coarse, 5), resized(abs(fine - coarse) * mask, 3)
    return [
        *bands,
        *percentiles(medium[mask], *_COOL),
        *(cells[cell] for cell in _CELLS),
        *(math.log(detail[cell] + _FLOOR) for cell in _DETAIL_CELLS),
    ]
