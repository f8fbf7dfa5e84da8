"""JPEG, PNG and BMP: FLIR's radiometric JPEGs, 16-bit counts, or pictures without temperatures."""

import io
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram, Unit
from mastotherm.io.images import flir
from mastotherm.io.images.common import MOST_PIXELS, Data, Frames, check_shape, from_numbers
from mastotherm.io.images.palettes import grey_levels

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF")


def read(data: Data, options: ImageOptions) -> Frames:
    with decoding("picture"):
        picture = open_picture(data)
        radiometric = flir.read_jpeg(getattr(picture, "applist", []), options)
    return radiometric or [partial(decode, data, options)]


def decode(data: Data, options: ImageOptions, page: int = 0) -> Thermogram:
    """Upright, as its EXIF orientation says."""
    with decoding("picture"):
        picture = open_picture(data)
        picture.seek(page)
        check_shape(picture.height, picture.width)
        format, upright = str(picture.format), ImageOps.exif_transpose(picture)
        if picture.mode.startswith("I"):
            return from_numbers(np.asarray(upright), options, format=format)
        pixels = np.asarray(upright if picture.mode == "L" else upright.convert("RGB"))
    return Thermogram(grey_levels(pixels), Unit.GREY, format=format)


def shape_of(path: Path) -> tuple[int, int]:
    """Rows and columns as a viewer shows them, also of a radiometric JPEG."""
    with decoding("picture"), Image.open(path, formats=_FORMATS) as picture:
        is_turned = picture.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return picture.size if is_turned else (picture.height, picture.width)


def open_picture(data: Data) -> Image.Image:
    """Only the header is parsed."""
    try:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise ReadError(f"it has far more pixels than the limit of {MOST_PIXELS:,}.") from None
    except UnidentifiedImageError:
        raise ReadError("the picture's header is damaged or cut off.") from None
