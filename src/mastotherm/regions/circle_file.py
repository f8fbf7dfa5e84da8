"""The circles file: ``image, side, x, y, radius``, and on export ``root, source``."""

import math
from dataclasses import dataclass
from pathlib import Path

from mastotherm.errors import ReadError, concerning
from mastotherm.regions.patches import LEAST_RADIUS
from mastotherm.tables import Row, plain, read_table
from mastotherm.thermogram import Circle, Circles, Side, View

DRAWN, LOCATED = "drawn", "located"

_COLUMNS = {
    "image": ("file", "filename", "path"),
    "side": (),
    "x": ("cx",),
    "y": ("cy",),
    "radius": ("r",),
}
_SIDES = {"left": Side.LEFT, "l": Side.LEFT, "right": Side.RIGHT, "r": Side.RIGHT}


@dataclass(frozen=True, kw_only=True)
class Mark:
    """One row."""

    line: int
    image: str
    side: Side
    circle: Circle
    root: str
    source: str


def read_marks(path: Path) -> list[Mark]:
    with concerning(path):
        marks = [_mark(row) for row in read_table(path, _COLUMNS) if row["side"] or row["radius"]]
        if not marks:
            raise ReadError("it holds no circles.")
    return marks


def _mark(row: Row) -> Mark:
    with concerning(f"line {row.line}"):
        if (side := _SIDES.get(plain(row["side"]))) is None:
            raise ReadError(f"side is {row['side']!r}. Write left or right, as the patient would.")
        return Mark(
            line=row.line,
            image=row["image"].replace("\\", "/").removeprefix("./"),
            side=side,
            circle=Circle(*(_number(row, column) for column in ("x", "y", "radius"))),
            root=row["root"],
            source=plain(row["source"]),
        )


def _number(row: Row, column: str) -> float:
    try:
        number = float(row[column].replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ReadError(f"{column} is {row[column]!r}, which is no number.")
    return number


def check_circles(circles: Circles, view: View, rows: int, columns: int) -> None:
    """Refuse circles that cannot have been drawn on this image as the file format means them."""
    for side, circle in circles.items():
        if side not in view.sides:
            raise ReadError(f"a {view} view has no circle for the {side} breast.")
        inside = 0 <= circle.x <= columns and 0 <= circle.y <= rows
        if not inside or not LEAST_RADIUS <= circle.radius <= max(rows, columns):
            raise ReadError(
                f"the {side} circle (x {circle.x:g}, y {circle.y:g}, radius {circle.radius:g}) "
                f"does not suit an image of {rows} rows and {columns} columns.\n"
                f"Give it in that image's pixels, with a radius of {LEAST_RADIUS} or more."
            )
    if len(circles) == 2 and circles[Side.LEFT].x < circles[Side.RIGHT].x:
        raise ReadError(
            "left and right look swapped.\n"
            "Sides are the patient's: her right breast is on the left of a frontal image."
        )
