"""A few order statistics, exactly, for a third of the cost of sorting."""

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.kernels import kernel

Samples = NDArray[np.float32] | NDArray[np.float64]

_SAMPLES_PER_BIN = 16
_MOST_BINS = 4096


def select(samples: Samples, ranks: NDArray[np.intp], low: float, high: float) -> list[float]:
    """``np.sort(samples)[ranks]``, for ascending ranks and samples from ``low`` to ``high``.

    A histogram shows which bins hold those ranks, and only their samples are sorted.
    """
    counts = np.zeros(min(_MOST_BINS, len(samples) // _SAMPLES_PER_BIN + 1), np.uint32)
    bins, kept = np.empty(len(samples), np.uint16), np.empty_like(samples)
    positions = ranks.copy()
    kept = kept[: _sift(samples, low, max(high - low, 1e-30), bins, counts, positions, kept)]
    kept.sort()
    values: list[float] = kept[positions].tolist()
    return values


@kernel
def _sift(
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
