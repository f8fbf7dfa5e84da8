"""Our own table: ``image, side, x, y, radius``, and on export ``root, source``."""

from pathlib import Path

from mastotherm.core.errors import ReadError, concerning
from mastotherm.core.types import Circle
from mastotherm.io.annotations.annotation import ABSENT, Annotation
from mastotherm.io.tables import Row, number, plain, read_table

COLUMNS = ("image", "side", "x", "y", "radius", "root", "source")

_NEEDED = (("image", "file", "filename", "path"), ("x", "cx"), ("y", "cy"), ("radius", "r"))


def read(path: Path) -> list[Annotation]:
    table = read_table(
        path,
        lambda names: all(map(names.intersection, _NEEDED)),
        "It needs a header row with image, side, x, y and radius.",
    )
    side, (image, x, y, radius) = table.column("side"), (table.column(*each) for each in _NEEDED)
    # A row with neither a side nor a position is a note, or an image without circles.
    rows = [row for row in table.rows if row[side] or row[x] or row[y]]
    return [_mark(row, image, side, x, y, radius) for row in rows]


def _mark(row: Row, image: str | None, side: str | None, *circle: str | None) -> Annotation:
    with concerning(where := f"line {row.line}"):
        absent = plain(row["source"]) == ABSENT
        mark = Annotation(
            where=where,
            image=row[image],
            circle=Circle(0, 0, 0)
            if absent
            else Circle(*(_number(row, column) for column in circle)),
            label=row[side],
            root=row["root"],
            source=plain(row["source"]),
            foreign=False,
        )
        if (mark.label or absent) and not mark.side:
            raise ReadError(f"side is {mark.label!r}. Write left or right, as the patient would.")
    return mark


def _number(row: Row, column: str | None) -> float:
    if (value := number(row[column])) is None:
        raise ReadError(f"{column} is {row[column]!r}, which is no number.")
    return value
