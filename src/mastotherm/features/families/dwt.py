"""Discrete wavelet transform (Haar)."""

import math

import numpy as np

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Floats
from mastotherm.features.families.family import family
from mastotherm.features.families.layout import HALVINGS, MARGIN, interior
from mastotherm.features.families.region import Region

_BANDS = ("horizontal", "vertical", "diagonal")


@family(
    *(
        f"level{level}_{band}_{statistic}"
        for level in range(1, HALVINGS + 1)
        for band in _BANDS
        for statistic in ("mean", "std")
    )
)
def dwt(region: Region) -> list[float]:
    """Return the mean and standard deviation of the detail magnitudes, at three levels.

    Only coefficients whose every pixel is inside the mask count, so the rim is not measured.

    >>> dwt([[0, 1] * 4] * 8)["level1_vertical_mean"]
    1.0
    """
    values = []
    for halvings, canvas in enumerate(region.pyramid[:HALVINGS]):
        rows, columns = (size // 2 for size in interior(canvas).shape)
        bands = np.empty((len(_BANDS), rows * columns), np.float32)
        _details(canvas, rows, columns, *bands)
        gain = 2**halvings  # the pyramid holds means, and an orthonormal transform doubles them
        for band in bands:
            mean, deviation = _mean_and_deviation(band)
            if math.isnan(mean):
                raise RegionError("DWT needs one whole 8 × 8 block, and the mask has none.")
            values += [gain * mean, gain * deviation]
    return values


@kernel
def _details(
    canvas: Floats, rows: int, columns: int, horizontal: Floats, vertical: Floats, diagonal: Floats
) -> None:
    for row in range(rows):
        upper, lower = canvas[MARGIN + 2 * row], canvas[MARGIN + 2 * row + 1]
        first = row * columns
        across, down, slanted = horizontal[first:], vertical[first:], diagonal[first:]
        for i in range(columns):
            a, b, c, d = upper[2 * i], upper[2 * i + 1], lower[2 * i], lower[2 * i + 1]
            across[i] = abs((a - c) + (b - d)) * np.float32(0.5)
            down[i] = abs((a - b) + (c - d)) * np.float32(0.5)
            slanted[i] = abs((a - b) - (c - d)) * np.float32(0.5)


@kernel
def _mean_and_deviation(values: Floats) -> tuple[float, float]:
    """Return the mean and standard deviation of magnitudes, ignoring NaN."""
    total, squares, size = 0.0, 0.0, 0
    for i in range(len(values)):
        value = np.float64(values[i] if values[i] > 0 else np.float32(0))
        total += value
        squares += value * value
        size += values[i] >= 0
    mean = total / size
    return mean, math.sqrt(max(squares / size - mean * mean, 0.0))
