"""First-order statistics."""

import math

import numpy as np
from numpy.typing import NDArray

from mastotherm.features.family import family
from mastotherm.features.region import Region, Samples
from mastotherm.kernels import kernel


@family(
    *("mean", "variance", "skewness", "kurtosis", "minimum", "p10", "median", "p90", "maximum"),
    *("interquartile_range", "range", "mean_absolute_deviation"),
    *("robust_mean_absolute_deviation", "median_absolute_deviation"),
    *("coefficient_of_variation", "quartile_coefficient_of_dispersion"),
    *("energy", "root_mean_square", "entropy", "uniformity"),
)
def fos(region: Region) -> tuple[float, ...]:
    """IBSI's 18 intensity statistics, and the entropy and uniformity of the grey levels.

    >>> fos([[1, 2], [3, 6]])["variance"]
    3.5
    """
    ordered = region.ordered
    minimum, p10, p25, median, p75, p90, maximum = (
        _percentile(ordered, share) for share in (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
    )
    mean, deviation, variance, third, fourth = _moments(ordered)
    # Bounds in the samples' own type, or NumPy would convert all the samples to search them.
    rank = len(ordered) - 1
    lowest, highest = ordered[-(-rank // 10)], ordered[rank * 9 // 10]
    central = ordered[ordered.searchsorted(lowest) : ordered.searchsorted(highest, side="right")]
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
        _moments(central)[1] if len(central) else 0.0,
        _deviation_from(ordered, median),
        _ratio(math.sqrt(variance), mean),
        _ratio(p75 - p25, p75 + p25),
        mean_square * len(ordered),
        math.sqrt(mean_square),
        *entropy_and_uniformity(region.histogram),
    )


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0


def _percentile(ordered: Samples, share: float) -> float:
    rank = share * (len(ordered) - 1)
    below, above = ordered.item(math.floor(rank)), ordered.item(math.ceil(rank))
    return below + (above - below) * (rank % 1)


@kernel
def _moments(ordered: Samples) -> tuple[float, float, float, float, float]:
    """The mean, and around it the mean absolute deviation and moments 2 to 4."""
    size = len(ordered)
    middle, excess = np.float64(ordered[size // 2]), 0.0
    for i in range(size):  # relative to a sample, so that a constant's mean is exact
        excess += ordered[i] - middle
    mean = float(middle + excess / size)
    first = second = third = fourth = 0.0
    for i in range(size):
        deviation = ordered[i] - mean
        square = deviation * deviation
        first += abs(deviation)
        second += square
        third += square * deviation
        fourth += square * square
    return mean, first / size, second / size, third / size, fourth / size


@kernel
def _deviation_from(samples: Samples, centre: float) -> float:
    total = 0.0
    for i in range(len(samples)):
        total += abs(samples[i] - centre)
    return total / len(samples)


@kernel
def entropy_and_uniformity(counts: NDArray[np.intp]) -> tuple[float, float]:
    """Of a histogram: −Σ p log₂ p and Σ p²."""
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
