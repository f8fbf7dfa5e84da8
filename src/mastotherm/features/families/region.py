"""An image inside a mask, in each form that a family needs."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Floats
from mastotherm.features.families.layout import (
    HALVINGS,
    MARGIN,
    Bytes,
    MaskLayout,
    canvas_shape,
    interior,
    on_canvas,
)

Samples = NDArray[np.float32] | NDArray[np.float64]

MAX_LEVELS = 256
DEFAULT_LEVELS = 64
PERCENTILES = (1, 10, 25, 50, 75, 90, 99)

_LARGEST_VALUE = 1e15  # squares and their sums must fit in float32
_SAMPLES_PER_BIN = 16
_MAX_BINS = 4096
_FEW = 8000  # samples, which are sorted sooner than binned


class Region:
    """A masked image. Each of its forms is computed on first use and shared by all families.

    ``levels`` is the number of grey levels; None takes small whole numbers as levels already.
    """

    def __init__(self, image: NDArray[Any], layout: MaskLayout, levels: int | None) -> None:
        self.image = image[layout.box]
        self.layout = layout
        self._levels = levels
        self._fits_float32 = np.can_cast(image.dtype, np.float32)

    @cached_property
    def samples(self) -> Samples:
        """The values inside the mask, in a float type that holds them exactly."""
        inside = self.image[self.layout.mask]
        return (
            np.asarray(inside, np.float32) if self._fits_float32 else np.asarray(inside, np.float64)
        )

    @cached_property
    def ranked(self) -> dict[int, float]:
        """By rank, the lowest and highest samples and those on either side of `PERCENTILES`."""
        samples, ranks = self.samples, _ranks(len(self.samples) - 1)
        if len(samples) < _FEW:
            values = np.sort(samples)[ranks].tolist()
            _require_finite(-_LARGEST_VALUE < values[0] <= values[-1] < _LARGEST_VALUE)
        else:
            low, high = float(samples.min()), float(samples.max())
            _require_finite(-_LARGEST_VALUE < low <= high < _LARGEST_VALUE)
            values = select(samples, ranks, low, high)
        return dict(zip(ranks.tolist(), values, strict=True))

    @cached_property
    def canvas(self) -> Floats:
        """The values, less a constant, in float32 and with NaN outside the mask."""
        canvas = on_canvas(self._as_float32(self.image), np.float32)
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
        if self._levels is None and self.image.dtype == np.uint8:  # levels already: nothing to sort
            grey = on_canvas(self.image, np.uint8)
            _count_from_lowest(grey.ravel(), self.layout.inside.ravel())
            return grey
        return self._grey_levels(self.canvas.ravel()).reshape(self.canvas.shape)

    @cached_property
    def histogram(self) -> NDArray[np.intp]:
        """How many pixels have each grey level."""
        counts = np.zeros(MAX_LEVELS, np.intp)
        _count_levels(self._grey_levels(self._as_float32(self.samples)), counts)
        return counts

    def _grey_levels(self, values: Floats) -> Bytes:
        grey = np.empty(len(values), np.uint8)
        _quantise(values, *self._binning, grey)
        return grey

    @cached_property
    def _binning(self) -> tuple[float, float, int]:
        """Where the first level starts, levels for each unit, and the last level."""
        last = len(self.samples) - 1
        ends = [self.ranked[rank] for rank in (0, last // 100, last - last // 100, last)]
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
            return values.astype(np.float32, copy=False)
        origin = float(self.image.flat[self.layout.mask.argmax()])
        with np.errstate(all="ignore"):  # whatever lies outside the mask may overflow
            return np.asarray(values - origin, np.float32)


def ranks_around(percent: int, last: int) -> tuple[int, int]:
    """Return the ranks just below and just above a percentile, among ranks 0 to ``last``."""
    return percent * last // 100, -(-percent * last // 100)


@lru_cache(maxsize=64)
def _ranks(last: int) -> NDArray[np.intp]:
    return np.unique([ranks_around(percent, last) for percent in (0, *PERCENTILES, 100)])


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
def _mask_with_nan(canvas: Floats, inside: Bytes) -> bool:
    """Put NaN outside, and tell whether all inside is finite."""
    invalid = False
    for i in range(len(canvas)):
        invalid |= (inside[i] != 0) & (not abs(canvas[i]) < np.float32(_LARGEST_VALUE))
        canvas[i] = canvas[i] if inside[i] else np.float32(np.nan)
    return not invalid


@kernel
def _count_from_lowest(grey: Bytes, inside: Bytes) -> None:
    lowest = np.uint8(255)
    for i in range(len(grey)):
        lowest = min(lowest, np.uint8(grey[i] | ~inside[i]))
    for i in range(len(grey)):
        grey[i] = (grey[i] - lowest) & inside[i]


@kernel
def _quantise(values: Floats, low: float, per_unit: float, last: int, grey: Bytes) -> None:
    for i in range(len(values)):
        level = (values[i] - np.float32(low)) * np.float32(per_unit)
        level = level if level > 0 else np.float32(0)  # also where it is NaN
        grey[i] = np.int32(level if level < np.float32(last) else np.float32(last))


@kernel
def _count_levels(grey: Bytes, counts: NDArray[np.intp]) -> None:
    # Neighbours share a level, and each increment of one counter would wait for the last.
    quarter = len(grey) // 4
    a, b, c, d = grey, grey[quarter:], grey[2 * quarter :], grey[3 * quarter :]
    for i in range(quarter):
        counts[a[i]] += 1
        counts[b[i]] += 1
        counts[c[i]] += 1
        counts[d[i]] += 1
    for level in d[quarter:]:
        counts[level] += 1


@kernel
def _halve(canvas: Floats, half: Floats, rows: int, columns: int) -> None:
    for row in range(rows):
        upper, lower = canvas[MARGIN + 2 * row], canvas[MARGIN + 2 * row + 1]
        means = half[MARGIN + row]
        for i in range(columns):
            block = upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1]
            means[i] = block * np.float32(0.25)


def select(samples: Samples, ranks: NDArray[np.intp], low: float, high: float) -> list[float]:
    """Return ``np.sort(samples)[ranks]``, for ascending ranks and samples in [low, high].

    Only the histogram bins that hold those ranks are sorted, for a third of a full sort's cost.
    """
    counts = np.zeros(min(_MAX_BINS, len(samples) // _SAMPLES_PER_BIN + 1), np.uint32)
    bins, kept = np.empty(len(samples), np.uint16), np.empty_like(samples)
    positions = ranks.copy()
    kept = kept[: _keep_bins(samples, low, max(high - low, 1e-30), bins, counts, positions, kept)]
    kept.sort()
    values: list[float] = kept[positions].tolist()
    return values


@kernel
def _keep_bins(
    samples: Samples,
    low: float,
    extent: float,
    bins: NDArray[np.uint16],
    counts: NDArray[np.uint32],
    ranks: NDArray[np.intp],
    kept: Samples,
) -> int:
    """Keep the samples that share a bin with a rank, and turn each rank into one among those."""
    per_unit = (len(counts) - 1) / extent
    for i in range(len(samples)):
        bins[i] = np.int32((samples[i] - low) * per_unit)
    for each in bins:
        counts[each] += 1
    seen = dropped = wanted = 0
    for each in range(len(counts)):
        count, first = counts[each], wanted
        seen += count
        while wanted < len(ranks) and ranks[wanted] < seen:
            ranks[wanted] -= dropped
            wanted += 1
        counts[each] = wanted > first
        dropped += 0 if wanted > first else count
    size = np.uint64(0)
    for i in range(len(samples)):
        kept[size] = samples[i]  # written always and kept seldom, so nothing is mispredicted
        size += np.uint64(counts[bins[i]])
    return int(size)
