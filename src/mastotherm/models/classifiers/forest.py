"""Breiman's random forest, on binned features.

scikit-learn sorts a node's rows for each feature that it tries. Counting them into bins finds
nearly the same splits in a small part of the time, so a large cohort needs no shortcut.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mastotherm.core.bits import bit_count, lowest_bit
from mastotherm.core.kernels import inlined, kernel
from mastotherm.core.types import Floats
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Examples
from mastotherm.models.classifiers.trees import LEAF, Forest, ManyTrees, Tree

BINS = 64  # as many as a word has bits
_SICK = 32  # a count holds all rows in its low bits, and the sick ones from this bit up
_ALL = 2**_SICK - 1

Bins = NDArray[np.uint8]
Rows = NDArray[np.uint32]
Counts = NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class RandomForest(ManyTrees):
    """Each tree grows to full depth on a bootstrap sample, in which patients weigh the same."""

    name = "forest"
    description = f"a random forest of {{trees}} trees, with {BINS} candidate splits a feature"
    fits_in_threads = True

    def fit(self, examples: Examples, *, seed: int) -> Arrays:
        rng, bins = np.random.default_rng(seed), binned(examples.features)
        size, tried = examples.patients * examples.usual_rows, math.isqrt(len(bins))
        samples = (examples.bootstrap(size, rng) for _ in range(self.trees))
        trees = [grow_tree(examples, bins, times, tried, rng) for times in samples]
        return vars(Forest.of(trees))


def binned(features: Floats) -> Bins:
    """Return a row of bins for each feature. Each bin has an equal share of the distinct values."""
    bins = np.empty(features.T.shape, np.uint8)
    for own, values in zip(bins, features.T, strict=True):
        distinct, ranks = np.unique(values, return_inverse=True)
        own[:] = ranks * BINS // len(distinct)
    return bins


def grow_tree(examples: Examples, bins: Bins, times: Counts, tried: int, rng: Generator) -> Tree:
    """Grow a tree on rows that count so many ``times``, trying so many features at each split."""
    counts = times + (times * examples.labels << _SICK)
    return Tree(*_grow(examples.features, bins, counts, tried, int(rng.integers(2**32))))


@kernel
def _grow(features: Floats, bins: Bins, counts: Counts, tried: int, seed: int) -> tuple[Any, ...]:
    """Nodes are split in the order in which they are made, so a child comes after its parent."""
    np.random.seed(seed)  # noqa: NPY002 (Numba's own generator, and not NumPy's)
    members, order = np.flatnonzero(counts).astype(np.uint32), np.arange(len(bins))
    feature, left = np.full((2, 2 * len(members)), LEAF, np.int32)
    threshold, sick_share = np.zeros((2, len(feature)))
    spans, node = [(0, len(members))], 0  # each node's rows lie together in ``members``
    while node < len(spans):
        start, end = spans[node]
        rows = members[start:end]
        own = counts[rows]
        sick_share[node] = (own.sum() >> _SICK) / (own.sum() & _ALL)
        column, last_bin, next_bin = LEAF, 0, 0
        if 0 < sick_share[node] < 1:
            column, last_bin, next_bin = _best_split(bins, rows, own, order, tried)
        if column != LEAF:
            feature[node], left[node] = column, len(spans)
            below, threshold[node] = _split(
                rows, bins[column], features[:, column], last_bin, next_bin
            )
            spans.append((start, start + below))
            spans.append((start + below, end))
        node += 1
    # Copies, or each tree would keep the room for the largest possible one.
    feature, left = feature[:node].copy(), left[:node].copy()
    right = np.where(left == LEAF, left, left + np.int32(1))
    return feature, threshold[:node].copy(), left, right, sick_share[:node].copy()


@kernel
def _split(
    rows: Rows, bins: Bins, values: Floats, last_bin: int, next_bin: int
) -> tuple[int, float]:
    """Move the rows up to a bin to the front. Return their number, and a threshold above them."""
    below, highest, lowest = 0, -np.inf, np.inf
    for index, row in enumerate(rows):
        rows[index], rows[below] = rows[below], row
        below += bins[row] <= last_bin
        # Values lie far apart in memory, so only those beside the split are read.
        if bins[row] == last_bin:
            highest = max(highest, values[row])
        elif bins[row] == next_bin:
            lowest = min(lowest, values[row])
    return below, highest / 2 + lowest / 2


@kernel
def _best_split(
    bins: Bins, rows: Rows, counts: Counts, order: Counts, tried: int
) -> tuple[int, int, int]:
    """The feature, and the bins on either side, of least Gini impurity among random features."""
    total, histogram, best, found = counts.sum(), np.zeros(BINS, np.int64), -1.0, (LEAF, 0, 0)
    for step in range(len(order)):
        if step >= tried and best >= 0:  # more are tried until one can split
            break
        other = np.random.randint(step, len(order))  # noqa: NPY002
        order[step], order[other] = order[other], order[step]
        column, below, filled = bins[order[step]], 0, np.uint64(0)
        for index in range(len(rows)):
            own = np.uint64(column[rows[index]])
            histogram[own] += counts[index]
            filled |= np.uint64(1) << own  # most nodes are small, and leave most bins empty
        for _ in range(bit_count(filled) - 1):  # no split lies above the last
            last_bin = lowest_bit(filled)
            below += histogram[last_bin]
            histogram[last_bin] = 0
            filled &= filled - np.uint64(1)
            purity = _purity(below) + _purity(total - below)
            if purity > best:
                best, found = purity, (order[step], last_bin, lowest_bit(filled))
        histogram[lowest_bit(filled)] = 0
    return found


@inlined
def _purity(count: int) -> float:
    return float((count >> _SICK) ** 2 / (count & _ALL))
