"""NumPy's `.npy`: one array, a stack of frames, or a picture's bytes."""

import io
import math
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram, Unit
from mastotherm.io.images.common import Data, Frames, check_shape, from_numbers
from mastotherm.io.images.palettes import grey_levels

_LONGEST_HEADER = 10_000  # bytes, as NumPy's own limit


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the frames of a `.npy` file."""
    header = io.BytesIO(data[:_LONGEST_HEADER])
    with decoding(".npy header"):
        parse = read_array_header_1_0 if read_magic(header) == (1, 0) else read_array_header_2_0
        shape, fortran_order, dtype = parse(header)
    sizes = tuple(size for size in shape if size != 1)
    is_colour = dtype == np.uint8 and len(sizes) == 3 and sizes[2] in (3, 4)
    is_stack = len(sizes) == 3 and sizes[2] >= 5
    if dtype.kind not in "uif" or not (len(sizes) == 2 or is_colour or is_stack):
        raise ReadError(
            f"it holds {dtype} of shape {shape}, and not "
            "numbers of shape (rows, columns) or (frames, rows, columns)."
        )
    frames, *frame_shape = sizes if is_stack else (1, *sizes)
    check_shape(frame_shape[0], frame_shape[1], frames)
    if header.tell() + math.prod(shape) * dtype.itemsize > len(data):
        raise ReadError(f"it is too short for its shape {shape}. The file looks cut off.")

    def frame(number: int) -> Thermogram:
        order: Any = "F" if fortran_order else "C"
        shape = (frames, *frame_shape)
        # Copied at once: the file cannot be closed while an array still points into it.
        numbers = np.ndarray(shape, dtype, data, header.tell(), order=order)[number].copy()
        if dtype == np.uint8:
            return Thermogram(grey_levels(numbers), Unit.GREY, format="npy")
        return from_numbers(numbers, options, format="npy")

    return [partial(frame, number) for number in range(frames)]
