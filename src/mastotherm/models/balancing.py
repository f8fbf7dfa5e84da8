"""Weights under which a confounder no longer tells the classes apart."""

import logging
from collections.abc import Sequence

import numpy as np

from mastotherm.core.types import Doubles
from mastotherm.models.patients import Patient, labels_of, variable_named
from mastotherm.statistics.variables import propensity

log = logging.getLogger(__name__)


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


def warn_of_constants(patients: Sequence[Patient], names: Sequence[str]) -> None:
    """Log each of these covariates on which there is nothing to balance."""
    for name in names:
        if len(set(variable_named(name, patients).values)) == 1:
            log.warning("%s is the same for everyone, so --balance-on it changes nothing.", name)
