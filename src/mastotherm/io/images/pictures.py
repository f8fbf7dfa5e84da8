"""JPEG, PNG, BMP and TIFF: radiometric JPEGs, floats, counts, or pictures without temperatures."""

import io
import logging
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram
from mastotherm.io.images import common, flir
from mastotherm.io.images.colour_tables import carried_palettes
from mastotherm.io.images.common import Data, Frames, check_shape, from_numbers, unit_named
from mastotherm.io.images.palettes import read_render

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF")

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters is raised


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the frame of a JPEG, PNG or BMP file, with its temperatures if it has any."""
    with decoding("picture"):
        picture = open_picture(data)
        radiometric = flir.read_jpeg(getattr(picture, "applist", []), options)
    return radiometric or [partial(_decode, data, options)]


def _decode(data: Data, options: ImageOptions, page: int = 0) -> Thermogram:
    """Decode one page, and turn it upright as its EXIF orientation says."""
    with decoding("picture"):
        picture = open_picture(data)
        picture.seek(page)
        check_shape(picture.height, picture.width)
        format, upright = str(picture.format), ImageOps.exif_transpose(picture)
        if picture.mode.startswith("I"):
            return from_numbers(np.asarray(upright), options, format=format)
        pixels = np.asarray(upright if picture.mode == "L" else upright.convert("RGB"))
    return read_render(pixels, format, carried_palettes(getattr(picture, "applist", [])))


def shape_of(path: Path) -> tuple[int, int]:
    """Return the rows and columns as a viewer shows them, also of a radiometric JPEG."""
    with decoding("picture"), Image.open(path, formats=_FORMATS) as picture:
        is_turned = picture.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return picture.size if is_turned else (picture.height, picture.width)


def open_picture(data: Data) -> Image.Image:
    """Open a picture, and parse only its header."""
    try:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise ReadError(
            f"it has far more pixels than the limit of {common.MAX_PIXELS:,}."
        ) from None
    except UnidentifiedImageError:
        raise ReadError("the picture's header is damaged or cut off.") from None


def read_tiff(data: Data, options: ImageOptions) -> Frames:
    """Read a frame from each page of a TIFF file: floats, counts or an 8-bit picture."""
    content = bytes(data)
    with decoding("TIFF"), tifffile.TiffFile(io.BytesIO(content)) as file:
        pages = [page.aspage() for page in islice(file.pages, common.MAX_FRAMES + 1)]
        check_shape(frames=len(pages))
        return [
            partial(_decode if page.bitspersample <= 8 else _decode_numbers, content, options, n)
            for n, page in enumerate(pages)
            if n == 0 or not page.is_reduced
        ]


def _decode_numbers(content: bytes, options: ImageOptions, number: int) -> Thermogram:
    with decoding("TIFF"), tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages[number].aspage()
        if len(page.shape) != 2:
            raise ReadError(f"it has {page.samplesperpixel} channels, and temperatures have one.")
        check_shape(*page.shape)
        check_shape(page.tilelength or 1, page.tilewidth or 1)
        orientation = page.tags.valueof("Orientation")
        down = -1 if orientation in (3, 4, 7, 8) else 1
        across = -1 if orientation in (2, 3, 6, 7) else 1
        numbers = page.asarray(maxworkers=1)
        numbers = (numbers.T if orientation in (5, 6, 7, 8) else numbers)[::down, ::across]
        declared, imagej = None, file.imagej_metadata or {}
        if imagej.get("cf") == 0 and (declared := unit_named(str(imagej.get("vunit")))):
            numbers = imagej["c0"] + imagej["c1"] * numbers.astype(np.float64)  # a straight line
            options = ImageOptions()  # the file's own scale comes first
    return from_numbers(numbers, options, format="TIFF", declared=declared)
