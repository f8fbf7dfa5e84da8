"""The shape of a woman with her arms raised, in centimetres from the notch between the collarbones.

As for any solid, ``x`` runs to her left, ``y`` down and ``z`` forwards.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mastotherm.core.types import Doubles, Side
from mastotherm.synthetic.solids import Point, Solid, cast_rays

OUTWARDS = {Side.LEFT: 1, Side.RIGHT: -1}  # the sign of x on each side
LEVELS = np.arange(-30, 60, 0.25)
SMOOTHING = 1.3  # rounds the corners between landmarks


@dataclass(frozen=True, eq=False)
class Breast:
    side: Side
    centre: Point
    radius: float
    solid: Solid

    def point(self, *, outwards: float, down: float) -> Point:
        """The skin that is this many radii from the centre, seen from the front."""
        x = self.centre.x + OUTWARDS[self.side] * outwards * self.radius
        y = self.centre.y + down * self.radius
        across, level = np.array([[x], [y]], np.float32)
        return Point(x, y, cast_rays([self.solid], across, level, turn=0).z.item())


@dataclass(frozen=True, eq=False)
class Body:
    trunk: Solid
    arms: list[Solid]
    breasts: dict[Side, Breast]
    half_width: float

    @property
    def solids(self) -> list[Solid]:
        return [self.trunk, *self.arms, *(breast.solid for breast in self.breasts.values())]


def random_body(rng: Generator) -> Body:
    half_width = rng.uniform(13.5, 17)
    half_depth = half_width * rng.uniform(0.66, 0.76)
    trunk = _trunk(half_width, half_depth, waist=rng.uniform(0.86, 1.02))
    spread = rng.uniform(0.45, 1)
    arms = [_arm(side, half_width, spread=spread + rng.normal(0, 0.06)) for side in Side]

    typical_radius = half_width * rng.uniform(0.42, 0.52)
    level = 10 + typical_radius * rng.uniform(1, 1.45)
    cleavage = rng.uniform(1, 2.5)
    fullness = rng.uniform(-0.3, 0.1)  # radii by which the centre stands off the chest wall
    breasts = {}
    for side in Side:
        radius = typical_radius * rng.normal(1, 0.03)
        x = OUTWARDS[side] * (cleavage + radius)
        wall = half_depth * math.sqrt(1 - (x / half_width) ** 2)
        centre = Point(x, level + rng.normal(0, 0.4), wall + fullness * radius)
        breasts[side] = Breast(side, centre, radius, _teardrop(side, centre, radius))
    return Body(trunk, arms, breasts, half_width)


def _trunk(half_width: float, half_depth: float, *, waist: float) -> Solid:
    z, width, depth = _through(
        # y, z, share of the chest's width, share of its depth
        (-17, 0.5, 0.48, 0.85),  # head
        (-12, 1.0, 0.43, 0.78),  # jaw
        (-9, -2.0, 0.36, 0.48),  # neck
        (-4, -2.5, 0.38, 0.52),
        (-1, -2.5, 0.75, 0.65),  # shoulders
        (5, -1.5, 0.97, 0.88),
        (12, 0.0, 1.0, 1.0),  # chest
        (22, 0.0, 0.95, 1.0),
        (33, 0.5, 0.92 * waist, waist),
        (48, 0.5, 1.15, 1.08),  # hips
    )
    return Solid(LEVELS, 0, z, half_width * width, half_depth * depth)


def _arm(side: Side, chest: float, *, spread: float) -> Solid:
    """``spread`` is the arm's slope from the vertical; ``chest`` is the chest's half-width."""
    x, z, girth = _through(
        # y, x, z, half-thickness as a share of the chest's half-width
        (-25, chest + 26 * spread, 5, 0.3),  # elbow
        (-8, chest + 9 * spread, 1, 0.38),
        (0, chest + spread, -1, 0.41),  # shoulder
        (6, 0.76 * chest, -1.5, 0.39),  # armpit
        (13, 0.68 * chest, -1.5, 0.32),
        (24, 0.5 * chest, 0, 0.2),  # sunk into the trunk
    )
    slanted = math.hypot(1, spread)  # a level cut through a sloping arm is wider than the arm
    widening = np.interp(LEVELS, (-4, 8), (slanted, 1))
    return Solid(LEVELS, OUTWARDS[side] * x, z, chest * girth * widening, chest * girth * 1.1)


def _teardrop(side: Side, centre: Point, radius: float) -> Solid:
    """A half ball below the centre; above it, a taper that leans in and sinks into the chest."""
    latitude = np.linspace(-np.pi / 2, np.pi / 2, 65)
    down = np.sin(latitude) * np.where(latitude < 0, 2.2, 1) * radius
    girth = np.cos(latitude) * radius
    rise = np.maximum(-down, 0)
    x = centre.x + OUTWARDS[side] * 0.15 * down
    z = centre.z - 0.65 * rise**2 / (rise + 0.5 * radius)
    # A solid's ends go on for ever, so both are tucked away inside the trunk.
    x[[0, -1]] = z[[0, -1]] = 0
    return Solid(centre.y + down, x, z, girth, girth)


def _through(*landmarks: tuple[float, ...]) -> list[Doubles]:
    """A smooth curve over ``LEVELS`` for each column after the first, which holds the levels."""
    y, *columns = np.transpose(landmarks)
    nudges = np.linspace(-2, 2, 17)
    weights = np.exp(-(nudges**2) / 2)
    nearby = LEVELS[:, None] + SMOOTHING * nudges
    return [np.interp(nearby, y, column) @ weights / weights.sum() for column in columns]
