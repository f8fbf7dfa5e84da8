"""Weights under which a confounder no longer tells the classes apart."""

from collections.abc import Sequence

import numpy as np

from mastotherm.core.types import Doubles
from mastotherm.models.patients import Patient, labels_of, variable_named
from mastotherm.statistics.variables import propensity


def balancing_weights(patients: Sequence[Patient], names: Sequence[str]) -> Doubles:
    """Return overlap weights (Li, Morgan and Zaslavsky 2018) that keep each class's size.

    A patient weighs as much as someone in her covariates is likely to be of the other class.
    """
    if not names:
        return np.ones(len(patients))
    labels = labels_of(patients)
    chance = propensity([variable_named(name, patients) for name in names], labels)
    weights = np.maximum(abs(labels - chance), 1e-9)
    return np.asarray(weights * (np.bincount(labels) / np.bincount(labels, weights))[labels])
