"""Putting samples into bins: to count grey levels, and to find percentiles without a full sort."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.kernels import inlined, kernel
from mastotherm.core.types import Floats
from mastotherm.features.families.layout import Bytes

Samples = NDArray[np.floating[Any]]
Counts = NDArray[np.intp]

_SAMPLES_PER_BIN = 16
_MAX_BINS = 4096
_FOR_THE_RANGE = 256  # samples
_FEW = 8000  # samples, which are sorted sooner than binned


@inlined
def _level(above_low: np.float32, per_unit: float, last: int) -> np.int32:
    level = above_low * np.float32(per_unit)
    level = level if level > 0 else np.float32(0)  # also where it is NaN
    return np.int32(level if level < np.float32(last) else np.float32(last))


@kernel
def quantise(values: Floats, low: float, per_unit: float, last: int) -> Bytes:
    """Return each value's level, from 0 to ``last``. What lies beyond takes the nearest."""
    grey = np.empty(len(values), np.uint8)
    for i in range(len(values)):
        grey[i] = _level(values[i] - np.float32(low), per_unit, last)
    return grey


@kernel
def count_levels(values: Floats, low: float, per_unit: float, last: int) -> Counts:
    """Return how many values have each level."""
    return _count(quantise(values, low, per_unit, last), last + 1)


@kernel
def _count(bins: NDArray[np.unsignedinteger[Any]], size: int) -> Counts:
    # Neighbours share a bin, and each increment of one counter would wait for the last.
    counts, quarter = np.zeros(size, np.intp), len(bins) // 4
    a, b, c, d = bins, bins[quarter:], bins[2 * quarter :], bins[3 * quarter :]
    for i in range(quarter):
        counts[a[i]] += 1
        counts[b[i]] += 1
        counts[c[i]] += 1
        counts[d[i]] += 1
    for each in d[quarter:]:
        counts[each] += 1
    return counts


def select(samples: Samples, ranks: NDArray[np.intp]) -> Samples:
    """Return ``np.sort(samples)[ranks]``, for ascending ranks from the first to the last.

    Only the histogram bins that hold those ranks are sorted, for a third of a full sort's cost.
    """
    kept, positions = (samples.copy(), ranks) if len(samples) < _FEW else _keep_bins(samples, ranks)
    kept.sort()
    return kept[positions]


@kernel
def _keep_bins(samples: Samples, ranks: NDArray[np.intp]) -> tuple[Samples, NDArray[np.intp]]:
    """Return the samples that share a bin with a rank, and each rank as one among those."""
    some = samples[:: len(samples) // _FOR_THE_RANGE + 1]  # the outer bins take what lies beyond
    low, last = some.min(), min(_MAX_BINS - 1, len(samples) // _SAMPLES_PER_BIN)
    bins, per_unit = np.empty(len(samples), np.uint16), last / np.maximum(some.max() - low, 1e-30)
    for i in range(len(samples)):
        bins[i] = _level(np.float32(samples[i] - low), per_unit, last)
    counts, is_wanted = _count(bins, last + 1), np.zeros(last + 1, np.bool_)
    positions, each, before, size = np.empty_like(ranks), 0, 0, 0
    for number, rank in enumerate(ranks):
        while before + counts[each] <= rank:
            before += counts[each]
            each += 1
        size += 0 if is_wanted[each] else counts[each]
        is_wanted[each], positions[number] = True, size - counts[each] + rank - before
    kept, found = np.empty(size, samples.dtype), np.uint64(0)
    for i in range(len(samples)):
        if is_wanted[bins[i]]:
            kept[found] = samples[i]
            found += np.uint64(1)
    return kept, positions
