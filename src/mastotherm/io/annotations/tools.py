"""Files from the drawing tools labelme, VGG Image Annotator (VIA) and CVAT."""

import json
import math
import os
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.text import plain
from mastotherm.core.types import DRAWN, Circle, Side
from mastotherm.io import files
from mastotherm.io.annotations.annotation import ABSENT, CORNER, Annotation
from mastotherm.io.images.common import LARGEST_FILE, check_size, read_within_limit
from mastotherm.io.images.pictures import shape_of

#: The key under which an export notes what it wrote. labelme keeps keys that it does not know.
NOTE = "mastotherm"
#: The flag that a person ticks in labelme to take an export's located circles as they are.
ACCEPTED = "accept located circles"
#: The flags that declare a breast absent.
MISSING = {str(side): f"{side} breast absent" for side in Side}

_UNMOVED = 0.01  # pixels; labelme rounds a little as it saves
_IN_CVAT_DOWNLOAD = "annotations.xml"
#: Attributes that say what an outline is. Others, such as "finding", say something about it.
_NAMING = re.compile(
    r"((region|object|roi|shape) ?)?(label|name|type|class|category|kind)?s?"
    r"|(body )?part|structure|anatomy|tipo|nome|nombre"
)
_BREAST = re.compile(r"breast|mama|brust|sein|seno")


def read_json(path: Path) -> list[Annotation]:
    """Read labelme's JSON file for one picture, or a VIA export or project."""
    text = files.decode(read_within_limit(path))
    with decoding("JSON"):
        document = json.loads(text)
        return list((_from_labelme if "shapes" in document else _from_via)(document, path))


def _from_labelme(document: Mapping[str, Any], path: Path) -> Iterator[Annotation]:
    note = document.get(NOTE, {})
    picture = path.resolve().parent / document["imagePath"].replace("\\", "/")
    ticked = document.get("flags") or {}
    annotation = partial(
        Annotation,
        where=path.name,
        image=str(note.get("image", os.path.normpath(picture))),
        root=str(note.get("root", "")),
        foreign=not note,
        shape=_stated_shape(document.get("imageHeight"), document.get("imageWidth")),
    )
    for shape in document["shapes"]:
        if circle := _labelme_circle(shape):
            circle, source = _as_exported(circle, note)
            yield annotation(
                circle=circle,
                label=str(shape.get("label") or ""),
                remarks=_words(shape.get("flags") or {}),
                source=DRAWN if ticked.get(ACCEPTED) else source,
            )
    for side in (side for side, flag in MISSING.items() if ticked.get(flag)):
        yield annotation(circle=Circle(0, 0, 0), label=side, source=ABSENT)


def _labelme_circle(shape: Mapping[str, Any]) -> Circle | None:
    kind = shape.get("shape_type") or "polygon"
    if kind == "circle":
        (x, y), rim = shape["points"]
        radius = math.dist((x, y), rim)
        return _from_ellipse(x, y, radius, radius)
    return _from_polygon(shape["points"]) if kind == "polygon" else None


def _as_exported(circle: Circle, note: Mapping[str, Any]) -> tuple[Circle, str]:
    """Return the exported circle and its source if no one has moved it, and else the drawn one."""
    for row in note.get("circles", []):
        place = row["x"], row["y"], row["radius"]
        if None not in place and math.dist(place, (circle.x, circle.y, circle.radius)) < _UNMOVED:
            return Circle(*place), row["source"]
    return circle, DRAWN


def _from_via(document: Mapping[str, Any], path: Path) -> Iterator[Annotation]:
    """Yield the circles of an export or a project, and none from JSON of another kind."""
    for entry in document.get("_via_img_metadata", document).values():
        if not (isinstance(entry, dict) and "regions" in entry):
            continue
        name, regions, shape = entry["filename"].replace("\\", "/"), entry["regions"], None
        # VIA does not say how large the picture is, but it often lies beside the file.
        with suppress(ReadError):
            shape = shape_of(path.parent / name)
        for region in regions.values() if isinstance(regions, dict) else regions:  # a dict in VIA 1
            if circle := _via_circle(region["shape_attributes"]):
                words = _described("", region.get("region_attributes") or {})
                yield Annotation(where=name, image=name, circle=circle, shape=shape, **words)


def _described(label: str, attributes: Mapping[str, object]) -> dict[str, Any]:
    """Sort an outline's words into label and remarks. Called a breast once, it is one."""
    words = {key: _words(value) for key, value in attributes.items()}
    names = [label, *(words[key] for key in words if _NAMING.fullmatch(plain(key)))]
    breasts = [name for name in names if _BREAST.search(plain(name))]
    return {"label": " ".join(breasts or names), "remarks": " ".join([label, *words.values()])}


def _via_circle(shape: Mapping[str, Any]) -> Circle | None:
    match shape.get("name"):
        case "circle":
            return _from_ellipse(shape["cx"], shape["cy"], shape["r"], shape["r"])
        case "ellipse":
            return _from_ellipse(shape["cx"], shape["cy"], shape["rx"], shape["ry"])
        case "polygon":
            return _from_polygon([*zip(shape["all_points_x"], shape["all_points_y"], strict=True)])
    return None


def _words(value: object) -> str:
    """Return the words of a text, a choice, or the ticked ones of a set of boxes."""
    if isinstance(value, dict):
        return " ".join(name for name, ticked in value.items() if ticked)
    return str(value)


def is_cvat_download(path: Path) -> bool:
    """Tell whether a file is a ZIP file from CVAT. A workbook is a ZIP file too."""
    if not zipfile.is_zipfile(path):
        return False
    with decoding("ZIP file"), zipfile.ZipFile(path) as archive:
        return _IN_CVAT_DOWNLOAD in archive.namelist()


def read_cvat(path: Path) -> list[Annotation]:
    """Read “CVAT for images 1.1”: the XML file, or the ZIP file that it is downloaded in."""
    if is_cvat_download(path):
        with decoding("ZIP file"), zipfile.ZipFile(path) as archive:
            check_size(archive.getinfo(_IN_CVAT_DOWNLOAD).file_size, LARGEST_FILE)
            data = archive.read(_IN_CVAT_DOWNLOAD)
    else:
        data = read_within_limit(path)
    text = files.decode(data).lstrip()
    with decoding("XML"):
        return [
            Annotation(
                where=image.attrib["name"],
                image=image.attrib["name"],
                circle=circle,
                shape=_stated_shape(image.get("height"), image.get("width")),
                **_described(
                    shape.get("label", ""), {a.get("name", ""): a.text or "" for a in shape}
                ),
            )
            for image in ElementTree.fromstring(text).findall("image")
            for shape in image
            if (circle := _cvat_circle(shape))
        ]


def _cvat_circle(shape: ElementTree.Element) -> Circle | None:
    if shape.tag == "ellipse":
        return _from_ellipse(*(shape.attrib[name] for name in ("cx", "cy", "rx", "ry")))
    if shape.tag == "polygon":
        return _from_polygon(re.split("[,;]", shape.attrib["points"]))
    return None


def _stated_shape(height: Any, width: Any) -> tuple[int, int] | None:
    shape = int(float(height or 0)), int(float(width or 0))
    return shape if min(shape) > 0 else None


def _from_ellipse(x: Any, y: Any, across: Any, down: Any) -> Circle:
    """Return the circle of equal area, from a drawing tool's centre and half-axes."""
    return Circle(float(x) - CORNER, float(y) - CORNER, math.sqrt(float(across) * float(down)))


def _from_polygon(points: Any) -> Circle | None:
    """Return the circle of equal area and centroid, or None for a stray click without area."""
    moments = cv2.moments(np.array(points, np.float32).reshape(-1, 1, 2) - np.float32(CORNER))
    if not (area := moments["m00"]):
        return None
    return Circle(moments["m10"] / area, moments["m01"] / area, math.sqrt(area / math.pi))
