"""A mask, laid out the way the families' kernels want it.

The mask's bounding box lies on a *canvas* with an empty margin above, below and to the right.
Flattened, a neighbour is then always a fixed distance away and never out of bounds, so each kernel
is one long branch-free loop that LLVM vectorises.
"""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Mask

Bytes = NDArray[np.uint8]

MARGIN = 8  # the farthest that any family looks from a pixel
HALVINGS = 3  # of the pyramid
MAX_PIXELS = 4000 * 4000  # keeps the kernels' 32-bit sums and zone sizes from overflowing

_SQUARE = np.ones((3, 3), np.uint8)


class MaskLayout:
    """The forms of a mask that the kernels need, shared by all filtered versions of a patch."""

    def __init__(self, mask: Mask) -> None:
        ones = np.ascontiguousarray(mask).view(np.uint8)
        left, top, width, height = cv2.boundingRect(ones)
        if not width:
            raise RegionError("the mask is empty, so there is nothing to measure.")
        if width * height > MAX_PIXELS:
            raise RegionError(
                f"the region spans {height} × {width} pixels; the limit is {MAX_PIXELS:,} in all."
            )
        # Cropping on the pyramid's grid keeps 2 × 2 blocks where they are in the whole array.
        grid = 2**HALVINGS
        self.rows = slice(top - top % grid, top + height)
        self.columns = left - left % grid, left + width
        #: Of whole rows, which lie in one piece of memory.
        self.mask = ones[self.rows]
        self.longest_side = max(width, height)

    @cached_property
    def inside(self) -> Bytes:
        """The mask on the canvas: 255 inside and 0 outside, so that ``&`` applies it."""
        return _inside(self.mask, *self.columns)

    @cached_property
    def depth(self) -> Bytes:
        """On the canvas, each pixel's chessboard distance to the outside, up to ``MARGIN``."""
        depth, core = np.negative(self.inside), self.inside
        for _ in range(MARGIN - 1):  # a few erosions of bytes beat a distance transform
            core = cv2.erode(core, _SQUARE, borderValue=(0,)).astype(np.uint8, copy=False)
            depth -= core  # 255 is −1
        return depth


@kernel
def canvas_shape(rows: int, columns: int) -> tuple[int, int]:
    """Return the shape of the canvas for an image of this size."""
    return rows + 2 * MARGIN + 1, columns + MARGIN


@kernel
def on_canvas(rows: NDArray[Any], left: int, right: int) -> NDArray[Any]:
    """Return a copy of some columns with the canvas's margins, which are 0."""
    canvas = np.zeros(canvas_shape(len(rows), right - left), rows.dtype)
    for row in range(len(rows)):
        source, target = rows[row, left:right], canvas[MARGIN + row]
        for i in range(len(source)):
            target[i] = source[i]
    return canvas


@kernel
def _inside(rows: Bytes, left: int, right: int) -> Bytes:
    canvas = on_canvas(rows, left, right)
    flat = canvas.ravel()
    for i in range(len(flat)):
        flat[i] = -flat[i]
    return canvas


def interior(canvas: NDArray[Any]) -> NDArray[Any]:
    """Return a view of a canvas without its margins."""
    return canvas[MARGIN : -MARGIN - 1, :-MARGIN]


@kernel
def span(canvas: NDArray[Any]) -> tuple[int, int]:
    """Return the start and the length, in the flattened canvas, of the rows between the margins."""
    rows, width = canvas.shape
    return MARGIN * width, (rows - 2 * MARGIN - 1) * width
