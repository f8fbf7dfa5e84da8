"""An image inside a mask, in each form that a family needs."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Floats
from mastotherm.features.families.binning import Counts, Samples, count_levels, quantise, select
from mastotherm.features.families.layout import (
    HALVINGS,
    MARGIN,
    Bytes,
    MaskLayout,
    canvas_shape,
    interior,
    on_canvas,
)

MAX_LEVELS = 256
DEFAULT_LEVELS = 64
PERCENTILES = (0, 1, 10, 25, 50, 75, 90, 99, 100)

_LARGEST_VALUE = 1e15  # squares and their sums must fit in float32
_ALL_INSIDE = np.uint64(0x0101010101010101)


class Region:
    """A masked image. Each of its forms is computed on first use and shared by all families.

    ``levels`` is the number of grey levels; None takes small whole numbers as levels already.
    """

    def __init__(self, image: NDArray[Any], layout: MaskLayout, levels: int | None) -> None:
        self._rows = np.ascontiguousarray(image[layout.rows])
        self.layout = layout
        self._levels = levels
        self._fits_float32 = _fits_float32(image.dtype)

    @cached_property
    def samples(self) -> Samples:
        """The values inside the mask, in a float type that holds them exactly."""
        kind: Any = np.float32 if self._fits_float32 else np.float64
        return _gather(np.asarray(self._rows, kind), self.layout.mask)

    @cached_property
    def ranked(self) -> Samples:
        """For each of `PERCENTILES` in turn, the samples just below it and just above it."""
        ranked = select(self.samples, _ranks(len(self.samples) - 1))
        _require_finite(-_LARGEST_VALUE < ranked.item(0) <= ranked.item(-1) < _LARGEST_VALUE)
        return ranked

    @cached_property
    def canvas(self) -> Floats:
        """The values, less a constant, in float32 and with NaN outside the mask."""
        canvas = on_canvas(self._as_float32(self._rows), *self.layout.columns)
        _require_finite(_mask_with_nan(canvas.ravel(), self.layout.inside.ravel()))
        return canvas

    @cached_property
    def pyramid(self) -> list[Floats]:
        """The canvas, then the means of its whole 2 × 2, 4 × 4 and 8 × 8 blocks."""
        pyramid = [self.canvas]
        for _ in range(HALVINGS):
            rows, columns = (size // 2 for size in interior(pyramid[-1]).shape)
            half = np.full(canvas_shape(rows, columns), np.nan, np.float32)
            _halve(pyramid[-1], half, rows, columns)
            pyramid.append(half)
        return pyramid

    @cached_property
    def grey(self) -> Bytes:
        """On the canvas, each pixel's grey level, counted from 0. The outside is 0 too."""
        if self._levels is None and self._rows.dtype == np.uint8:  # levels already: nothing to sort
            return _counted_from_lowest(self._rows, *self.layout.columns, self.layout.inside)
        return quantise(self.canvas.ravel(), *self._binning).reshape(self.canvas.shape)

    @cached_property
    def histogram(self) -> Counts:
        """How many pixels have each grey level."""
        return count_levels(self._as_float32(self.samples), *self._binning)

    @cached_property
    def _binning(self) -> tuple[float, float, int]:
        """Where the first level starts, levels for each unit, and the last level."""
        ranked = self.ranked.tolist()
        ends = ranked[0], ranked[2], ranked[-3], ranked[-1]
        exact = ends if self._fits_float32 else self._as_float32(np.array(ends)).tolist()
        lowest, low, high, highest = exact
        if self._levels is None and _are_levels(self.samples, ends[0], ends[-1]):
            return lowest, 1.0, MAX_LEVELS - 1
        # The outer hundredths do not set the scale, or one cold pixel would.
        if low == high:
            low, high = lowest, highest
        levels = self._levels or DEFAULT_LEVELS
        return low, levels / (high - low) if high > low else 0.0, levels - 1

    def _as_float32(self, values: NDArray[Any]) -> Floats:
        """Convert to float32. Wider types first lose an offset, to keep small differences."""
        if self._fits_float32:
            return np.asarray(values, np.float32)
        origin = float(self._rows.flat[self.layout.mask.argmax()])
        with np.errstate(all="ignore"):  # whatever lies outside the mask may overflow
            return np.asarray(values - origin, np.float32)


@lru_cache(maxsize=64)
def _ranks(last: int) -> NDArray[np.intp]:
    """Return the ranks just below and just above each percentile, among ranks 0 to ``last``."""
    return np.ravel([(each * last // 100, -(-each * last // 100)) for each in PERCENTILES])


@lru_cache(maxsize=16)
def _fits_float32(dtype: np.dtype[Any]) -> bool:
    return np.can_cast(dtype, np.float32)


def _require_finite(finite: bool) -> None:
    if not finite:
        raise RegionError(
            f"the region holds NaN, infinity or a value beyond ±{_LARGEST_VALUE:g}. "
            "Leave those pixels out of the mask."
        )


def _are_levels(samples: Samples, lowest: float, highest: float) -> bool:
    """Tell whether the samples are whole numbers that count grey levels from 0 or from 1."""
    in_range = lowest >= 0 and highest <= MAX_LEVELS - (lowest == 0)
    return in_range and lowest.is_integer() and bool((samples == samples.round()).all())


@kernel
def _gather(image: Samples, inside: Bytes) -> Samples:
    """Return ``image[inside]``. Runs are found eight pixels at a time, and copied whole."""
    values, mask = image.ravel(), inside.ravel()
    words = mask[: len(mask) // 8 * 8].view(np.uint64)
    kept, size, word = np.empty(len(values) + 1, values.dtype), np.uint64(0), 0
    while word <= len(words):
        start = word
        while word < len(words) and words[word] == _ALL_INSIDE:
            word += 1
        if word > start:
            for i in range(np.uint64(8 * start), np.uint64(8 * word)):
                kept[size] = values[i]
                size += np.uint64(1)
        if word == len(words) or words[word]:
            for i in range(np.uint64(8 * word), np.uint64(min(8 * word + 8, len(mask)))):
                kept[size] = values[i]
                size += np.uint64(mask[i])
        word += 1
    return kept[:size]


@kernel
def _mask_with_nan(canvas: Floats, inside: Bytes) -> bool:
    """Put NaN outside, and tell whether all inside is finite."""
    invalid = False
    for i in range(len(canvas)):
        invalid |= (inside[i] != 0) & (not abs(canvas[i]) < np.float32(_LARGEST_VALUE))
        canvas[i] = canvas[i] if inside[i] else np.float32(np.nan)
    return not invalid


@kernel
def _counted_from_lowest(rows: Bytes, left: int, right: int, mask: Bytes) -> Bytes:
    canvas = on_canvas(rows, left, right)
    grey, inside, lowest = canvas.ravel(), mask.ravel(), np.uint8(255)
    for i in range(len(grey)):
        lowest = min(lowest, np.uint8(grey[i] | ~inside[i]))
    for i in range(len(grey)):
        grey[i] = (grey[i] - lowest) & inside[i]
    return canvas


@kernel
def _halve(canvas: Floats, half: Floats, rows: int, columns: int) -> None:
    for row in range(rows):
        upper, lower = canvas[MARGIN + 2 * row], canvas[MARGIN + 2 * row + 1]
        means = half[MARGIN + row]
        for i in range(columns):
            block = upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]
            means[i] = block * np.float32(0.25)
