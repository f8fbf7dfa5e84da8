"""Neighbourhood grey-tone difference matrix (Amadasun and King, 1989)."""

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Doubles
from mastotherm.features.families.family import family
from mastotherm.features.families.layout import Bytes, span
from mastotherm.features.families.region import MAX_LEVELS, Region

_COMMON_MULTIPLE = (
    840  # divisible by 1 to 8 neighbours, so differences from their mean stay whole numbers
)
_UNCOUNTED = -1
_COARSEST = 1e6  # IBSI's value for a region without differences


@family("coarseness", "contrast", "busyness", "complexity", "strength")
def ngtdm(region: Region) -> tuple[float, ...]:
    """Return IBSI's five features of how far grey levels lie from their eight neighbours' mean.

    >>> ngtdm([[1, 2]])["coarseness"]
    1.0
    """
    grey = region.grey
    start, length = span(grey)
    differences = np.empty(length, np.int32)
    _differences(grey.ravel(), region.layout.inside.ravel(), grey.shape[1], start, differences)
    matrix = np.zeros((2, MAX_LEVELS), np.int64)
    _count_levels(grey.ravel()[start:], differences, matrix[0], matrix[1])
    present = np.flatnonzero(matrix[0])
    if not len(present):
        raise RegionError("NGTDM needs two neighbouring pixels, and the mask has none.")
    counts, sums = matrix[:, present]
    pixels = counts.sum()
    return _features((present + 1).astype(float), counts / pixels, sums / _COMMON_MULTIPLE, pixels)


@kernel
def _differences(
    grey: Bytes, inside: Bytes, width: int, start: int, differences: NDArray[np.int32]
) -> None:
    # Slices that start at each row's first neighbour leave the loop only constant indices.
    above, level, below = grey[start - width - 1 :], grey[start - 1 :], grey[start + width - 1 :]
    has_above, has = inside[start - width - 1 :], inside[start - 1 :]
    has_below = inside[start + width - 1 :]
    for i in range(len(differences)):
        total = np.int32(
            (above[i] + above[i + 1] + above[i + 2])
            + (level[i] + level[i + 2])
            + (below[i] + below[i + 1] + below[i + 2])
        )
        # Inside is 255, which is -1 in a byte.
        neighbours = np.uint8(
            -(has_above[i] + has_above[i + 1] + has_above[i + 2])
            - (has[i] + has[i + 2])
            - (has_below[i] + has_below[i + 1] + has_below[i + 2])
        )
        gap = abs(np.float32(neighbours) * np.float32(level[i + 1]) - np.float32(total))
        whole = np.int32(
            gap * np.float32(_COMMON_MULTIPLE) / np.float32(max(neighbours, np.uint8(1)))
        )
        differences[i] = whole if has[i + 1] & neighbours else np.int32(_UNCOUNTED)


@kernel
def _count_levels(
    grey: Bytes, differences: NDArray[np.int32], counts: NDArray[np.int64], sums: NDArray[np.int64]
) -> None:
    for i in range(len(differences)):
        if differences[i] != _UNCOUNTED:
            counts[grey[i]] += 1
            sums[grey[i]] += differences[i]


@kernel
def _features(levels: Doubles, shares: Doubles, sums: Doubles, pixels: int) -> tuple[float, ...]:
    total = weighted = spread = imbalance = complexity = strength = 0.0
    for i in range(len(levels)):
        level, share, mass = levels[i], shares[i], shares[i] * sums[i]
        total += sums[i]
        weighted += mass
        for j in range(i):  # each term is symmetric in i and j, so it is doubled below
            gap = level - levels[j]
            spread += share * shares[j] * gap * gap
            imbalance += abs(level * share - levels[j] * shares[j])
            complexity += gap * (mass + shares[j] * sums[j]) / (share + shares[j])
            strength += (share + shares[j]) * gap * gap
    pairs = len(levels) * (len(levels) - 1)
    return (
        1 / weighted if weighted else _COARSEST,
        2 * spread / pairs * total / pixels if pairs else 0.0,
        weighted / (2 * imbalance) if imbalance > 1e-12 else 0.0,
        2 * complexity / pixels,
        2 * strength / total if total else 0.0,
    )
