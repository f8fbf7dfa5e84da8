"""The shape of a woman with her arms raised, made of stacked ellipses, as seen from any side.

A level ray meets an ellipse in closed form, so the body needs no mesh. Lengths are in centimetres
from the notch between the collarbones: ``x`` runs to her left, ``y`` down and ``z`` forwards.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mastotherm.core.types import Doubles, Floats, Side

BACKDROP = -20.0  # the depth at which a ray that hits nothing stops
FALLOFF = 30.0  # depth lost per centimetre beyond an outline, so that a near miss stays near
OUTWARDS = {Side.LEFT: 1, Side.RIGHT: -1}  # the sign of x on each side
LEVELS = np.arange(-30, 60, 0.25)
SMOOTHING = 1.3  # rounds the corners between landmarks


class Point(NamedTuple):
    """A place on or in the body, in centimetres."""

    x: float
    y: float
    z: float


class Surface(NamedTuple):
    """Where each ray ends, and how far inside the silhouette it is (negative for a miss)."""

    x: Floats
    y: Floats
    z: Floats
    inset: Floats


@dataclass(frozen=True, eq=False)
class Solid:
    """Level ellipses from top to bottom, each a centre and two semi-axes."""

    y: Doubles
    x: ArrayLike
    z: ArrayLike
    half_width: ArrayLike
    half_depth: ArrayLike

    def sections(self, y: Floats) -> list[Floats]:
        """Return ``x``, ``z``, half-width and half-depth at each level. The ends continue."""
        return [
            np.interp(y, self.y, np.broadcast_to(values, self.y.shape)).astype(np.float32)
            for values in (self.x, self.z, self.half_width, self.half_depth)
        ]

    def clearance(self, surface: Surface) -> Floats:
        """Return roughly how far each point is from this solid."""
        x, z, half_width, half_depth = self.sections(surface.y)
        radii = np.sqrt(((surface.x - x) / half_width) ** 2 + ((surface.z - z) / half_depth) ** 2)
        clearance: Floats = np.maximum(radii - 1, 0) * half_depth
        return clearance


def cast_rays(solids: Iterable[Solid], across: Floats, y: Floats, turn: float) -> Surface:
    """Follow parallel rays to the nearest solid.

    ``y`` is a column of levels, and ``across`` places each ray along its level, to the viewer's
    right. A positive ``turn``, in radians, shows the patient's left side.
    """
    cos, sin = math.cos(turn), math.sin(turn)
    depth = np.full_like(across, BACKDROP)
    inset = np.full_like(across, -np.inf)
    for solid in solids:
        x, z, half_width, half_depth = solid.sections(y)
        reach = np.hypot(half_width * cos, half_depth * sin)
        offset = across - (x * cos - z * sin)
        inside = reach - np.abs(offset)
        along = np.clip(offset / reach, -1, 1)
        slant = (half_width**2 - half_depth**2) * cos * sin / reach
        bulge = half_width * half_depth / reach
        front = x * sin + z * cos + slant * along + bulge * np.sqrt(1 - along**2)
        depth = np.maximum(depth, front + FALLOFF * np.minimum(inside, 0))
        inset = np.maximum(inset, inside)
    return Surface(across * cos + depth * sin, y, depth * cos - across * sin, inset)


@dataclass(frozen=True, eq=False)
class Breast:
    """One breast's place, size and shape."""

    side: Side
    centre: Point
    radius: float
    solid: Solid

    def point(self, *, outwards: float, down: float) -> Point:
        """Return the point of skin this many radii from the centre, seen from the front."""
        x = self.centre.x + OUTWARDS[self.side] * outwards * self.radius
        y = self.centre.y + down * self.radius
        across, level = np.array([[x], [y]], np.float32)
        return Point(x, y, cast_rays([self.solid], across, level, turn=0).z.item())


@dataclass(frozen=True, eq=False)
class Body:
    """The solids that make up one patient."""

    trunk: Solid
    arms: list[Solid]
    breasts: dict[Side, Breast]
    half_width: float

    @property
    def solids(self) -> list[Solid]:
        return [self.trunk, *self.arms, *(breast.solid for breast in self.breasts.values())]


def random_body(rng: Generator) -> Body:
    """Return a body of random proportions."""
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
    z, width, depth = _smooth_curves(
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
    """Make an arm. ``spread`` is its slope from the vertical, ``chest`` the chest's half-width."""
    x, z, girth = _smooth_curves(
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
    """Make a breast: a half ball below the centre, and above it a taper into the chest."""
    latitude = np.linspace(-np.pi / 2, np.pi / 2, 65)
    down = np.sin(latitude) * np.where(latitude < 0, 2.2, 1) * radius
    girth = np.cos(latitude) * radius
    rise = np.maximum(-down, 0)
    x = centre.x + OUTWARDS[side] * 0.15 * down
    z = centre.z - 0.65 * rise**2 / (rise + 0.5 * radius)
    # A solid's ends go on for ever, so both are tucked away inside the trunk.
    x[[0, -1]] = z[[0, -1]] = 0
    return Solid(centre.y + down, x, z, girth, girth)


def _smooth_curves(*landmarks: tuple[float, ...]) -> list[Doubles]:
    """Return a smooth curve over ``LEVELS`` for each column but the first, which holds levels."""
    y, *columns = np.transpose(landmarks)
    offsets = np.linspace(-2, 2, 17)
    weights = np.exp(-(offsets**2) / 2)
    nearby = LEVELS[:, None] + SMOOTHING * offsets
    return [np.interp(nearby, y, column) @ weights / weights.sum() for column in columns]
