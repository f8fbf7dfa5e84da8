"""The nouns that every other part shares.

Sides are the patient's: her right breast is on the left of a frontal image. ``x`` is the column
and ``y`` the row of the array, measured from the centre of the top-left pixel.
"""

import datetime
import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.display import Facts, Summarised, facts_html, picture_html

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]

DRAWN, LOCATED = "drawn", "located"
MIN_RADIUS = 8  # image pixels; in a smaller circle there is no texture to measure


class Side(StrEnum):
    """A side of the patient's own body."""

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
    def mirrored(self) -> View:
        """What its mirror image looks like."""
        return View(
            self.replace("left", "right") if "left" in self else self.replace("right", "left")
        )

    @cached_property
    def sides(self) -> tuple[Side, ...]:
        """The breasts that are measured: both from the front, otherwise the near one."""
        return tuple(side for side in Side if self is View.FRONTAL or self.startswith(side))


class Unit(StrEnum):
    """The unit of a thermogram's values."""

    CELSIUS = "celsius"
    GREY = "grey"  # a picture without temperatures: 0 to 255, warmer is brighter


@dataclass(frozen=True, slots=True)
class Circle:
    """A circle in an image's pixels."""

    x: float
    y: float
    radius: float

    def mirrored(self, columns: int) -> Circle:
        """Return the same circle in the mirror image of a picture with so many columns."""
        return Circle(columns - 1 - self.x, self.y, self.radius)

    def dice(self, other: Circle) -> float:
        """Return the Dice overlap with another circle: 1 if they are equal, 0 if separate."""
        apart = math.hypot(self.x - other.x, self.y - other.y)
        small, large = sorted((self.radius, other.radius))
        if apart >= small + large:
            return 0.0
        shared = math.pi * small**2
        if apart > large - small:
            shared = _segment(small, large, apart) + _segment(large, small, apart)
        return 2 * shared / (math.pi * (small**2 + large**2))


def _segment(radius: float, other: float, apart: float) -> float:
    """The area of a circle beyond the chord where another one crosses it."""
    cosine = (apart**2 + radius**2 - other**2) / (2 * apart * radius)
    angle = 2 * math.acos(max(-1, min(1, cosine)))
    return radius**2 * (angle - math.sin(angle)) / 2


@dataclass(frozen=True, slots=True)
class BreastRegion:
    """One breast in one image.

    Attributes:
        side: The patient's side.
        circle: Where the breast is, or None if it is absent.
        source: ``"drawn"`` if a person said so, and ``"located"`` if the locator did.
        rater: That person's name, unless the region was imported from a file.
    """

    side: Side
    circle: Circle | None
    source: str = DRAWN
    rater: str | None = None

    @property
    def present(self) -> bool:
        return self.circle is not None


Circles = Mapping[Side, Circle]
Regions = Mapping[Side, BreastRegion]


def circles_of(regions: Regions) -> Circles:
    """Return the circles of the breasts that are present, the left one first."""
    return {side: region.circle for side, region in sorted(regions.items()) if region.circle}


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Thermogram(Summarised):
    """One picture: float32 values of shape (rows, columns), and what its file says of it."""

    values: Floats
    unit: Unit = Unit.CELSIUS
    _: KW_ONLY
    format: str | None = None
    #: How a text file writes its numbers, which tells apart the programs that export them.
    #: For a colour picture, its palette.
    dialect: str | None = None
    camera: str | None = None
    #: When it was taken, by the camera's clock.
    time: datetime.datetime | None = None
    #: What was repaired in its pixels.
    notes: Sequence[str] = ()

    def _facts(self) -> Facts:
        low, high = (np.nanmin(self.values), np.nanmax(self.values))
        return {
            "size": " × ".join(map(str, self.values.shape[::-1])),
            "range": f"{low:.1f} to {high:.1f} {self.unit}",
            "format": self.format,
            "camera": self.camera,
            "time": self.time,
        }

    def _repr_html_(self) -> str:
        return picture_html(self.values) + facts_html("Thermogram", self._facts())

    @property
    def date(self) -> datetime.date | None:
        return self.time and self.time.date()
