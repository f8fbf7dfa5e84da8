"""The VGG Image Annotator's JSON: an export, or a project."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mastotherm.core.errors import ReadError
from mastotherm.core.types import Circle
from mastotherm.io.annotations.annotation import Annotation, from_ellipse, from_polygon
from mastotherm.io.images.pictures import shape_of


def marks(document: Mapping[str, Any], path: Path) -> list[Annotation]:
    """None from a JSON file of another kind."""
    entries = document.get("_via_img_metadata", document).values()
    return [
        mark
        for entry in entries
        if isinstance(entry, dict) and "regions" in entry
        for mark in _of_picture(entry, path)
    ]


def _of_picture(entry: Mapping[str, Any], path: Path) -> Iterator[Annotation]:
    name, regions, shape = entry["filename"].replace("\\", "/"), entry["regions"], None
    # VIA does not say how large the picture is, but it often lies beside the file.
    with suppress(ReadError):
        shape = shape_of(path.parent / name)
    for region in regions.values() if isinstance(regions, dict) else regions:  # a dict in VIA 1
        if circle := _circle(region["shape_attributes"]):
            label = " ".join(map(_words, (region.get("region_attributes") or {}).values()))
            yield Annotation(where=name, image=name, circle=circle, label=label, shape=shape)


def _circle(shape: Mapping[str, Any]) -> Circle | None:
    match shape.get("name"):
        case "circle":
            return from_ellipse(shape["cx"], shape["cy"], shape["r"], shape["r"])
        case "ellipse":
            return from_ellipse(shape["cx"], shape["cy"], shape["rx"], shape["ry"])
        case "polygon":
            return from_polygon([*zip(shape["all_points_x"], shape["all_points_y"], strict=True)])
    return None


def _words(value: object) -> str:
    """Of a text, a choice, or the ticked ones of a set of boxes."""
    if isinstance(value, dict):
        return " ".join(name for name, ticked in value.items() if ticked)
    return str(value)
