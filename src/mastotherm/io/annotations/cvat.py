"""“CVAT for images 1.1”: the XML file, or the ZIP file that it is downloaded in."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from mastotherm.core.errors import decoding
from mastotherm.core.types import Circle
from mastotherm.io import files
from mastotherm.io.annotations.annotation import (
    Annotation,
    from_ellipse,
    from_polygon,
    stated_shape,
)
from mastotherm.io.images.common import LARGEST_FILE, check_size, read_within_limit

_IN_DOWNLOAD = "annotations.xml"


def is_download(path: Path) -> bool:
    """A workbook is a ZIP file too."""
    if not zipfile.is_zipfile(path):
        return False
    with decoding("ZIP file"), zipfile.ZipFile(path) as archive:
        return _IN_DOWNLOAD in archive.namelist()


def read_download(path: Path) -> list[Annotation]:
    with decoding("ZIP file"), zipfile.ZipFile(path) as archive:
        check_size(archive.getinfo(_IN_DOWNLOAD).file_size, LARGEST_FILE)
        return _marks(archive.read(_IN_DOWNLOAD))


def read(path: Path) -> list[Annotation]:
    return _marks(read_within_limit(path))


def _marks(data: bytes) -> list[Annotation]:
    text = files.decode(data).lstrip()
    with decoding("XML"):
        return [
            Annotation(
                where=image.attrib["name"],
                image=image.attrib["name"],
                circle=circle,
                label=" ".join([shape.get("label", ""), *shape.itertext()]),
                shape=stated_shape(image.get("height"), image.get("width")),
            )
            for image in ElementTree.fromstring(text).findall("image")
            for shape in image
            if (circle := _circle(shape))
        ]


def _circle(shape: ElementTree.Element) -> Circle | None:
    if shape.tag == "ellipse":
        return from_ellipse(*(shape.attrib[name] for name in ("cx", "cy", "rx", "ry")))
    if shape.tag == "polygon":
        return from_polygon(re.split("[,;]", shape.attrib["points"]))
    return None
