"""MATLAB's `.mat` files of versions 5 to 7, as MathWorks' "MAT-File Format" describes them.

SciPy's reader would crash the process at a damaged data type, and unpacks without a limit.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np

from mastotherm.core.errors import NotAnImageError, ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.io.images import arrays
from mastotherm.io.images.common import EXPORT_AGAIN, MIN_SIDE, Data, Frames, frame_order

SIGNATURE = b"MATLAB "

_HEADER, _LONGEST_DESCRIPTION = 128, 512  # bytes, of the file and of a variable
_COMPRESSED, _LOGICAL_OR_COMPLEX = 15, 0x0A00
_STORED = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_CLASSES = dict(enumerate(("f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), start=6))
_SAVE = "In MATLAB, load it and run save('new.mat', 'T', '-v7'), where T holds the temperatures."


@dataclass(frozen=True)
class Variable:
    """An array of real numbers, and where they lie in its element of the file."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    #: MATLAB stores whole numbers in the smallest type that holds them.
    stored: np.dtype[Any]
    element: slice
    is_compressed: bool
    offset: int

    def load(self, data: Data) -> arrays.Array:
        """Return the numbers. No more is unpacked than the shape needs."""
        with decoding("MATLAB file"):
            content = data[self.element]
            if self.is_compressed:
                size = self.offset + math.prod(self.shape) * self.stored.itemsize
                content = (stream := zlib.decompressobj()).decompress(content[8:], size + 16)
                if not stream.eof:
                    raise ValueError("its size is not that of its shape")
            numbers = np.ndarray(self.shape, self.stored, content, self.offset, order="F")
            return numbers.astype(self.dtype, copy=False)


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the one variable that is large enough for a picture, or several named as frames."""
    if data[:10] == b"MATLAB 7.3":
        raise ReadError(f"it is in MATLAB's format 7.3, and versions 5 to 7 are read.\n{_SAVE}")
    with decoding("MATLAB file"):
        found = [v for v in _variables(data) if sum(side >= MIN_SIDE for side in v.shape) >= 2]
    if not found:
        raise NotAnImageError(
            f"it holds no matrix as large as a picture, unless in a struct or a cell.\n{_SAVE}"
        )
    in_order = frame_order([each.name for each in found], "matrices", _SAVE)
    load = lru_cache(1)(lambda variable: found[variable].load(data))
    return [
        frame
        for n in in_order
        for frame in arrays.read(
            found[n].shape, found[n].dtype, partial(load, n), options, "MATLAB"
        )
    ]


def _variables(data: Data) -> Iterator[Variable]:
    order, start = {b"IM": "<", b"MI": ">"}[data[_HEADER - 2 : _HEADER]], _HEADER
    while start < len(data):
        kind, size = struct.unpack_from(f"{order}2I", data, start)
        element = slice(start, start := start + 8 + size)
        if element.stop > len(data):
            raise ReadError(f"a variable stops short.\nThe file looks cut off. {EXPORT_AGAIN}")
        head = data[element.start : min(element.stop, element.start + 2 * _LONGEST_DESCRIPTION)]
        if kind == _COMPRESSED:
            head = zlib.decompressobj().decompress(head[8:], _LONGEST_DESCRIPTION)
        parts = _parts(head, order)
        (flags,) = struct.unpack_from(f"{order}I", head, next(parts)[1].start)
        if flags & 0xFF in _CLASSES and not flags & _LOGICAL_OR_COMPLEX:
            (_, shape), (_, name), (stored, numbers) = islice(parts, 3)
            yield Variable(
                name=head[name].decode("ascii"),
                shape=tuple(np.frombuffer(head[shape], f"{order}u4").tolist()),
                dtype=np.dtype(_CLASSES[flags & 0xFF]),
                stored=np.dtype(order + _STORED[stored]),
                element=element,
                is_compressed=kind == _COMPRESSED,
                offset=numbers.start,
            )


def _parts(element: bytes, order: str) -> Iterator[tuple[int, slice]]:
    """Yield the type and the place of each part. One of up to four bytes lies within its tag."""
    start = 8
    while True:
        kind, size = struct.unpack_from(f"{order}2I", element, start)
        first, size = (start + 4, kind >> 16) if kind >> 16 else (start + 8, size)
        yield kind & 0xFFFF, slice(first, first + size)
        start = (first + size + 7) // 8 * 8
