"""The thermal feature set."""

from dataclasses import dataclass

import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.base import FeatureSet
from mastotherm.features.small_patch import DOWN, OUTWARDS, SmallPatch, small_patches
from mastotherm.features.thermal import curvature, warmth
from mastotherm.features.thermal.difference import Difference, measure_difference, overlays
from mastotherm.regions.patches import Patches

_OWN_FIELDS = {
    "breast": warmth.Warmth._fields,
    "quadrant": warmth.Quadrants._fields,
    "spot": warmth.Spots._fields,
    "vessel": curvature.Vessels._fields,
    "areola": curvature.Areola._fields,
}
_OWN = [f"{family}_{name}" for family, names in _OWN_FIELDS.items() for name in names]
_DIFFERENCES = [f"difference_{name}" for name in Difference._fields]
_ASYMMETRIES = [f"asymmetry_{name}" for name in _OWN]


@dataclass(frozen=True, kw_only=True)
class ThermalFeatures(FeatureSet):
    """Hot spots, vessels, areola and quadrants, and how each differs from the other breast's.

    Only ``breast_median_c`` changes when a camera reads too warm or too cold.
    """

    name = "thermal"

    def breast_names(self, *, paired: bool) -> list[str]:
        return [*_OWN, *_DIFFERENCES, *_ASYMMETRIES] if paired else [*_OWN]

    def extract(self, patches: Patches) -> Floats:
        breasts, paired = small_patches(patches), len(patches) > 1
        rises = {side: warmth.rise_map(patch) for side, patch in breasts.items()}
        own = np.array([_measure(breasts[side], rises[side], frontal=paired) for side in breasts])
        if not paired:
            return own.ravel().astype(np.float32)
        overlay = overlays(breasts)
        differences = [measure_difference(overlay[side], rises[side]) for side in breasts]
        return np.hstack([own, differences, own - own[::-1]], dtype=np.float32).ravel()


def _measure(patch: SmallPatch, rise: Floats, *, frontal: bool) -> list[float]:
    outwards, down = curvature.find_nipple(patch, frontal=frontal)
    from_nipple = np.sqrt((OUTWARDS - outwards) ** 2 + (DOWN - down) ** 2)
    return [
        *warmth.measure_warmth(patch),
        *warmth.measure_quadrants(patch),
        *warmth.measure_spots(rise),
        # The warm ring around a cold nipple would be mistaken for a vessel.
        *curvature.measure_vessels(patch, patch.core & (from_nipple > curvature.AREOLA_ENDS)),
        *curvature.measure_areola(patch, from_nipple),
    ]
