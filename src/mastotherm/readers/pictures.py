"""JPEG, PNG and BMP: FLIR's radiometric JPEGs, 16-bit counts, or pictures without temperatures."""

import io
from functools import partial

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from mastotherm.errors import ReadError, decoding
from mastotherm.options import ImageOptions
from mastotherm.readers import flir
from mastotherm.readers.common import MOST_PIXELS, Data, Frames, check_shape, from_numbers
from mastotherm.readers.palettes import grey_levels
from mastotherm.thermogram import Thermogram, Unit


def read(data: Data, options: ImageOptions) -> Frames:
    with decoding("picture"):
        picture = _open(data)
        radiometric = flir.read_jpeg(getattr(picture, "applist", []), options)
    return radiometric or [partial(decode, data, options)]


def decode(data: Data, options: ImageOptions, page: int = 0) -> Thermogram:
    """Upright, as its EXIF orientation says."""
    with decoding("picture"):
        picture = _open(data)
        picture.seek(page)
        check_shape(picture.height, picture.width)
        format, upright = str(picture.format), ImageOps.exif_transpose(picture)
        if picture.mode.startswith("I"):
            return from_numbers(np.asarray(upright), options, format=format)
        pixels = np.asarray(upright if picture.mode == "L" else upright.convert("RGB"))
    return Thermogram(grey_levels(pixels), Unit.GREY, format=format)


def _open(data: Data) -> Image.Image:
    """Only the header is parsed."""
    try:
        return Image.open(io.BytesIO(data), formats=["JPEG", "PNG", "BMP", "TIFF"])
    except Image.DecompressionBombError:
        raise ReadError(f"it has far more pixels than the limit of {MOST_PIXELS:,}.") from None
    except UnidentifiedImageError:
        raise ReadError("the picture's header is damaged or cut off.") from None
