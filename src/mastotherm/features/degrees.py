"""Lets features whose bins and thresholds are in °C measure grey pictures too."""

import numpy as np

from mastotherm.core.types import Unit
from mastotherm.regions.patches import Patch, Patches

_BLACK, _WHITE = 20, 37  # °C; a usual span for a picture of a patient in a cool room


def in_degrees(patches: Patches) -> Patches:
    """Temperatures as they are, and grey levels as nominal degrees."""
    if all(patch.unit is Unit.CELSIUS for patch in patches.values()):
        return patches
    per_level = np.float32((_WHITE - _BLACK) / 255)
    return {
        side: Patch(_BLACK + per_level * patch.values, patch.mask)
        for side, patch in patches.items()
    }
