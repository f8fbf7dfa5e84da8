"""The thermal feature set."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.base import FeatureSet
from mastotherm.features.sketch import Sketch, sketches
from mastotherm.features.thermal.alignment import overlays
from mastotherm.features.thermal.areola import AREOLA_ENDS, Areola, measure_areola, nipple_distances
from mastotherm.features.thermal.difference import Difference, measure_difference
from mastotherm.features.thermal.spots import Spots, measure_spots, rise_map
from mastotherm.features.thermal.vessels import Vessels, measure_vessels
from mastotherm.features.thermal.warmth import Quadrants, Warmth, measure_quadrants, measure_warmth
from mastotherm.regions.patches import Patches

_OWN_FIELDS = {
    "breast": Warmth._fields,
    "quadrant": Quadrants._fields,
    "spot": Spots._fields,
    "vessel": Vessels._fields,
    "areola": Areola._fields,
}
_OWN = [f"{family}_{name}" for family, names in _OWN_FIELDS.items() for name in names]
_PAIRED = [
    *(f"difference_{name}" for name in Difference._fields),
    *(f"asymmetry_{name}" for name in _OWN),
]


@dataclass(frozen=True, kw_only=True)
class ThermalFeatures(FeatureSet):
    """Hot spots, vessels, areola and quadrants, and how each differs from the other breast's.

    Only ``breast_median_c`` changes when a camera reads too warm or too cold.
    """

    name: ClassVar[str] = "thermal"

    def breast_names(self, *, paired: bool) -> list[str]:
        return [*_OWN, *(_PAIRED if paired else [])]

    def extract(self, patches: Patches) -> Floats:
        breasts, paired = sketches(patches), len(patches) > 1
        rises = {side: rise_map(sketch) for side, sketch in breasts.items()}
        own = np.array([_measure(breasts[side], rises[side], frontal=paired) for side in breasts])
        if not paired:
            return own.ravel().astype(np.float32)
        overlay = overlays(breasts)
        differences = [measure_difference(overlay[side], rises[side]) for side in breasts]
        return np.hstack([own, differences, own - own[::-1]], dtype=np.float32).ravel()


def _measure(sketch: Sketch, rise: Floats, *, frontal: bool) -> list[float]:
    from_nipple = nipple_distances(sketch, frontal=frontal)
    return [
        *measure_warmth(sketch),
        *measure_quadrants(sketch),
        *measure_spots(rise),
        # The warm ring round a cold nipple would pass for a vessel.
        *measure_vessels(sketch, sketch.core & (from_nipple > AREOLA_ENDS)),
        *measure_areola(sketch, from_nipple),
    ]
