"""Shapes made of stacked ellipses, and how they look from any side.

A level ray meets an ellipse in closed form, so a body built from these needs no mesh. Lengths are
in centimetres: ``x`` runs to the patient's left, ``y`` down and ``z`` forwards.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mastotherm.core.types import Doubles, Floats

BACKDROP = -20.0  # the depth at which a ray that hits nothing stops
FALLOFF = 30.0  # depth lost per centimetre beyond an outline, so that a near miss stays near


class Point(NamedTuple):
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
        """The ``x``, ``z``, half-width and half-depth at each level. The ends go on unchanged."""
        return [
            np.interp(y, self.y, np.broadcast_to(values, self.y.shape)).astype(np.float32)
            for values in (self.x, self.z, self.half_width, self.half_depth)
        ]

    def clearance(self, surface: Surface) -> Floats:
        """Roughly how far each point stands off this solid."""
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
