"""What every format is read into."""

import math
import re
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from mastotherm.core.types import DRAWN, Circle, Side
from mastotherm.io.tables import plain

#: In the ``source`` column of a table, this declares a breast absent.
ABSENT = "absent"

#: Drawing tools measure from the top-left pixel's corner, and we from its centre.
CORNER = 0.5

_SIDE_WORDS = {
    Side.LEFT: re.compile(r"left|\bl\b|esquerd|izquierd|\blink|gauche"),
    Side.RIGHT: re.compile(r"(?<!b)right|\br\b|direit|derech|\brecht|droit"),
}
_NO_BREAST = re.compile(r"nipple|areola|armpit|axil|tumou?r|lesion|nodul|hot ?spot|mamilo|pezon")


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """One circle, as its file gives it."""

    #: The line or the file, for messages.
    where: str
    image: str
    circle: Circle
    label: str
    root: str = ""
    source: str = DRAWN
    #: Not our own table or export, so it knows neither our files' names nor whose left is meant.
    foreign: bool = True
    #: Rows and columns of the picture that it was drawn on, if known.
    shape: tuple[int, int] | None = None

    @property
    def side(self) -> Side | None:
        """What its label claims, if that is one side."""
        named = [side for side, words in _SIDE_WORDS.items() if words.search(plain(self.label))]
        return named[0] if len(named) == 1 else None

    @property
    def is_breast(self) -> bool:
        return not _NO_BREAST.search(plain(self.label))


def stated_shape(height: Any, width: Any) -> tuple[int, int] | None:
    shape = int(float(height or 0)), int(float(width or 0))
    return shape if min(shape) > 0 else None


def from_ellipse(x: Any, y: Any, across: Any, down: Any) -> Circle:
    """The circle of equal area, from a drawing tool's centre and half-axes."""
    return Circle(float(x) - CORNER, float(y) - CORNER, math.sqrt(float(across) * float(down)))


def from_polygon(points: Any) -> Circle | None:
    """The circle of equal area and centroid, unless a stray click made a polygon without area."""
    moments = cv2.moments(np.array(points, np.float32).reshape(-1, 1, 2) - np.float32(CORNER))
    if not (area := moments["m00"]):
        return None
    return Circle(moments["m10"] / area, moments["m01"] / area, math.sqrt(area / math.pi))
