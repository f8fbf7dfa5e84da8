"""Histograms of oriented gradients (Dalal and Triggs, 2005)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mastotherm.core.types import Doubles, Floats, Mask
from mastotherm.features.base import FeatureSet
from mastotherm.features.small_patch import blur, small_patches
from mastotherm.regions.patches import Patches

CELLS = 4  # along each edge
BLOCK = 2  # cells along each edge
ORIENTATIONS = 8  # over 180°
_SMOOTHING = 0.03  # radii; finer gradients are mostly the sensor's noise
_CLIP = 0.2
_EPSILON = 1e-5


@dataclass(frozen=True, kw_only=True)
class HogFeatures(FeatureSet):
    """The directions of the temperature gradient in each part of a breast."""

    name = "hog"

    def breast_names(self, *, paired: bool) -> list[str]:
        blocks, cells = range(CELLS - BLOCK + 1), range(BLOCK)
        return [
            "hog_block{}{}_cell{}{}_bin{}".format(*index)
            for index in product(blocks, blocks, cells, cells, range(ORIENTATIONS))
        ]

    def extract(self, patches: Patches) -> Floats:
        breasts = small_patches(patches).values()
        histograms = [hog(blur(breast.values, _SMOOTHING), breast.mask) for breast in breasts]
        return np.array(histograms, np.float32).ravel()


def hog(image: Floats, mask: Mask) -> Doubles:
    """Return the histograms of oriented gradients, L2-Hys normalised.

    The shape is (block row, block column, cell row, cell column, orientation). This is
    scikit-image's definition, but only pixels within ``mask`` count.
    """
    down, across = np.zeros((2, *image.shape))
    down[1:-1] = image[2:] - image[:-2]
    across[:, 1:-1] = image[:, 2:] - image[:, :-2]
    orientation = np.floor(np.arctan2(down, across) * (ORIENTATIONS / np.pi)).astype(np.intp)
    row, column = (np.arange(size) * CELLS // size for size in image.shape)
    bins = (row[:, None] * CELLS + column) * ORIENTATIONS + orientation % ORIENTATIONS
    votes = np.sqrt(down**2 + across**2) * (CELLS**2 / image.size)
    cells = np.bincount(bins[mask], votes[mask], CELLS**2 * ORIENTATIONS).reshape(CELLS, CELLS, -1)
    blocks = sliding_window_view(cells, (BLOCK, BLOCK, ORIENTATIONS))[:, :, 0]
    return _normalised(np.minimum(_normalised(np.asarray(blocks, np.float64)), _CLIP))


def _normalised(blocks: Doubles) -> Doubles:
    return np.asarray(blocks / np.sqrt((blocks**2).sum((2, 3, 4), keepdims=True) + _EPSILON**2))
