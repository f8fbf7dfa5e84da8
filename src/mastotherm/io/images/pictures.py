"""JPEG, PNG and BMP: radiometric JPEGs, counts, or pictures without temperatures."""

import io
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram
from mastotherm.io.images import arrays, common, flir
from mastotherm.io.images.colour_tables import carried_palettes
from mastotherm.io.images.common import EXPORT_AGAIN, Data, Frames, check_shape
from mastotherm.io.images.palettes import read_render
from mastotherm.io.images.units import from_numbers

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF")
_PNG_DEPTH = 24  # the offset of the bits in each channel


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the frame of a JPEG, PNG or BMP file, with its temperatures if it has any."""
    with decoding("picture"):
        picture = open_picture(data)
        radiometric = flir.read_jpeg(getattr(picture, "applist", []), options)
    return radiometric or [partial(decode, data, options)]


def decode(data: Data, options: ImageOptions, page: int = 0) -> Thermogram:
    """Decode one page, and turn it upright as its EXIF orientation says."""
    with decoding("picture"):
        picture = open_picture(data)
        picture.seek(page)
        check_shape(picture.height, picture.width)
        if picture.format == "PNG" and data[_PNG_DEPTH] == 16 and picture.mode != "I;16":
            # Pillow would keep only 8 bits of each channel.
            counts = arrays.one_channel(imagecodecs.png_decode(bytes(data)))
            turn = picture.getexif().get(ExifTags.Base.Orientation)
            return from_numbers(arrays.upright(counts, turn), options, format="PNG")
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
            f"it has far more pixels than the limit of {common.MAX_PIXELS:,}.\n"
            "Export it at the camera's own size."
        ) from None
    except UnidentifiedImageError:
        raise ReadError(f"the picture's header is damaged or cut off.\n{EXPORT_AGAIN}") from None
