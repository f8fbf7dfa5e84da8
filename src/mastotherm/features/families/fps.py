"""Fourier power spectrum (Weszka, Dyer and Rosenfeld, 1976)."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
lazy from scipy import fft

from mastotherm.core.kernels import inlined, kernel
from mastotherm.core.types import Doubles, Floats
from mastotherm.features.families.family import family
from mastotherm.features.families.layout import MARGIN, Bytes, interior
from mastotherm.features.families.region import Region

Indices = NDArray[np.intp]

_RING_EDGES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4)  # cycles a pixel
_RINGS = ("over_64px", "32_64px", "16_32px", "8_16px", "4_8px", "under_4px")  # wavelengths
_WEDGES = (0, 45, 90, 135)  # degrees anticlockwise from the x axis
_EITHER_DIAGONAL = len(_WEDGES)
_SECTORS = len(_RINGS) * (len(_WEDGES) + 1)


@family(*(f"ring_{ring}" for ring in _RINGS), *(f"wedge_{wedge}deg" for wedge in _WEDGES))
def fps(region: Region) -> list[float]:
    """Return the share of the power in six rings (how fine) and four wedges (which direction).

    >>> fps([[0, 1] * 16] * 32)["ring_under_4px"] > 0.99
    True
    """
    size = fft.next_fast_len(region.layout.longest_side, real=True)
    tapered = np.zeros(interior(region.canvas).shape, np.float32)
    depth = region.layout.depth
    _taper(region.canvas, depth, region.canvas.flat[depth.argmax()], tapered)
    spectrum = fft.rfft2(tapered[-size:, -size:], (size, size))  # any shift leaves the power alone
    power = np.zeros(_SECTORS + 1)
    _sum_runs(spectrum.view(np.float32).ravel(), *_runs(size), power)
    sectors = power[:_SECTORS].reshape(len(_RINGS), -1)
    sectors /= sectors.sum() or 1
    wedges = sectors.sum(axis=0)
    wedges[1::2] += wedges[_EITHER_DIAGONAL] / 2
    return [*sectors.sum(axis=1).tolist(), *wedges[:_EITHER_DIAGONAL].tolist()]


@kernel
def _taper(canvas: Floats, depth: Bytes, sample: np.float32, tapered: Floats) -> None:
    """Remove the mean and fade towards the rim, whose step would otherwise swamp fine rings."""
    values, depths = canvas.ravel(), depth.ravel()
    excess = weight = np.float32(0)
    for i in range(len(values)):
        fade = _fade(depths[i])
        excess += fade * (values[i] - sample) if depths[i] else np.float32(0)
        weight += fade
    # Relative to a sample, so that a constant's mean is exact.
    mean = np.float64(sample) + excess / weight
    for row in range(canvas.shape[0] - 2 * MARGIN - 1):
        line, deep, out = canvas[MARGIN + row], depth[MARGIN + row], tapered[row]
        for i in range(canvas.shape[1] - MARGIN):
            out[i] = _fade(deep[i]) * np.float32(line[i] - mean) if deep[i] else np.float32(0)


@inlined
def _fade(depth: np.uint8) -> np.float32:
    share = np.float32(depth) * np.float32(1 / MARGIN)
    return share * share * (np.float32(3) - np.float32(2) * share)


@lru_cache(maxsize=16)
def _runs(size: int) -> tuple[Indices, Indices, Doubles]:
    """Split the half spectrum into runs of one sector. Return their ends, sectors and weights."""
    right, up = np.meshgrid(fft.rfftfreq(size).round(15), -fft.fftfreq(size).round(15))
    ring = np.searchsorted(_RING_EDGES, np.hypot(up, right) + 1e-12)
    wedge = np.rint(np.arctan2(up, right) / (np.pi / 4)).astype(int) % len(_WEDGES)
    # Half a cycle a pixel has no sign, so there the two diagonals cannot be told apart.
    wedge[((up == 0.5) | (right == 0.5)) & (wedge % 2 == 1)] = _EITHER_DIAGONAL
    sector = (ring * (len(_WEDGES) + 1) + wedge).ravel()
    sector[0] = _SECTORS  # the mean has no direction
    # Each column stands for its mirror image too, except those that are their own.
    weight = np.where((right == 0) | (right == 0.5), 1.0, 2.0).ravel()
    last = np.flatnonzero(np.diff(sector, append=-1) | (np.diff(weight, append=0) != 0))
    return 2 * (last + 1), sector[last], weight[last]


@kernel
def _sum_runs(
    parts: Floats, ends: Indices, sectors: Indices, weights: Doubles, power: Doubles
) -> None:
    start = 0
    for run in range(len(ends)):
        total = 0.0
        for i in range(start, ends[run]):
            total += np.float64(parts[np.uint64(i)]) ** 2
        power[sectors[run]] += weights[run] * total
        start = ends[run]
