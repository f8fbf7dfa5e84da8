"""Telling rows and columns from frames and colours, in arrays that do not name their axes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram, Unit
from mastotherm.io.images.common import LARGEST_FILE, Frames, check_shape, check_size
from mastotherm.io.images.palettes import grey_levels
from mastotherm.io.images.units import from_numbers

Array = NDArray[Any]

_SENSORS = (1, 5 / 4, 4 / 3)  # the longer side over the shorter
_ONE_EACH = "Save each picture in a file of its own, as numbers of shape (rows, columns)."


def read(
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    load: Callable[[], Array],
    options: ImageOptions,
    format: str,
) -> Frames:
    """Return the frames of an array, which ``load`` gives once its shape has passed the limits."""
    sizes = tuple(size for size in shape if size != 1)
    if dtype.kind not in "uif" or len(sizes) not in (2, 3):
        raise ReadError(f"it holds {dtype} of shape {shape}, which is no picture.\n{_ONE_EACH}")
    sizes = (1, *sizes)[-3:]
    if (axis := frame_axis(sizes)) is None:
        raise ReadError(f"its shape {shape} does not show which axis counts frames.\n{_ONE_EACH}")
    rows, columns = sizes[:2] if axis else sizes[1:]
    check_shape(rows, columns, sizes[axis])
    check_size(math.prod(sizes) * dtype.itemsize, LARGEST_FILE)

    def planes(which: int | slice) -> Array:
        # Copied at once: a file cannot be closed while an array still points into it.
        return np.array(np.moveaxis(load().reshape(sizes), axis, 0)[which])

    if sizes[axis] in (3, 4) and (picture := _one_picture(planes(slice(3)))) is not None:
        return [partial(frame, picture, options, format)]
    return [
        partial(lambda number: frame(planes(number), options, format), number)
        for number in range(sizes[axis])
    ]


def frame_axis(shape: tuple[int, ...]) -> int | None:
    """Return whether the first or the last of three axes counts frames, if the shape shows it."""
    sides = {0: shape[1:], 2: shape[:2]}
    short = [axis for axis in sides if 2 * shape[axis] <= min(sides[axis])]
    usual = [
        axis
        for axis, own in sides.items()
        if any(math.isclose(max(own), ratio * min(own), rel_tol=0.01) for ratio in _SENSORS)
    ]
    return short[0] if short else usual[0] if len(usual) == 1 else None


def _one_picture(planes: Array) -> Array | None:
    """Return the picture whose colours these three planes are, or None if they are frames."""
    low, high = float(planes.min()), float(planes.max())
    if planes.dtype.kind == "f" and low >= 0 and high <= 1:
        planes = np.rint(planes * 255).astype(np.uint8)
    elif low >= 0 and 128 < high <= 255 and (planes == planes.round()).all():
        planes = planes.astype(np.uint8)
    if planes.dtype == np.uint8:
        return np.moveaxis(planes, 0, -1)
    return planes[0] if _all_equal(planes) else None


def one_channel(numbers: Array) -> Array:
    """Return what all channels of (rows, columns, channels) hold. An alpha channel is left out."""
    channels = np.moveaxis(np.atleast_3d(numbers), -1, 0)
    if not _all_equal(channels[:-1] if len(channels) in (2, 4) else channels):
        raise ReadError(
            f"it has {len(channels)} different channels of {8 * numbers.itemsize} bits, and "
            "temperatures have one.\nSave that channel alone, or a colour render with 8 bits."
        )
    return np.asarray(channels[0])


def _all_equal(planes: Array) -> bool:
    return all(np.array_equal(plane, planes[0], equal_nan=True) for plane in planes[1:])


def upright(numbers: Array, orientation: int | None) -> Array:
    """Turn a picture as its EXIF or TIFF orientation says."""
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return (numbers.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else numbers)[::down, ::across]


def frame(numbers: Array, options: ImageOptions, format: str) -> Thermogram:
    """Convert one plane. Bytes are a picture, and other numbers are temperatures or counts."""
    if numbers.dtype == np.uint8:
        return Thermogram(grey_levels(numbers), Unit.GREY, format=format)
    return from_numbers(numbers, options, format=format)
