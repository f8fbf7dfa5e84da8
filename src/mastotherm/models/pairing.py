"""The two breasts' features, in a form that a mirror leaves as it is."""

from collections.abc import Sequence

import numpy as np

from mastotherm.core.types import Floats

MEAN, DIFFERENCE, NEAR = "mean", "difference", "near"


def symmetric(features: Floats) -> Floats:
    """Turn rows of (left, right) into rows of (mean, absolute difference).

    >>> symmetric(np.array([[1, 5, 3, 4]], np.float32)).tolist()
    [[2.0, 4.5, 2.0, 1.0]]
    """
    left, right = np.hsplit(features, 2)
    return np.hstack([(left + right) / 2, abs(left - right)])


def symmetric_names(breast_names: Sequence[str]) -> list[str]:
    """Name the columns of `symmetric`."""
    return [f"{kind}_{name}" for kind in (MEAN, DIFFERENCE) for name in breast_names]


def both_ways(features: Floats) -> Floats:
    """Turn rows of (left, right) into rows of (mean, left − right), then those of their mirrors.

    >>> both_ways(np.array([[1, 3]], np.float32)).tolist()
    [[2.0, -2.0], [2.0, 2.0]]
    """
    left, right = np.hsplit(features, 2)
    return np.block([[(left + right) / 2, left - right], [(left + right) / 2, right - left]])
