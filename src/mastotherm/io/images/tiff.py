"""TIFF: floats, counts or 8-bit pictures, a frame for each page."""

import io
import logging
from functools import partial
from itertools import islice

import numpy as np
import tifffile

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram
from mastotherm.io.images import pictures
from mastotherm.io.images.common import (
    MOST_FRAMES,
    Data,
    Frames,
    check_frames,
    check_shape,
    from_numbers,
)
from mastotherm.io.images.header import unit_named

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters is raised

# By the Orientation tag: whether to transpose, and then the steps along rows and columns.
_TURNS = {
    2: (0, 1, -1),
    3: (0, -1, -1),
    4: (0, -1, 1),
    5: (1, 1, 1),
    6: (1, 1, -1),
    7: (1, -1, -1),
    8: (1, -1, 1),
}


def read(data: Data, options: ImageOptions) -> Frames:
    content = bytes(data)
    with decoding("TIFF"), tifffile.TiffFile(io.BytesIO(content)) as file:
        pages = [page.aspage() for page in islice(file.pages, MOST_FRAMES + 1)]
        check_frames(len(pages))
        return [
            partial(
                pictures.decode if page.bitspersample <= 8 else _numbers, content, options, number
            )
            for number, page in enumerate(pages)
            if number == 0 or not page.is_reduced
        ]


def _numbers(content: bytes, options: ImageOptions, number: int) -> Thermogram:
    with decoding("TIFF"), tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages[number].aspage()
        if len(page.shape) != 2:
            raise ReadError(f"it has {page.samplesperpixel} channels, and temperatures have one.")
        check_shape(*page.shape)
        check_shape(page.tilelength or 1, page.tilewidth or 1)
        transpose, down, across = _TURNS.get(page.tags.valueof("Orientation"), (0, 1, 1))
        numbers = page.asarray(maxworkers=1)
        numbers = (numbers.T if transpose else numbers)[::down, ::across]
        declared, imagej = None, file.imagej_metadata or {}
        if imagej.get("cf") == 0 and (declared := unit_named(str(imagej.get("vunit")))):
            numbers = imagej["c0"] + imagej["c1"] * numbers.astype(np.float64)  # a straight line
            options = ImageOptions()  # the file's own scale comes first
    return from_numbers(numbers, options, format="TIFF", declared=declared)
