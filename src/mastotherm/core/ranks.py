"""Percentiles of pixels."""

import numpy as np

from mastotherm.core.types import Floats


def percentiles(values: Floats, *percents: float) -> list[float]:
    """Return nearest-rank percentiles. NumPy sorts so fast that this beats `np.percentile`."""
    ordered = np.sort(values, axis=None)
    return [float(ordered[round((len(ordered) - 1) * percent / 100)]) for percent in percents]
