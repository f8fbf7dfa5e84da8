"""Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

import numpy as np
from numpy.typing import NDArray

from mastotherm.errors import RegionError
from mastotherm.features.families.fos import entropy_and_uniformity
from mastotherm.features.family import family
from mastotherm.features.region import Bytes, Region, span
from mastotherm.kernels import kernel
from mastotherm.thermogram import Floats

RADII = (1, 2, 3)
_BLOCK = 2048  # pixels whose neighbours stay in the first-level cache
_UNCOUNTED = 255


@family(*(f"r{radius}_{name}" for radius in RADII for name in ("energy", "entropy")))
def lbp(region: Region) -> list[float]:
    """Energy and entropy of the histogram of rotation-invariant uniform patterns, at radii 1–3.

    >>> lbp([[5] * 7] * 7)["r3_energy"]
    1.0
    """
    values = []
    for radius in RADII:
        counts = pattern_histogram(region, radius)
        if not counts.any():
            raise RegionError("LBP needs one whole 7 × 7 block, and the mask has none.")
        entropy, energy = entropy_and_uniformity(counts)
        values += [energy, entropy]
    return values


def pattern_histogram(region: Region, radius: int) -> NDArray[np.intp]:
    """How many pixels have each uniform pattern (0 to 8 × radius ones), then any other."""
    canvas, width = region.canvas.ravel(), region.canvas.shape[1]
    start, length = span(region.canvas)
    corners, weights = _NEIGHBOURS[radius]
    codes = np.zeros(length, np.uint32)
    _codes(canvas, start, corners @ (width, 1), width, weights, codes)
    patterns = np.empty(length, np.uint8)
    _patterns(codes, region.outline.depth.ravel()[start:], radius, patterns)
    counts = np.empty(8 * radius + 2, np.intp)
    _count(patterns, counts)
    return counts


def _neighbours(radius: int) -> tuple[NDArray[np.intp], Floats]:
    """For each point on the circle, the pixel above and left of it, and its bilinear weights."""
    angles = np.linspace(0, 2 * np.pi, 8 * radius, endpoint=False)
    points = (radius * np.column_stack([-np.sin(angles), np.cos(angles)])).round(9)
    corners = np.floor(points)
    down, right = (points - corners).T
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    return corners.astype(np.intp), np.column_stack(weights).astype(np.float32)


_NEIGHBOURS = {radius: _neighbours(radius) for radius in RADII}


@kernel
def _codes(
    canvas: Floats,
    start: int,
    corners: NDArray[np.intp],
    width: int,
    weights: Floats,
    codes: NDArray[np.uint32],
) -> None:
    """One neighbour at a time over a block of pixels, so the inner loop is straight."""
    for first in range(0, len(codes), _BLOCK):
        block, centres = codes[first : first + _BLOCK], canvas[start + first :]
        for point in range(len(corners)):
            upper = canvas[start + first + corners[point] :]
            lower, bit = upper[width:], np.uint32(1 << point)
            a, b, c, d = weights[point, 0], weights[point, 1], weights[point, 2], weights[point, 3]
            if a == 1:
                for i in range(len(block)):
                    block[i] |= bit if upper[i] >= centres[i] else np.uint32(0)
                continue
            for i in range(len(block)):
                centre = centres[i]  # interpolating differences keeps ties on flat ground exact
                rise = a * (upper[i] - centre) + b * (upper[i + 1] - centre)
                rise += c * (lower[i] - centre) + d * (lower[i + 1] - centre)
                block[i] |= bit if rise >= 0 else np.uint32(0)


@kernel
def _patterns(codes: NDArray[np.uint32], depth: Bytes, radius: int, patterns: Bytes) -> None:
    points = 8 * radius
    between_points = np.uint32((1 << points - 1) - 1)
    for i in range(len(codes)):
        # A circle changes an even number of times, so the pair that closes it need not be seen.
        changes = _ones(np.uint32((codes[i] ^ codes[i] >> 1) & between_points))
        pattern = _ones(codes[i]) if changes <= 2 else np.uint32(points + 1)
        patterns[i] = pattern if depth[i] > radius else _UNCOUNTED


@kernel
def _ones(bits: np.uint32) -> np.uint32:
    bits = np.uint32(bits - (bits >> 1 & 0x55555555))
    bits = np.uint32((bits & 0x33333333) + (bits >> 2 & 0x33333333))
    return np.uint32(np.uint32((bits + (bits >> 4) & 0x0F0F0F0F) * 0x01010101) >> 24)


@kernel
def _count(patterns: Bytes, counts: NDArray[np.intp]) -> None:
    """With so few bins, a vectorised pass for each beats one pass that scatters."""
    for pattern in range(len(counts)):
        wanted, count = np.uint8(pattern), np.int32(0)
        for i in range(len(patterns)):
            count = np.int32(count + (patterns[i] == wanted))
        counts[pattern] = count
