"""labelme: a JSON file for each picture."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mastotherm.core.types import DRAWN, Circle
from mastotherm.io.annotations.annotation import (
    Annotation,
    from_ellipse,
    from_polygon,
    stated_shape,
)

#: The key under which an export notes what it wrote. labelme keeps keys that it does not know.
NOTE = "mastotherm"
#: The flag that a person ticks in labelme to take an export's located circles as they are.
ACCEPTED = "accept located circles"

_UNMOVED = 0.01  # pixels; labelme rounds a little as it saves


def marks(document: Mapping[str, Any], path: Path) -> list[Annotation]:
    note = document.get(NOTE, {})
    picture = path.resolve().parent / document["imagePath"].replace("\\", "/")
    accepted = (document.get("flags") or {}).get(ACCEPTED)
    found = []
    for shape in document["shapes"]:
        if circle := _circle(shape):
            circle, source = _as_exported(circle, note) or (circle, DRAWN)
            flags = [name for name, ticked in (shape.get("flags") or {}).items() if ticked]
            found.append(
                Annotation(
                    where=path.name,
                    image=str(note.get("image", os.path.normpath(picture))),
                    circle=circle,
                    label=" ".join([str(shape.get("label") or ""), *flags]),
                    root=str(note.get("root", "")),
                    source=DRAWN if accepted else source,
                    foreign=not note,
                    shape=stated_shape(document.get("imageHeight"), document.get("imageWidth")),
                )
            )
    return found


def _circle(shape: Mapping[str, Any]) -> Circle | None:
    kind = shape.get("shape_type") or "polygon"
    if kind == "circle":
        (x, y), rim = shape["points"]
        radius = math.dist((x, y), rim)
        return from_ellipse(x, y, radius, radius)
    return from_polygon(shape["points"]) if kind == "polygon" else None


def _as_exported(circle: Circle, note: Mapping[str, Any]) -> tuple[Circle, str] | None:
    """The exact circle and its source, if no one has moved it since the export."""
    for row in note.get("circles", []):
        place = row["x"], row["y"], row["radius"]
        if math.dist(place, (circle.x, circle.y, circle.radius)) < _UNMOVED:
            return Circle(*place), row["source"]
    return None
