"""Fractal dimension texture analysis (Wu, Chen and Hsieh, 1992)."""

import math

import numpy as np

from mastotherm.core.errors import RegionError
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Doubles, Floats
from mastotherm.features.families.family import family
from mastotherm.features.families.layout import HALVINGS, span
from mastotherm.features.families.region import Region

LAGS = 4


@family(*(f"hurst_{2**halvings}px" for halvings in range(HALVINGS + 1)))
def fdta(region: Region) -> list[float]:
    """Return the Hurst exponent of a fractional Brownian surface, at four resolutions.

    >>> round(fdta([range(40)] * 40)["hurst_8px"], 6)
    1.0
    """
    exponents = []
    differences = np.empty(LAGS)
    for canvas in region.pyramid:
        start, length = span(canvas)
        _mean_differences(canvas.ravel()[start:], length, canvas.shape[1], differences)
        if math.isnan(differences[0] + differences[1]):
            raise RegionError(
                "FDTA needs three whole 8 × 8 blocks in a line, and the mask is too small or thin."
            )
        exponents.append(hurst(differences))
    return exponents


@kernel
def _mean_differences(values: Floats, length: int, width: int, means: Doubles) -> None:
    """Store each lag's mean absolute difference, averaged over rows and columns."""
    for lag in range(1, len(means) + 1):
        total, directions = 0.0, 0
        for offset in (lag, lag * width):
            other = values[offset:]
            difference_sum, pairs = np.float32(0), np.int32(0)
            for i in range(length):
                difference = abs(values[i] - other[i])
                inside = not math.isnan(difference)
                difference_sum += difference if inside else np.float32(0)
                pairs = np.int32(pairs + inside)
            if pairs:
                total += float(difference_sum / pairs)
                directions += 1
        means[lag - 1] = total / directions


@kernel
def hurst(differences: Doubles) -> float:
    """Return the slope of log difference against log lag (1, 2, …), or 1 for a flat surface."""
    points = x_sum = y_sum = xx_sum = xy_sum = 0.0
    for i in range(len(differences)):
        if differences[i] > 0:
            x, y = math.log(i + 1.0), math.log(differences[i])
            points += 1
            x_sum += x
            y_sum += y
            xx_sum += x * x
            xy_sum += x * y
    if points < 2:
        return 1.0
    return (points * xy_sum - x_sum * y_sum) / (points * xx_sum - x_sum * x_sum)
