"""A masked image, laid out the way the families' kernels want it.

The mask's bounding box is copied onto a *canvas* with an empty margin above, below and to the
right. Flattened, a neighbour is then always a fixed distance away and never out of bounds, so each
kernel is one long branch-free loop that LLVM vectorises. Float canvases hold NaN outside the mask.
"""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.errors import RegionError
from mastotherm.kernels import kernel
from mastotherm.thermogram import Floats, Mask

Bytes = NDArray[np.uint8]
Samples = NDArray[np.float32] | NDArray[np.float64]

MARGIN = 8  # the farthest that any family looks from a pixel
MOST_LEVELS = 256
DEFAULT_LEVELS = 64
MOST_PIXELS = 4000 * 4000  # keeps the kernels' 32-bit sums and zone sizes from overflowing
HALVINGS = 3


class Outline:
    """What depends on the mask alone, and so is shared by all filtered versions of a patch."""

    def __init__(self, mask: Mask) -> None:
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        if not width:
            raise RegionError("the mask is empty, so there is nothing to measure.")
        if width * height > MOST_PIXELS:
            raise RegionError(
                f"the region spans {height} × {width} pixels; the limit is {MOST_PIXELS:,} in all."
            )
        # Cropping on the pyramid's grid keeps 2 × 2 blocks where they are in the whole array.
        grid = 2**HALVINGS
        self.box = np.s_[top - top % grid : top + height, left - left % grid : left + width]
        self.mask = np.ascontiguousarray(mask[self.box])
        #: The mask on the canvas: 255 inside and 0 outside, so that ``&`` applies it.
        self.inside = _on_canvas(self.mask.view(np.uint8) * np.uint8(255))

    @cached_property
    def depth(self) -> Bytes:
        """On the canvas, each pixel's chessboard distance to the outside, up to ``MARGIN``."""
        depth, core = self.inside & np.uint8(1), self.inside
        for _ in range(MARGIN - 1):  # a few erosions of bytes beat a distance transform
            core = cv2.erode(core, _SQUARE, borderValue=(0,)).astype(np.uint8, copy=False)
            depth -= core  # 255 is -1
        return depth


_SQUARE = np.ones((3, 3), np.uint8)


def _on_canvas(image: Bytes) -> Bytes:
    canvas = np.zeros((len(image) + 2 * MARGIN + 1, image.shape[1] + MARGIN), np.uint8)
    canvas[MARGIN : MARGIN + len(image), : image.shape[1]] = image
    return canvas


class Region:
    """One image inside one outline. Each view of it is made once, for all families.

    ``levels`` is the number of grey levels; None takes whole numbers as levels of their own.
    """

    def __init__(self, image: Samples, outline: Outline, levels: int | None) -> None:
        self.image = image[outline.box]
        self.outline = outline
        self._levels = levels

    @cached_property
    def ordered(self) -> Samples:
        """The values inside the mask, ascending."""
        samples = self.image[self.outline.mask]
        samples.sort()
        return samples

    @cached_property
    def canvas(self) -> Floats:
        canvas = np.full(self.outline.inside.shape, np.nan, np.float32)
        rows, columns = self.image.shape
        np.copyto(canvas[MARGIN : MARGIN + rows, :columns], self.image, where=self.outline.mask)
        return canvas

    @cached_property
    def pyramid(self) -> list[Floats]:
        """The canvas, then the means of its whole 2 × 2, 4 × 4 and 8 × 8 blocks."""
        pyramid = [self.canvas]
        for _ in range(HALVINGS):
            rows, columns = (size // 2 for size in interior(pyramid[-1]).shape)
            half = np.full((rows + 2 * MARGIN + 1, columns + MARGIN), np.nan, np.float32)
            _halve(pyramid[-1], half, rows, columns)
            pyramid.append(half)
        return pyramid

    @cached_property
    def grey(self) -> Bytes:
        """On the canvas, each pixel's grey level, counted from 0. The outside is 0 too."""
        return self._grey_levels(self.canvas.ravel()).reshape(self.canvas.shape)

    @cached_property
    def histogram(self) -> NDArray[np.intp]:
        """How many pixels have each grey level."""
        ascending = self._grey_levels(self.ordered.astype(np.float32, copy=False))
        ends = ascending.searchsorted(_ALL_LEVELS, side="right")
        ends[1:] -= ends[:-1].copy()
        return ends

    def _grey_levels(self, values: Floats) -> Bytes:
        grey = np.empty(len(values), np.uint8)
        _quantise(values, *self._binning, grey)
        return grey

    @cached_property
    def _binning(self) -> tuple[np.float32, np.float32, np.float32]:
        """Where the first level starts, levels per unit, and the last level."""
        ordered = self.ordered
        low, high = float(ordered[0]), float(ordered[-1])
        if self._levels is None and high - low < MOST_LEVELS and (ordered == ordered.round()).all():
            return np.float32(low), np.float32(1), np.float32(MOST_LEVELS - 1)
        # The outer hundredths do not set the scale, or one cold pixel would.
        tail = len(ordered) // 100
        if ordered[tail] < ordered[-1 - tail]:
            low, high = float(ordered[tail]), float(ordered[-1 - tail])
        levels = self._levels or DEFAULT_LEVELS
        per_unit = levels / (high - low) if high > low else 0
        return np.float32(low), np.float32(per_unit), np.float32(levels - 1)


_ALL_LEVELS = np.arange(MOST_LEVELS).astype(np.uint8)


def interior(canvas: Floats) -> Floats:
    """A canvas without its margins."""
    return canvas[MARGIN : -MARGIN - 1, :-MARGIN]


def span(canvas: NDArray[np.generic]) -> tuple[int, int]:
    """Where the rows between the margins start in the flattened canvas, and how long they run."""
    rows, width = canvas.shape
    return MARGIN * width, (rows - 2 * MARGIN - 1) * width


@kernel
def _quantise(
    values: Floats, low: np.float32, per_unit: np.float32, last: np.float32, grey: Bytes
) -> None:
    for i in range(len(values)):
        level = (values[i] - low) * per_unit
        level = level if level > 0 else np.float32(0)  # also where it is NaN
        grey[i] = np.int32(level if level < last else last)


@kernel
def _halve(canvas: Floats, half: Floats, rows: int, columns: int) -> None:
    for row in range(rows):
        upper, lower = canvas[MARGIN + 2 * row], canvas[MARGIN + 2 * row + 1]
        means = half[MARGIN + row]
        for i in range(columns):
            block = upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]
            means[i] = block * np.float32(0.25)
