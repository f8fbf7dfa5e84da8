"""The nouns that every other part shares.

Sides are the patient's: her right breast is on the left of a frontal image. ``x`` is the column
and ``y`` the row of the array, measured from the centre of the top-left pixel.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


class ViewGroup(StrEnum):
    """Views that are mirror images of each other, and so share a locator and a classifier."""

    FRONTAL = "frontal"
    OBLIQUE = "oblique"
    LATERAL = "lateral"


class View(StrEnum):
    """Named for the side that faces the camera."""

    FRONTAL = "frontal"
    LEFT45 = "left45"
    RIGHT45 = "right45"
    LEFT90 = "left90"
    RIGHT90 = "right90"

    @property
    def group(self) -> ViewGroup:
        if self is View.FRONTAL:
            return ViewGroup.FRONTAL
        return ViewGroup.OBLIQUE if self.endswith("45") else ViewGroup.LATERAL

    @property
    def sides(self) -> tuple[Side, ...]:
        """The breasts that are measured: both from the front, otherwise the near one."""
        return tuple(side for side in Side if self is View.FRONTAL or self.startswith(side))


class Unit(StrEnum):
    CELSIUS = "celsius"


@dataclass(frozen=True, slots=True)
class Circle:
    x: float
    y: float
    radius: float

    def mirrored(self, columns: int) -> "Circle":
        """The same circle in the left-right mirror image of a picture this wide."""
        return Circle(columns - 1 - self.x, self.y, self.radius)


Circles = Mapping[Side, Circle]


@dataclass(frozen=True, slots=True, eq=False)
class Thermogram:
    """One picture: float32 values of shape (rows, columns)."""

    values: Floats
    unit: Unit = Unit.CELSIUS
