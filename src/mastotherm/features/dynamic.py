"""How the breasts rewarm after cooling. No number depends on the camera's offset."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from mastotherm.core.types import Floats, Mask, Side, Unit
from mastotherm.features.base import FeatureSet
from mastotherm.features.small_patch import DOWN, OUTWARDS, PER_LEVEL, resized
from mastotherm.regions.patches import Patches
from mastotherm.regions.rewarming import GRID, Rewarming

_DOWN, _OUTWARDS = resized(DOWN, GRID), resized(OUTWARDS, GRID)
_UPPER, _OUTER = _DOWN < 0, _OUTWARDS > 0
_PLACES = {
    "whole": _UPPER | ~_UPPER,
    **{"upper_outer": _UPPER & _OUTER, "upper_inner": _UPPER & ~_OUTER},
    **{"lower_outer": ~_UPPER & _OUTER, "lower_inner": ~_UPPER & ~_OUTER},
}
_MAPS = ("rise_c", "rate_c", "log_tau")
_SUMMARIES = [f"{place}_{name}" for place in _PLACES for name in _MAPS]
_SPOTS = {"narrow": 0.1, "wide": 0.22}  # radii
#: Each is large in a breast that rewarms sooner than the other, as a whole or in a spot.
ONE_SIDED = ["early_rate", "early_tau", *(f"early_spot_{name}" for name in _SPOTS)]
_NAMES = [
    *(f"{family}_{name}" for family in ("rewarming", "faster") for name in _SUMMARIES),
    *ONE_SIDED,
]

_FLOOR = 0.1  # °C; keeps ratios finite on skin that hardly warms
_INSIDE = np.hypot(_DOWN, _OUTWARDS) < 0.8


@dataclass(frozen=True, kw_only=True)
class DynamicFeatures(FeatureSet):
    """The rise, rate and time constant by quadrant, their differences, and early spots.

    Beside another set, an image that is in no sequence has 0 for all of these.
    """

    name: ClassVar[str] = "dynamic"
    takes_sequences: ClassVar[bool] = True

    def breast_names(self, *, paired: bool) -> list[str]:
        return list(_NAMES) if paired else []

    def extract(self, patches: Patches) -> Floats:
        fits = [patch.rewarming for patch in patches.values() if patch.rewarming]
        if len(fits) < len(Side):
            return np.zeros(len(self.names(list(patches))), np.float32)
        scale = 1 if patches[Side.LEFT].unit is Unit.CELSIUS else PER_LEVEL
        maps = [np.array([scale * f.rise(), scale * f.rate, np.log(f.time_constant)]) for f in fits]
        sums = [_summaries(own, fit.mask) for own, fit in zip(maps, fits, strict=True)]
        rates = [np.log(own[1].clip(0) + _FLOOR) for own in maps]
        rows = []
        for own, other in ((0, 1), (1, 0)):
            ratio = np.log((max(sums[own][1], 0) + _FLOOR) / (max(sums[other][1], 0) + _FLOOR))
            spots = _spots(rates[own], rates[other], fits[own], fits[other])
            early = ratio, sums[other][2] - sums[own][2], *spots
            rows += [*sums[own], *(sums[own] - sums[other]), *early]
        return np.array(rows, np.float32)


def _summaries(maps: Floats, mask: Mask) -> Floats:
    """The median of each map in each place. A quadrant without skin gets the whole breast's."""
    skins = (mask & place if (mask & place).any() else mask for place in _PLACES.values())
    return np.concatenate([np.median(maps[:, skin], axis=1) for skin in skins])


def _spots(own: Floats, other: Floats, fit: Rewarming, opposite: Rewarming) -> list[float]:
    """By how much, as a log ratio, a spot's rate exceeds both its breast's and its mirror's."""
    shared, peaks = fit.mask & opposite.mask, []
    if not (shared & _INSIDE).any():
        return [0] * len(_SPOTS)
    for width in _SPOTS.values():
        weight, *smooth = (
            cv2.GaussianBlur(np.float32(1) * each * shared, (0, 0), width * GRID / 2)
            for each in (
                np.float32(1),
                own - np.median(own[shared]),
                other - np.median(other[shared]),
            )
        )
        inside = shared & _INSIDE
        mine, theirs = (each[inside] / weight[inside] for each in smooth)
        peaks.append(max(0, float(np.minimum(mine, mine - theirs).max())))
    return peaks
