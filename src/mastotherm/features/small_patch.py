"""A patch in °C, at half its size and less its median, for features far coarser than a pixel."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from mastotherm.core.types import Floats, Mask, Side, Unit
from mastotherm.regions.patches import Patch, Patches

RADIUS = 50  # pixels
SIZE = 2 * RADIUS
CIRCLE_AREA = math.pi * RADIUS**2

#: Where each pixel is, in radii from the centre.
DOWN, OUTWARDS = (np.indices((SIZE, SIZE), np.float32) - (RADIUS - 0.5)) / RADIUS
# The second circle cuts off the lower inner edge, where the fold under the breast comes in.
_INNER = (np.hypot(DOWN, OUTWARDS) < 0.88) & (np.hypot(DOWN + 0.2, OUTWARDS - 0.15) < 0.9)
_MIN_CORE = 0.05 * CIRCLE_AREA

_BLACK, _WHITE = 20, 37  # °C; a usual span for a picture of a patient in a cool room


@dataclass(frozen=True, eq=False)
class SmallPatch:
    values: Floats  # °C above ``median``
    mask: Mask
    #: The skin away from the circle's edge, where a slip of the circle lets in the fold.
    core: Mask
    median: float  # of the core

    @cached_property
    def smoothed(self) -> Floats:
        """Smoothed until vessels fade, and hot spots do not."""
        return blur(self.values, 0.06)


def small_patches(patches: Patches) -> dict[Side, SmallPatch]:
    return {side: _shrink(patch) for side, patch in in_degrees(patches).items()}


def blur(values: Floats, sigma: float) -> Floats:
    """``sigma`` is in radii."""
    pixels = sigma * RADIUS
    size = 2 * math.ceil(3 * pixels) + 1
    blurred = cv2.GaussianBlur(values, (size, size), pixels, borderType=cv2.BORDER_REPLICATE)
    return cast(Floats, blurred)


def resized(values: Floats, size: int) -> Floats:
    method = cv2.INTER_AREA if size < len(values) else cv2.INTER_LINEAR
    return cast(Floats, cv2.resize(values, (size, size), interpolation=method))


def percentiles(values: Floats, *percents: int) -> list[float]:
    """The nearest ranks. For arrays this small, sorting is much quicker than `np.percentile`."""
    ordered = np.sort(values)
    return [float(ordered[round((len(ordered) - 1) * percent / 100)]) for percent in percents]


def _shrink(patch: Patch) -> SmallPatch:
    values = resized(patch.values, SIZE)
    mask = resized(patch.mask.astype(np.float32), SIZE) > 0.5
    core = mask & _INNER
    if np.count_nonzero(core) < _MIN_CORE:
        core = mask
    [median] = percentiles(values[core], 50)
    return SmallPatch(values - np.float32(median), mask, core, median)


def in_degrees(patches: Patches) -> Patches:
    """Temperatures as they are, and grey levels as nominal degrees."""
    if all(patch.unit is Unit.CELSIUS for patch in patches.values()):
        return patches
    per_level = np.float32((_WHITE - _BLACK) / 255)
    return {
        side: Patch(_BLACK + per_level * patch.values, patch.mask)
        for side, patch in patches.items()
    }
