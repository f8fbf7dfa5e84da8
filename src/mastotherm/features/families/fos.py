"""First-order statistics."""

import math

import numpy as np

from mastotherm.core.kernels import inlined, kernel
from mastotherm.features.families.binning import Counts, Samples
from mastotherm.features.families.family import family
from mastotherm.features.families.region import PERCENTILES, Region

_PERCENTILES = np.array(PERCENTILES)


@family(
    *("mean", "variance", "skewness", "kurtosis", "minimum", "p10", "median", "p90", "maximum"),
    *("interquartile_range", "range", "mean_absolute_deviation"),
    *("robust_mean_absolute_deviation", "median_absolute_deviation"),
    *("coefficient_of_variation", "quartile_coefficient_of_dispersion"),
    *("energy", "root_mean_square", "entropy", "uniformity"),
)
def fos(region: Region) -> tuple[float, ...]:
    """Return IBSI's 18 intensity statistics, and the entropy and uniformity of the grey levels.

    >>> fos([[1, 2], [3, 6]])["variance"]
    3.5
    """
    return _statistics(region.samples, region.ranked, region.histogram)


@kernel
def _statistics(samples: Samples, ranked: Samples, histogram: Counts) -> tuple[float, ...]:
    below, above = ranked[::2].astype(np.float64), ranked[1::2].astype(np.float64)
    between = _PERCENTILES * (len(samples) - 1) % 100 / 100
    minimum, _, p10, p25, median, p75, p90, _, maximum = below + (above - below) * between
    central = above[2], below[6]  # from the 10th percentile to the 90th
    mean, central_mean, from_median = _means(samples, median, *central)
    deviation, central_deviation, variance, third, fourth = _spreads(
        samples, mean, central_mean, *central
    )
    mean_square = variance + mean**2
    return (
        mean,
        variance,
        _ratio(third, variance**1.5),
        _ratio(fourth - 3 * variance**2, variance**2),
        minimum,
        p10,
        median,
        p90,
        maximum,
        p75 - p25,
        maximum - minimum,
        deviation,
        central_deviation,
        from_median,
        _ratio(math.sqrt(variance), mean),
        _ratio(p75 - p25, p75 + p25),
        mean_square * len(samples),
        math.sqrt(mean_square),
        *entropy_and_uniformity(histogram),
    )


@inlined
def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0


@kernel
def _means(samples: Samples, median: float, low: float, high: float) -> tuple[float, ...]:
    """Return the mean, the mean within [low, high], and the mean distance to the median."""
    excess = central_excess = distance = 0.0
    central = 0
    for i in range(len(samples)):
        above = samples[i] - median  # so that a constant's mean is exact
        is_central = (low <= samples[i]) & (samples[i] <= high)
        excess += above
        central_excess += above if is_central else 0.0
        central += is_central
        distance += abs(above)
    size = len(samples)
    return median + excess / size, median + central_excess / max(central, 1), distance / size


@kernel
def _spreads(
    samples: Samples, mean: float, central_mean: float, low: float, high: float
) -> tuple[float, ...]:
    """Return the mean absolute deviation of all and of the central ones, and moments 2 to 4."""
    first = central_first = second = third = fourth = 0.0
    central = 0
    for i in range(len(samples)):
        deviation = samples[i] - mean
        square = deviation * deviation
        is_central = (low <= samples[i]) & (samples[i] <= high)
        first += abs(deviation)
        central_first += abs(samples[i] - central_mean) if is_central else 0.0
        central += is_central
        second += square
        third += square * deviation
        fourth += square * square
    size = len(samples)
    return first / size, central_first / max(central, 1), second / size, third / size, fourth / size


@kernel
def entropy_and_uniformity(counts: Counts) -> tuple[float, float]:
    """Return −Σ p log₂ p and Σ p² of a histogram."""
    total = 0
    for count in counts:
        total += count
    entropy = uniformity = 0.0
    for count in counts:
        if count:
            share = count / total
            entropy -= share * math.log2(share)
            uniformity += share * share
    return entropy, uniformity
