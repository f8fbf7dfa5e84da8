"""Lets features whose bins and thresholds are in °C measure grey pictures too."""

import numpy as np

from mastotherm.regions.patches import Patch, Patches

_HOTTER_THAN_SKIN = 50
_BLACK, _WHITE = 20, 37  # °C; a usual span for a picture of a patient in a cool room


def in_degrees(patches: Patches) -> Patches:
    """Temperatures as they are, and grey levels as nominal degrees.

    A patch does not say its unit, but only in a grey one does skin average more than 50.
    """
    if all(patch.values.mean() <= _HOTTER_THAN_SKIN for patch in patches.values()):
        return patches
    per_level = np.float32((_WHITE - _BLACK) / 255)
    return {
        side: Patch(_BLACK + per_level * patch.values, patch.mask)
        for side, patch in patches.items()
    }
