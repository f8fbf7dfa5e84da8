"""TIFF: floats, counts or pictures, in pages or in ImageJ's stacks."""

import io
import logging
import math
import re
import struct
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import tifffile
from PIL.TiffImagePlugin import COMPRESSION_INFO

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram
from mastotherm.io.images import arrays, common, pictures
from mastotherm.io.images.common import EXPORT_AGAIN, Data, Frames, check_shape
from mastotherm.io.images.units import from_numbers, unit_named, unused

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_POLYNOMIALS = range(4)  # ImageJ's numbers for a straight line and the next three degrees
_MOST_COLOURS = 8  # channels that ImageJ can overlay
_PIXELS_MISSING = "some of its pixels are missing"

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters is raised


def read(data: Data, options: ImageOptions) -> Frames:
    """Read a frame from each page of a TIFF file, unless the pages are one picture's colours."""
    content = bytes(data)
    with decoding("TIFF"), tifffile.TiffFile(io.BytesIO(content)) as file:
        pages = [page.aspage() for page in islice(file.pages, common.MAX_FRAMES + 1)]
        check_shape(frames=len(pages))
        first, imagej = pages[0], file.imagej_metadata or {}
        # tifffile records the shape of the array that it was given.
        described = file.shaped_metadata if first.is_shaped and len(first.shape) == 2 else None
        shape = tuple(described[0]["shape"]) if described and len(described) == 1 else first.shape
        count = int(imagej.get("images", math.prod(shape) // max(first.size, 1)))
        check_shape(frames=count)
        if count > len(pages) > 1:
            raise ReadError(
                f"it has {len(pages)} of its {count} pages.\nThe file looks cut off. {EXPORT_AGAIN}"
            )
        _check_whole(content, file, pages)
        if imagej.get("channels", 1) > 1 and (
            colours := _channels(content, first, imagej, options)
        ):
            return colours
        if len(shape) == 3 and count > 1 and arrays.frame_axis(shape) == 2:
            return _as_array(content, shape, first, options)
        if count > len(pages):
            return [partial(_frame, content, options, 0, plane) for plane in range(count)]
        pillow_decodes = first.bitspersample <= 8 and first.compression in COMPRESSION_INFO
        is_picture = pillow_decodes and not _declared(imagej)
        return [
            partial(pictures.decode if is_picture else _frame, content, options, number)
            for number, page in enumerate(pages)
            if number == 0 or not page.is_reduced
        ]


def _check_whole(content: bytes, file: tifffile.TiffFile, pages: list[tifffile.TiffPage]) -> None:
    """Raise an error if a page or its pixels lie outside the file. The libraries pass them by."""
    link = file.pages.next_page_offset
    if link and struct.unpack_from(file.tiff.offsetformat, content, link)[0] > pages[-1].offset:
        raise ValueError(f"the pages after page {len(pages)} are missing")
    for page in pages:
        for start, size in zip(page.dataoffsets, page.databytecounts, strict=True):
            if not 0 < start < start + size <= len(content):
                raise ValueError(_PIXELS_MISSING)


def _channels(
    content: bytes, first: tifffile.TiffPage, imagej: Mapping[str, Any], options: ImageOptions
) -> Frames:
    """Return the picture that ImageJ's channels make up, or nothing if they are frames."""
    channels = imagej["channels"]
    may_be_colours = channels == imagej.get("images") in (3, 4) and not _declared(imagej)
    frames = _as_array(content, (channels, *first.shape), first, options) if may_be_colours else []
    if len(frames) == 1:
        return frames
    # tifffile calls any stack's planes channels. They are frames if there is no other axis,
    # and if they are grey or too many to be shown as colours.
    in_colour = imagej.get("mode") in ("composite", "color") and channels <= _MOST_COLOURS
    if in_colour or channels != imagej.get("images"):
        raise ReadError(
            f"it has {channels} channels, and temperatures have one.\n"
            "In ImageJ, choose Image > Color > Split Channels, and save the thermal one. "
            "If they are frames, choose Image > Hyperstacks > Re-order Hyperstack, or give "
            'tifffile metadata={"axes": "TYX"}.'
        )
    return []


def _as_array(
    content: bytes, shape: tuple[int, ...], first: tifffile.TiffPage, options: ImageOptions
) -> Frames:
    @cache
    def load() -> arrays.Array:
        with decoding("TIFF"), tifffile.TiffFile(io.BytesIO(content)) as file:
            return _decoded(file).reshape(shape)

    return arrays.read(shape, np.dtype(first.dtype), load, options, "TIFF")


def _decoded(source: tifffile.TiffFile | tifffile.TiffPage) -> arrays.Array:
    """Decode all pixels. tifffile fills in missing ones, so they differ under two fill values."""
    decode = partial(source.asarray, maxworkers=1)
    numbers = decode(fillvalue=0)
    if not numbers.all() and not np.array_equal(numbers, decode(fillvalue=1), equal_nan=True):
        raise ValueError(_PIXELS_MISSING)
    return numbers


def _frame(
    content: bytes, options: ImageOptions, number: int, plane: int | None = None
) -> Thermogram:
    """Decode a page, or one of the planes that follow each other behind a single directory."""
    with decoding("TIFF"), tifffile.TiffFile(io.BytesIO(content)) as file:
        page, imagej = file.pages[number].aspage(), file.imagej_metadata or {}
        check_shape(page.imagelength, page.imagewidth * page.samplesperpixel * page.imagedepth)
        check_shape(page.tilelength or 1, page.tilewidth or 1)
        if plane is None:
            numbers = _decoded(page)
        elif page.is_final:
            dtype = np.dtype(page.dtype).newbyteorder(file.byteorder)
            start = page.dataoffsets[0] + plane * page.nbytes
            numbers = np.ndarray(page.shape, dtype, content, start)
        else:
            raise ReadError(f"all its pages but one are missing.\n{EXPORT_AGAIN}")
        numbers = np.moveaxis(numbers, 0, -1) if page.axes == "SYX" else numbers
        numbers = arrays.upright(numbers, page.tags.valueof("Orientation"))
        if declared := _declared(imagej):
            return _calibrated(arrays.one_channel(numbers), imagej, declared, options)
        if numbers.dtype == np.uint8:
            return arrays.frame(numbers, options, "TIFF")
    return from_numbers(arrays.one_channel(numbers), options, format="TIFF")


def _declared(imagej: Mapping[str, Any]) -> str | None:
    """Return the unit of ImageJ's calibration. It writes the degree sign as ``\\u00B0``."""
    text = str(imagej.get("vunit", ""))
    return unit_named(re.sub(r"\\u([\da-fA-F]{4})", lambda code: chr(int(code[1], 16)), text))


def _calibrated(
    numbers: arrays.Array, imagej: Mapping[str, Any], unit: str, options: ImageOptions
) -> Thermogram:
    if (function := imagej.get("cf")) in _POLYNOMIALS:
        coefficients = [imagej[f"c{power}"] for power in range(int(imagej["cf"]) + 2)]
        numbers = np.polyval(coefficients[::-1], numbers.astype(np.float64))
        own = from_numbers(
            numbers, replace(options, scale=None, offset=None), format="TIFF", declared=unit
        )
        return unused(own, options, ["scale"], "the file has its own calibration")
    if function is not None:
        raise ReadError(
            "its ImageJ calibration is a curve other than a polynomial.\n"
            "In ImageJ, choose Image > Type > 32-bit, which applies it, and save it again."
        )
    return from_numbers(numbers, options, format="TIFF", declared=unit)
