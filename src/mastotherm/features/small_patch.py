"""A patch in °C, at half its size and less its median, for features far coarser than a pixel."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from mastotherm.core.ranks import percentiles
from mastotherm.core.types import Doubles, Floats, Mask, Side, Unit
from mastotherm.regions.patches import Patch, Patches

RADIUS = 50  # pixels
SIZE = 2 * RADIUS
CIRCLE_AREA = math.pi * RADIUS**2
SMOOTHING = 0.06  # radii

#: Where each pixel is, in radii from the centre.
DOWN, OUTWARDS = (np.indices((SIZE, SIZE), np.float32) - (RADIUS - 0.5)) / RADIUS
# The second circle cuts off the lower inner edge, where the fold under the breast comes in.
_INNER = (np.hypot(DOWN, OUTWARDS) < 0.88) & (np.hypot(DOWN + 0.2, OUTWARDS - 0.15) < 0.9)
_MIN_CORE = 0.05 * CIRCLE_AREA

_BLACK, _WHITE = 20, 37  # °C; a usual span for a picture of a patient in a cool room
PER_LEVEL = (_WHITE - _BLACK) / 255


@dataclass(frozen=True, eq=False)
class SmallPatch:
    """One breast at `SIZE` pixels a side, in °C above its median."""

    values: Floats  # °C above ``median``
    mask: Mask
    #: The skin away from the circle's edge, where a misplaced circle includes the fold.
    core: Mask
    median: float  # of the core

    @cached_property
    def smoothed(self) -> Floats:
        """The values, blurred enough to remove vessels but not hot spots."""
        return blur(self.values, SMOOTHING)


def small_patches(patches: Patches) -> dict[Side, SmallPatch]:
    """Return each patch in °C, at half its size and less its median."""
    return {side: _shrink(patch) for side, patch in in_degrees(patches).items()}


def blur(values: Floats, sigma: float) -> Floats:
    """Apply a Gaussian blur. ``sigma`` is in radii."""
    pixels = sigma * RADIUS
    size = 2 * math.ceil(3 * pixels) + 1
    blurred = cv2.GaussianBlur(values, (size, size), pixels, borderType=cv2.BORDER_REPLICATE)
    return cast(Floats, blurred)


def resized(values: Floats, size: int) -> Floats:
    """Return a square array at ``size`` pixels a side."""
    method = cv2.INTER_AREA if size < len(values) else cv2.INTER_LINEAR
    return cast(Floats, cv2.resize(values, (size, size), interpolation=method))


def _shrink(patch: Patch) -> SmallPatch:
    values = resized(patch.values, SIZE)
    mask = resized(patch.mask.astype(np.float32), SIZE) > 0.5
    core = mask & _INNER
    if np.count_nonzero(core) < _MIN_CORE:
        core = mask
    [median] = percentiles(values[core], 50)
    return SmallPatch(values - np.float32(median), mask, core, median)


def in_degrees(patches: Patches) -> Patches:
    """Map grey levels to nominal °C, so that bins and thresholds apply. Leave °C as it is."""
    if all(patch.unit is Unit.CELSIUS for patch in patches.values()):
        return patches
    return {
        side: Patch(_BLACK + np.float32(PER_LEVEL) * patch.values, patch.mask)
        for side, patch in patches.items()
    }


def as_levels(nominal: Doubles) -> Doubles:
    """Turn nominal °C back into grey levels."""
    return (nominal - _BLACK) / PER_LEVEL
