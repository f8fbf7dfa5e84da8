"""The patches themselves, small enough to cache."""

from dataclasses import dataclass

import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.base import FeatureSet
from mastotherm.features.small_patch import resized
from mastotherm.regions.patches import Patches

SIZE = 96  # pixels a side


@dataclass(frozen=True, kw_only=True)
class Pixels(FeatureSet):
    """Each breast's patch as a small square of temperatures, row by row."""

    name = "pixels"

    def breast_names(self, *, paired: bool) -> list[str]:
        return [f"pixel_{number}" for number in range(SIZE**2)]

    def extract(self, patches: Patches) -> Floats:
        return squares(patches, SIZE).ravel()


def squares(patches: Patches, size: int) -> Floats:
    """Return the patches at another size, as (breast, row, column)."""
    return np.stack([resized(patch.values, size) for patch in patches.values()])
