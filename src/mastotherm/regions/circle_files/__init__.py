"""The circles file: ``image, side, x, y, radius``, and on export ``root, source``."""

from dataclasses import dataclass
from pathlib import Path

from mastotherm.errors import ReadError, concerning
from mastotherm.regions.patches import LEAST_RADIUS
from mastotherm.tables import Row, number, plain, read_table
from mastotherm.thermogram import Circle, Circles, Side, View

DRAWN, LOCATED = "drawn", "located"

COLUMNS = ("image", "side", "x", "y", "radius", "root", "source")

_SPELLINGS = (
    ("image", "file", "filename", "path"),
    ("side",),
    ("x", "cx"),
    ("y", "cy"),
    ("radius", "r"),
)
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
        table = read_table(
            path,
            lambda names: all(names.intersection(spellings) for spellings in _SPELLINGS),
            "It needs a header row with image, side, x, y and radius.",
        )
        columns = [table.column(*spellings) for spellings in _SPELLINGS]
        # A row with neither a side nor a position is a note, or an image without circles.
        rows = [row for row in table.rows if any(row[column] for column in columns[1:4])]
        if not rows:
            raise ReadError("it holds no circles.")
        return [_mark(row, *columns) for row in rows]


def _mark(row: Row, image: str | None, side: str | None, *circle: str | None) -> Mark:
    with concerning(f"line {row.line}"):
        if plain(row[side]) not in _SIDES:
            raise ReadError(f"side is {row[side]!r}. Write left or right, as the patient would.")
        return Mark(
            line=row.line,
            image=row[image],
            side=_SIDES[plain(row[side])],
            circle=Circle(*(_number(row, column) for column in circle)),
            root=row["root"],
            source=plain(row["source"]),
        )


def _number(row: Row, column: str | None) -> float:
    if (value := number(row[column])) is None:
        raise ReadError(f"{column} is {row[column]!r}, which is no number.")
    return value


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
