"""How the breasts rewarm after cooling. No number depends on the camera's offset."""

from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import cv2
import numpy as np

from mastotherm.core.types import Floats, Mask, Side, Unit
from mastotherm.features.base import FeatureSet
from mastotherm.features.small_patch import DOWN, OUTWARDS, PER_LEVEL, resized
from mastotherm.regions.patches import Patches
from mastotherm.regions.rewarming import GRID

_DOWN, _OUTWARDS = resized(DOWN, GRID), resized(OUTWARDS, GRID)
_UPPER, _OUTER = _DOWN < 0, _OUTWARDS > 0
_PLACES = {
    "whole": _UPPER | ~_UPPER,
    **{"upper_outer": _UPPER & _OUTER, "upper_inner": _UPPER & ~_OUTER},
    **{"lower_outer": ~_UPPER & _OUTER, "lower_inner": ~_UPPER & ~_OUTER},
}
_MAPS = ("rise_c", "rate_c", "log_tau")
_SUMMARIES = [f"{place}_{name}" for place in _PLACES for name in _MAPS]
_SPOTS = {"_narrow_spot": 0.1, "_wide_spot": 0.22}  # radii
#: Each is large in a breast that rewarms sooner than the other, as a whole or in a spot.
ONE_SIDED = [f"early_{map}{spot}" for map in ("rate", "share") for spot in ("", *_SPOTS)]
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
        # The rate tells how much warmth comes early, and its share of the rise how early it comes.
        rates = [np.log(own[1].clip(0) + _FLOOR) for own in maps]
        shares = [
            rate - np.log(own[0].clip(0) + 2 * _FLOOR)
            for rate, own in zip(rates, maps, strict=True)
        ]
        rows, shared = [], fits[0].mask & fits[1].mask
        for own, other in ((0, 1), (1, 0)):
            early = (_leads(each[own], each[other], shared) for each in (rates, shares))
            rows += [*sums[own], *(sums[own] - sums[other]), *chain.from_iterable(early)]
        return np.array(rows, np.float32)


def _summaries(maps: Floats, mask: Mask) -> Floats:
    """The median of each map in each place. A quadrant without skin gets the whole breast's."""
    skins = (mask & place if (mask & place).any() else mask for place in _PLACES.values())
    return np.concatenate([np.median(maps[:, skin], axis=1) for skin in skins])


def _leads(own: Floats, other: Floats, shared: Mask) -> list[float]:
    """How far a breast is ahead of the other: as a whole, and in its best spot of each width.

    A spot must be ahead of both its own breast and its mirrored site.
    """
    if not (inside := shared & _INSIDE).any():
        return [0] * (1 + len(_SPOTS))
    own_level, other_level = (float(np.median(each[shared])) for each in (own, other))
    layers = np.dstack([shared, shared * (own - own_level), shared * (other - other_level)])
    leads = [own_level - other_level]
    for width in _SPOTS.values():
        weight, mine, theirs = cv2.GaussianBlur(layers, (0, 0), width * GRID / 2)[inside].T
        leads.append(max(0, float((np.minimum(mine, mine - theirs) / weight).max())))
    return leads
