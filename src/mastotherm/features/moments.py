"""Histograms of temperature, and Hu's moment invariants."""

from dataclasses import dataclass

import cv2
import numpy as np

from mastotherm.core.types import Doubles, Floats
from mastotherm.features.base import FeatureSet
from mastotherm.features.small_patch import in_degrees
from mastotherm.regions.patches import Patch, Patches

# In °C. One more bin lies beyond each end.
RELATIVE_EDGES = np.linspace(-2.5, 2.5, 21)
ABSOLUTE_EDGES = np.linspace(26, 37, 23)
_COOLEST = 5  # the percentile from which warmth is counted
_NEGLIGIBLE = 1e-16  # an invariant this small is rounding error


@dataclass(frozen=True, kw_only=True)
class MomentFeatures(FeatureSet):
    """How much of a breast has each temperature, and the shape of its warmth."""

    name = "moments"

    def breast_names(self, *, paired: bool) -> list[str]:
        return [
            *(f"histogram_relative_{bin_:02}" for bin_ in range(len(RELATIVE_EDGES) + 1)),
            *(f"histogram_absolute_{bin_:02}" for bin_ in range(len(ABSOLUTE_EDGES) + 1)),
            *(f"hu_{number}" for number in range(1, 8)),
        ]

    def extract(self, patches: Patches) -> Floats:
        breasts = [_measure(patch) for patch in in_degrees(patches).values()]
        return np.concatenate(breasts, dtype=np.float32)


def _measure(patch: Patch) -> Doubles:
    ordered = np.sort(patch.values[patch.mask])
    median, coolest = ordered[len(ordered) // 2], ordered[len(ordered) * _COOLEST // 100]
    warmth = np.maximum(patch.values - coolest, 0) * patch.mask
    return np.concatenate(
        [
            _shares(ordered, median + RELATIVE_EDGES),
            _shares(ordered, ABSOLUTE_EDGES),
            _hu(warmth if warmth.any() else patch.mask.astype(np.float32), len(ordered)),
        ]
    )


def _shares(ordered: Floats, edges: Doubles) -> Doubles:
    below = np.searchsorted(ordered, edges) / len(ordered)
    return np.diff(below, prepend=0, append=1)


def _hu(warmth: Floats, area: int) -> Doubles:
    """Return Hu's invariants of the warmth, scaled to a mean of 1 so that contrast is ignored."""
    invariants = cv2.HuMoments(cv2.moments(warmth * (area / warmth.sum()))).ravel()
    # Unlike sign × log, this does not jump where an invariant passes through 0.
    return np.asarray(np.sign(invariants) * np.log10(1 + np.abs(invariants) / _NEGLIGIBLE))
