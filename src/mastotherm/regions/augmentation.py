"""What another picture of the same patient might have shown."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mastotherm.core.types import Circle, Circles, Thermogram, Unit
from mastotherm.regions.patches import Patches, cut_patches

JITTER = 0.05  # standard deviation of a circle's centre and radius, in radii
TURN = 4.0  # standard deviation, in degrees
OFFSET = 0.75  # standard deviation, in °C
MOST_NOISE = 0.05  # °C

_PER_DEGREE = {Unit.CELSIUS: 1, Unit.GREY: 10}


def perturbed_patches(thermogram: Thermogram, circles: Circles, rng: Generator) -> Patches:
    """With jittered circles, a small rotation, an offset and noise; half the time mirrored."""
    noise = rng.standard_normal(thermogram.values.shape, np.float32) * rng.uniform(0, MOST_NOISE)
    change = (noise + rng.normal(0, OFFSET)) * _PER_DEGREE[thermogram.unit]
    patches = cut_patches(
        replace(thermogram, values=thermogram.values + change),
        {side: _jittered(circles[side], rng) for side in sorted(circles)},
        turn=rng.normal(0, TURN),
    )
    # Patches have one orientation, so a mirror only swaps them.
    order = list(patches.values())[:: rng.choice((1, -1))]
    return dict(zip(patches, order, strict=True))


def _jittered(circle: Circle, rng: Generator) -> Circle:
    across, down, outwards = rng.normal(0, JITTER * circle.radius, 3).tolist()
    return Circle(circle.x + across, circle.y + down, circle.radius + outwards)
