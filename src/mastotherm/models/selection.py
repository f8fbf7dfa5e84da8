"""Feature selection, the optional step before the classifier."""

import numpy as np
from numpy.typing import NDArray

from mastotherm.models.classifiers.base import Examples


def select_features(examples: Examples, most: int) -> NDArray[np.intp]:
    """Return the columns whose weighted class means lie furthest apart, in standard deviations."""
    features, labels = examples.features, examples.labels
    shares = examples.weights / np.bincount(labels, examples.weights)[labels]
    gaps = np.einsum("r,rc->c", np.where(labels, shares, -shares), features)
    spreads = features.std(axis=0, dtype=float)
    strength = np.divide(abs(gaps), spreads, out=np.zeros(len(gaps)), where=spreads > 0)
    return np.sort(np.argsort(-strength, kind="stable")[:most])
