"""Our own table: ``image, side, x, y, radius``, and on export ``root, source``."""

from mastotherm.core.errors import ReadError, concerning
from mastotherm.core.text import plain
from mastotherm.core.types import Circle
from mastotherm.io.annotations.annotation import ABSENT, Annotation
from mastotherm.io.tables import Row, Source, number, read_table

COLUMNS = ("image", "side", "x", "y", "radius", "root", "source")

_NEEDED = (("image", "file", "filename", "path"), ("x", "cx"), ("y", "cy"), ("radius", "r"))


def read(path: Source) -> list[Annotation]:
    """Read an annotation from each row of a table of circles."""
    table = read_table(
        path,
        lambda names: all(map(names.intersection, _NEEDED)),
        "It needs a header row with image, side, x, y and radius.",
    )
    side = table.column("side")
    image, x, y, radius = (table.column(*each) for each in _NEEDED)
    # A row with neither a side nor a position is a note, or an image without circles.
    rows = [row for row in table.rows if row[side] or row[x] or row[y]]
    return [_annotation(row, row[image], row[side], x, y, radius) for row in rows]


def _annotation(row: Row, image: str, label: str, *circle: str | None) -> Annotation:
    with concerning(where := f"line {row.line}"):
        source = plain(row["source"])
        x, y, radius = (0 if source == ABSENT else _number(row, column) for column in circle)
        annotation = Annotation(
            where=where,
            image=image,
            circle=Circle(x, y, radius),
            label=label,
            root=row["root"],
            source=source,
            foreign=False,
        )
        if (label or source == ABSENT) and not annotation.side:
            raise ReadError(f"side is {label!r}. Write left or right, as the patient would.")
    return annotation


def _number(row: Row, column: str | None) -> float:
    if (value := number(row[column])) is None:
        raise ReadError(f"{column} is {row[column]!r}, which is no number.")
    return value
