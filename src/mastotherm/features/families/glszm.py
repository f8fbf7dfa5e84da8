"""Grey-level size-zone matrix (Thibault et al., 2014)."""

import math

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.kernels import inlined, kernel
from mastotherm.features.families.family import family
from mastotherm.features.families.layout import Bytes, span
from mastotherm.features.families.region import MAX_LEVELS, Region

Indices = NDArray[np.uint32]  # unsigned, so that Numba adds no test for negative indices


@family(
    *("small_zone_emphasis", "large_zone_emphasis"),
    *("low_grey_level_emphasis", "high_grey_level_emphasis"),
    *("small_zone_low_grey_level_emphasis", "small_zone_high_grey_level_emphasis"),
    *("large_zone_low_grey_level_emphasis", "large_zone_high_grey_level_emphasis"),
    *("grey_level_non_uniformity", "grey_level_non_uniformity_normalised"),
    *("zone_size_non_uniformity", "zone_size_non_uniformity_normalised"),
    *("zone_percentage", "grey_level_variance", "zone_size_variance", "zone_size_entropy"),
)
def glszm(region: Region) -> tuple[float, ...]:
    """Return IBSI's 16 features of the 8-connected zones of one grey level.

    >>> glszm([[1, 2], [2, 1]])["zone_percentage"]
    0.5
    """
    zones = _zones(region.grey, region.layout.inside)
    zones.sort()  # NumPy's is vectorised, and Numba's is not
    return _features(zones)


@kernel
def _zones(canvas: Bytes, mask: Bytes) -> Indices:
    """List every zone as ``size << 8 | level``, by union-find, so no dense matrix is needed."""
    grey, inside, width = canvas.ravel(), mask.ravel(), canvas.shape[1]
    start, length = span(canvas)
    parents, bridges = np.empty(length, np.uint32), np.zeros(length // 8 * 8 + 8, np.bool_)
    _link(grey, inside, width, start, parents, bridges)
    _merge(parents, bridges, width)
    return _collect(grey[start:], inside[start:], parents)


@kernel
def _link(
    grey: Bytes, inside: Bytes, width: int, start: int, parents: Indices, bridges: NDArray[np.bool_]
) -> None:
    """Point each pixel at one earlier neighbour of its level, without branching.

    One link is enough, except at a *bridge*: a pixel whose upper right neighbour touches its
    other equal neighbours only through the pixel itself.
    """
    above, row = grey[start - width - 1 :], grey[start - 1 :]
    has_above, has = inside[start - width - 1 :], inside[start - 1 :]
    for i in range(len(parents)):
        level, here = row[i + 1], has[i + 1]
        left = (row[i] == level) & (has[i] & here != 0)
        up_left = (above[i] == level) & (has_above[i] & here != 0)
        up = (above[i + 1] == level) & (has_above[i + 1] & here != 0)
        up_right = (above[i + 2] == level) & (has_above[i + 2] & here != 0)
        back = width if up else width + 1 if up_left else 1 if left else up_right * (width - 1)
        parents[i] = i - back
        bridges[i] = up_right & (not up) & (left | up_left)


@inlined
def _root(parents: Indices, pixel: np.uint32) -> np.uint32:
    while parents[pixel] != pixel:
        parents[pixel] = parents[parents[pixel]]
        pixel = parents[pixel]
    return pixel


@kernel
def _merge(parents: Indices, bridges: NDArray[np.bool_], width: int) -> None:
    for word, has_any in enumerate(bridges.view(np.uint64)):  # few pixels are bridges
        for pixel in range(8 * word, 8 * word + 8 * (has_any != 0)):
            if bridges[pixel]:
                one = _root(parents, np.uint32(pixel))
                other = _root(parents, np.uint32(pixel - width + 1))
                parents[max(one, other)] = min(one, other)


@kernel
def _collect(grey: Bytes, inside: Bytes, parents: Indices) -> Indices:
    """List the zones. Parents precede children, so it runs backwards."""
    sizes, zones, found = np.ones_like(parents), np.empty_like(parents), np.uint64(0)
    for step in range(len(parents)):
        pixel = np.uint32(len(parents) - 1 - step)
        if inside[pixel]:
            size, parent = sizes[pixel], parents[pixel]
            zones[found] = size << 8 | grey[pixel]  # kept only at a root, but written always
            found += np.uint64(parent == pixel)
            sizes[parent] += size
    return zones[:found]


@kernel
def _features(zones: Indices) -> tuple[float, ...]:
    """Compute the features from sorted zones: each run of equal ones is an entry of the matrix."""
    total, zones_of_level = len(zones), np.zeros(MAX_LEVELS)
    small = large = low = high = small_low = small_high = large_low = large_high = 0.0
    mean_level = mean_size = entropy = size_uniformity = 0.0
    end = size_start = 0
    bits, each = math.log2(total), 1 / total
    while end < total:
        start, zone = end, zones[end]
        while end < total and zones[end] == zone:
            end += 1
        if end == total or zones[end] >> 8 != zone >> 8:
            size_uniformity += ((end - size_start) * each) ** 2
            size_start = end
        share, size, level = (end - start) * each, float(zone >> 8), (zone & 255) + 1.0
        zones_of_level[zone & 255] += end - start
        squared_size, squared_level = size * size, level * level
        per_size, per_level = 1 / squared_size, 1 / squared_level  # so that two divisions do
        small += share * per_size
        large += share * squared_size
        low += share * per_level
        high += share * squared_level
        small_low += share * per_size * per_level
        small_high += share * per_size * squared_level
        large_low += share * squared_size * per_level
        large_high += share * squared_size * squared_level
        mean_level += share * level
        mean_size += share * size
        entropy += share * (bits - math.log2(end - start) if end - start > 1 else bits)
    level_uniformity = 0.0
    for count in zones_of_level:
        level_uniformity += (count * each) ** 2
    return (
        *(small, large, low, high, small_low, small_high, large_low, large_high),
        *(level_uniformity * total, level_uniformity, size_uniformity * total, size_uniformity),
        *(1 / mean_size, max(high - mean_level**2, 0.0), max(large - mean_size**2, 0.0), entropy),
    )
