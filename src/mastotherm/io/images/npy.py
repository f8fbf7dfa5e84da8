"""NumPy's `.npy`: one array, a stack of frames, or a picture's bytes."""

import io
import math

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_array_header_2_0, read_magic

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.io.images import arrays
from mastotherm.io.images.common import EXPORT_AGAIN, Data, Frames

_LONGEST_HEADER = 10_000  # bytes, as NumPy's own limit


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the frames of a `.npy` file."""
    header = io.BytesIO(data[:_LONGEST_HEADER])
    with decoding(".npy header"):
        parse = read_array_header_1_0 if read_magic(header) == (1, 0) else read_array_header_2_0
        shape, fortran_order, dtype = parse(header)

    def load() -> arrays.Array:
        if header.tell() + math.prod(shape) * dtype.itemsize > len(data):
            raise ReadError(
                f"it is too short for its shape {shape}.\nThe file looks cut off. {EXPORT_AGAIN}"
            )
        return np.ndarray(shape, dtype, data, header.tell(), order="F" if fortran_order else "C")

    return arrays.read(shape, dtype, load, options, "npy")
