"""Statistical feature matrix (Wu and Chen, 1992)."""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import inlined, kernel
from mastotherm.core.types import Doubles
from mastotherm.features.families.family import family
from mastotherm.features.families.fdta import hurst
from mastotherm.features.families.layout import MARGIN, Bytes, span
from mastotherm.features.families.region import Region

REACH = 4

# Displacements as (down, right). A displacement and its opposite are the same, so half will do.
_MATRIX = [step for step in product(range(REACH + 1), range(-REACH, REACH + 1)) if step > (0, 0)]
_RAYS = [
    [(lag * down, lag * right) for lag in range(1, MARGIN + 1)]
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
]
_STEPS = _MATRIX + [step for ray in _RAYS for step in ray[REACH:]]
_ON_RAYS = np.array([[_STEPS.index(step) for step in ray] for ray in _RAYS])
_DOWN, _RIGHT = np.array(_STEPS).T


@family("coarseness", "contrast", "periodicity", "roughness")
def sfm(region: Region) -> tuple[float, ...]:
    """Return four perceptual features of how grey levels differ at small displacements.

    >>> sfm([[0, 9, 0, 9, 0, 9]] * 6)["periodicity"]
    1.0
    """
    width = region.grey.shape[1]
    start, length = span(region.grey)
    grey, inside = region.grey.ravel()[start:], region.layout.inside.ravel()[start:]
    dissimilarity = np.empty(len(_STEPS))
    _dissimilarities(grey, inside, length, _DOWN * width + _RIGHT, dissimilarity)
    contrasts = [_mean_square(grey, inside, length, offset) for offset in (1, width)]
    contrasts = [contrast for contrast in contrasts if not math.isnan(contrast)]
    if not contrasts:
        raise RegionError("SFM needs two pixels side by side, and the mask has none.")
    matrix = dissimilarity[: len(_MATRIX)]
    matrix = matrix[~np.isnan(matrix)]
    mean = float(matrix.sum()) / len(matrix)
    rays = dissimilarity[_ON_RAYS]
    # A valley is where dissimilarity has fallen again. Along a ramp it never does.
    valley = float(rays[:, 1:][rays[:, 1:] < rays[:, :-1]].min(initial=mean))
    return (
        100 / mean if mean else 1e6,
        math.sqrt(sum(contrasts) / len(contrasts)),
        (mean - valley) / mean if mean else 0.0,
        3 - (hurst(rays[0, :REACH]) + hurst(rays[1, :REACH])) / 2,
    )


@kernel
def _dissimilarities(
    grey: Bytes, inside: Bytes, length: int, offsets: NDArray[np.intp], means: Doubles
) -> None:
    """Store the mean absolute difference at each offset, or NaN if the mask has no such pair."""
    differences, pairs = np.empty(length, np.uint8), np.empty(length, np.uint8)
    for step in range(len(offsets)):
        other, has_other = grey[offsets[step] :], inside[offsets[step] :]
        for i in range(length):  # in bytes alone, so that a vector holds four times as many
            pairs[i] = both = np.uint8(inside[i] & has_other[i])
            differences[i] = np.uint8(max(grey[i], other[i]) - min(grey[i], other[i])) & both
        means[step] = _sum(differences) / (_sum(pairs) / 255)


@inlined
def _sum(values: Bytes) -> np.uint32:
    total = np.uint32(0)
    for i in range(len(values)):
        total = np.uint32(total + values[i])
    return total


@kernel
def _mean_square(grey: Bytes, inside: Bytes, length: int, offset: int) -> float:
    other, has_other = grey[offset:], inside[offset:]
    total = pairs = 0
    for i in range(length):
        both = inside[i] & has_other[i] & 1
        difference = np.int32(grey[i]) - np.int32(other[i])
        total += both * difference * difference
        pairs += both
    return total / pairs
