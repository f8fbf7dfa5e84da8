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

from mastotherm.core.kernels import kernel
from mastotherm.core.types import Floats
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers.base import Examples
from mastotherm.models.classifiers.trees import LEAF, Forest, ManyTrees, Tree

BINS = 64
_SICK = 32  # a count holds all rows in its low bits, and the sick ones from this bit up
_ALL = 2**_SICK - 1

Bins = NDArray[np.uint8]
Counts = NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class RandomForest(ManyTrees):
    """Each tree grows to full depth on a bootstrap sample, in which patients weigh the same."""

    name = "forest"
    description = f"a random forest of {{trees}} trees, with {BINS} candidate splits a feature"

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
    members, order = [np.flatnonzero(counts).astype(np.uint32)], np.arange(len(bins))
    feature, left = np.full((2, 2 * len(members[0])), LEAF, np.int32)
    threshold, sick_share = np.zeros((2, len(feature)))
    node = 0
    while node < len(members):
        rows = members[node]
        own = counts[rows]
        sick_share[node] = (own.sum() >> _SICK) / (own.sum() & _ALL)
        column, last_bin = LEAF, 0
        if 0 < sick_share[node] < 1:
            column, last_bin = _best_split(bins, rows, own, order, tried)
        if column != LEAF:
            below, values = bins[column][rows] <= last_bin, features[:, column][rows]
            feature[node], left[node] = column, len(members)
            threshold[node] = values[below].max() / 2.0 + values[~below].min() / 2.0
            members += [rows[below], rows[~below]]
        node += 1
    right = np.where(left == LEAF, LEAF, left + 1)
    return feature[:node], threshold[:node], left[:node], right[:node], sick_share[:node]


@kernel
def _best_split(
    bins: Bins, rows: NDArray[np.uint32], counts: Counts, order: Counts, tried: int
) -> tuple[int, int]:
    """The feature and bin of least Gini impurity, among random features until one can split."""
    total, histogram, best, found = counts.sum(), np.zeros(BINS, np.int64), -1.0, (LEAF, 0)
    for step in range(len(order)):
        if step >= tried and best >= 0:
            break
        other = np.random.randint(step, len(order))  # noqa: NPY002
        order[step], order[other] = order[other], order[step]
        column, below = bins[order[step]], 0
        for index in range(len(rows)):
            histogram[column[rows[index]]] += counts[index]
        for last_bin in range(BINS):
            if histogram[last_bin]:
                below += histogram[last_bin]
                histogram[last_bin], above = 0, total - below
                if not above:
                    break
                purity = (below >> _SICK) ** 2 / (below & _ALL) + (above >> _SICK) ** 2 / (
                    above & _ALL
                )
                if purity > best:
                    best, found = purity, (order[step], last_bin)
    return found
