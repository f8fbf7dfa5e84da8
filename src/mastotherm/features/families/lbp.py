"""Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import inlined, kernel
from mastotherm.core.types import Floats
from mastotherm.features.families.family import family
from mastotherm.features.families.fos import entropy_and_uniformity
from mastotherm.features.families.layout import Bytes, span
from mastotherm.features.families.region import Region

RADII = (1, 2, 3)
_UNCOUNTED = 255


@family(*(f"r{radius}_{name}" for radius in RADII for name in ("energy", "entropy")))
def lbp(region: Region) -> list[float]:
    """Return the energy and entropy of the rotation-invariant uniform patterns, at radii 1–3.

    >>> lbp([[5] * 7] * 7)["r3_energy"]
    1.0
    """
    canvas, width = region.canvas.ravel(), region.canvas.shape[1]
    start, length = span(region.canvas)
    depth = region.layout.depth.ravel()[start:]
    codes, patterns = np.empty(length, np.uint32), np.empty(length, np.uint8)
    values = []
    for radius, encode in _ENCODERS.items():
        counts = np.empty(8 * radius + 2, np.intp)  # 0 to 8 × radius ones, then all other patterns
        encode(canvas, start, width, codes)
        _classify(codes, depth, radius, patterns)
        _count(patterns, counts)
        entropy, energy = entropy_and_uniformity(counts)
        if not energy:
            raise RegionError("LBP needs one whole 7 × 7 block, and the mask has none.")
        values += [energy, entropy]
    return values


def _encoder(radius: int) -> Callable[[Floats, int, int, NDArray[np.uint32]], None]:
    """Make one radius's kernel. With constant weights, LLVM unrolls the circle and shares loads."""
    points = 2 * radius  # in a quarter of the circle
    angles = np.arange(points) * np.pi / 2 / points
    down, rows = np.modf(radius * np.sin(angles))
    right, columns = np.modf(radius * np.cos(angles))
    corners = np.column_stack([rows, columns]).astype(np.intp)
    weights = np.column_stack(
        [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    ).astype(np.float32)

    @kernel
    def encode(canvas: Floats, start: int, width: int, codes: NDArray[np.uint32]) -> None:
        for i in range(len(codes)):
            codes[i] = (
                _quarter(canvas, start + i, width, 1, corners, weights)
                | _quarter(canvas, start + i, -1, width, corners, weights) << points
                | _quarter(canvas, start + i, -width, -1, corners, weights) << 2 * points
                | _quarter(canvas, start + i, 1, -width, corners, weights) << 3 * points
            )

    return encode


@inlined
def _quarter(
    canvas: Floats, pixel: int, down: int, right: int, corners: NDArray[np.intp], weights: Floats
) -> np.uint32:
    """Return a bit for each neighbour that is no colder, turning from ``right`` to ``down``."""
    centre = canvas[np.uint64(pixel)]  # unsigned, so that Numba adds no test for negative indices
    bits = np.uint32(canvas[np.uint64(pixel + corners[0, 1] * right)] >= centre)
    for point in range(1, len(corners)):
        corner = pixel + corners[point, 0] * down + corners[point, 1] * right
        rise = (  # interpolating differences keeps ties on flat ground exact
            weights[point, 0] * (canvas[np.uint64(corner)] - centre)
            + weights[point, 1] * (canvas[np.uint64(corner + right)] - centre)
            + weights[point, 2] * (canvas[np.uint64(corner + down)] - centre)
            + weights[point, 3] * (canvas[np.uint64(corner + down + right)] - centre)
        )
        bits |= np.uint32(1 << point) if rise >= 0 else np.uint32(0)
    return bits


_ENCODERS = {radius: _encoder(radius) for radius in RADII}


@kernel
def _classify(codes: NDArray[np.uint32], depth: Bytes, radius: int, patterns: Bytes) -> None:
    points = 8 * radius
    between_points = np.uint32((1 << points - 1) - 1)
    for i in range(len(codes)):
        # A circle changes an even number of times, so the pair that closes it need not be seen.
        changes = _count_bits(np.uint32((codes[i] ^ codes[i] >> 1) & between_points))
        pattern = _count_bits(codes[i]) if changes <= 2 else np.uint32(points + 1)
        patterns[i] = pattern if depth[i] > radius else _UNCOUNTED


@inlined
def _count_bits(bits: np.uint32) -> np.uint32:
    pairs = np.uint32(bits - (bits >> 1 & 0x55555555))
    fours = np.uint32((pairs & 0x33333333) + (pairs >> 2 & 0x33333333))
    return np.uint32(np.uint32((fours + (fours >> 4) & 0x0F0F0F0F) * 0x01010101) >> 24)


@kernel
def _count(patterns: Bytes, counts: NDArray[np.intp]) -> None:
    """Count each pattern. With so few bins, a vectorised pass for each beats one that scatters."""
    for pattern in range(len(counts)):
        wanted, count = np.uint8(pattern), np.int32(0)
        for i in range(len(patterns)):
            count = np.int32(count + (patterns[i] == wanted))
        counts[pattern] = count
