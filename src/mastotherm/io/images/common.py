"""What all readers share: the limits, and the way from stored numbers to °C."""

import mmap
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError
from mastotherm.core.options import ImageOptions, StoredUnit
from mastotherm.core.text import plain
from mastotherm.core.types import Floats, Mask, Thermogram, Unit

Data = bytes | mmap.mmap
Frames = Sequence[Callable[[], Thermogram]]

LARGEST_FILE = 512 * 2**20  # bytes
MAX_PIXELS = 4096 * 4096  # in a frame
MAX_FRAMES = 1000
MAX_DEAD = 0.02  # of the pixels
KELVIN = 273.15

_UNITS = {
    **dict.fromkeys(("c", "degc", "celsius", "centigrade"), StoredUnit.CELSIUS),
    **dict.fromkeys(("k", "kelvin"), StoredUnit.KELVIN),
    **dict.fromkeys(("f", "degf", "fahrenheit"), StoredUnit.FAHRENHEIT),
}

# glibc returns freed megabytes to the system, and each file would fault them in again, until it
# has seen a larger block freed. This is that block; it is never touched, so it costs nothing.
np.empty(30 * 2**20, np.uint8)


def check_size(size: int, limit: int) -> None:
    """Refuse a size in bytes that is above the limit."""
    if size > limit:
        raise ReadError(f"it has {size / 2**20:,.0f} MB, and the limit is {limit >> 20} MB.")


def read_within_limit(path: Path) -> bytes:
    """Read a file's bytes, unless it is larger than `LARGEST_FILE`."""
    check_size(path.stat().st_size, LARGEST_FILE)
    return path.read_bytes()


def check_shape(rows: int = 1, columns: int = 1, frames: int = 1) -> None:
    """Refuse an empty or too large image by its header, before anything is allocated for it."""
    if min(rows, columns, frames) < 1:
        raise ReadError("it holds no pixels.")
    if rows * columns > MAX_PIXELS:
        raise ReadError(f"it has {rows} × {columns} pixels, and the limit is {MAX_PIXELS:,}.")
    if frames > MAX_FRAMES:
        raise ReadError(f"it has more frames than the limit of {MAX_FRAMES:,}.")


def nearest_fill(values: Floats, mask: Mask) -> Floats:
    """Give each pixel outside a mask the value of the nearest one inside."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~mask).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    filled: Floats = values[mask].take(nearest.astype(np.intp) - 1)
    return filled


def from_numbers(
    numbers: NDArray[Any], options: ImageOptions, *, format: str, declared: str | None = None
) -> Thermogram:
    """Convert temperatures or counts, in the unit that the file declares or else the options'."""
    if numbers.dtype.kind not in "uif":
        raise ReadError(f"it holds {numbers.dtype} values, not real numbers.")
    unit = declared or options.unit
    with np.errstate(all="ignore"):
        values = np.ascontiguousarray(numbers, np.float32)
    if not (finite := np.isfinite(values)).all():
        if (dead := 1 - finite.mean()) > MAX_DEAD:
            raise ReadError(
                f"{dead:.0%} of its pixels are not numbers (NaN or infinite), "
                f"and at most {MAX_DEAD:.1%} can be filled."
            )
        filled = from_numbers(
            nearest_fill(values, finite), options, format=format, declared=declared
        )
        return replace(filled, notes=["a few pixels had no value, and took their neighbours'."])
    if unit == StoredUnit.GREY:
        sixteen_bits = numbers.dtype.kind == "u" and numbers.itemsize == 2
        return Thermogram(values / np.float32(257 if sixteen_bits else 1), Unit.GREY, format=format)
    if options.scale and (values == values.round()).all():
        values = values * np.float32(options.scale) + np.float32(options.offset or 0)
    elif numbers.dtype.kind != "f":
        raise ReadError(
            f"it holds counts from {numbers.min()} to {numbers.max()}, and not their scale.\n"
            "Give it, as in --scale 0.04 --unit kelvin, or take it as a picture with --unit grey."
        )
    if unit == StoredUnit.KELVIN:
        values = values - np.float32(KELVIN)
    elif unit == StoredUnit.FAHRENHEIT:
        values = (values - np.float32(32)) / np.float32(1.8)
    return Thermogram(values, format=format)


def unit_named(text: str) -> StoredUnit | None:
    """Return the unit that a text names, as ``Temperature (°C)`` names Celsius."""
    words = plain(text.replace("º", "°")).split()
    return next((_UNITS[word] for word in words if word in _UNITS), None)
