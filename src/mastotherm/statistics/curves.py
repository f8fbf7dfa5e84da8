"""Curves, as tables. Each argument has one entry for each patient."""

from dataclasses import astuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
lazy from sklearn import metrics

from mastotherm.core.types import Doubles
from mastotherm.statistics.intervals import Z
from mastotherm.statistics.metrics import proportion

_PATIENTS_PER_BIN = 20
_MAX_BINS = 10
_MAX_POINTS = 2000
_THRESHOLDS = np.arange(1, 20) / 20


def roc_curve(labels: NDArray[np.int_], probabilities: Doubles) -> pl.DataFrame:
    """Return the sensitivity and the specificity at each threshold."""
    false_alarms, hits, thresholds = metrics.roc_curve(labels, probabilities)
    curve = pl.DataFrame(
        {"threshold": thresholds.clip(max=1), "sensitivity": hits, "specificity": 1 - false_alarms}
    )
    return curve[np.unique(np.linspace(0, len(curve) - 1, _MAX_POINTS).round().astype(int))]


def calibration_curve(labels: NDArray[np.int_], probabilities: Doubles) -> pl.DataFrame:
    """Return the share of sick patients against the mean probability, in bins of similar size."""
    bins = int(np.clip(len(labels) // _PATIENTS_PER_BIN, 2, _MAX_BINS))
    edges = np.quantile(probabilities, np.arange(1, bins) / bins)
    bin_of = np.searchsorted(edges, probabilities)
    members = (bin_of == each for each in np.unique(bin_of))
    rows = [(m.sum(), probabilities[m].mean(), *astuple(proportion(labels[m]))) for m in members]
    return pl.DataFrame(rows, ["patients", "predicted", "observed", "low", "high"], orient="row")


def decision_curve(labels: NDArray[np.int_], probabilities: Doubles) -> pl.DataFrame:
    """Return Vickers and Elkin's net benefit of referring at each threshold, and referring all."""
    worth = np.where(labels[:, None] == 1, 1, -_THRESHOLDS / (1 - _THRESHOLDS))
    benefit = worth * (probabilities[:, None] >= _THRESHOLDS)
    mean, reach = benefit.mean(axis=0), Z * benefit.std(axis=0, ddof=1) / np.sqrt(len(labels))
    return pl.DataFrame(
        {
            "threshold": _THRESHOLDS,
            "net_benefit": mean,
            "low": mean - reach,
            "high": mean + reach,
            "refer_all": worth.mean(axis=0),
        }
    )
