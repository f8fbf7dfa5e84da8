"""Cross-validation by patient."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mastotherm.methods import Method, Patient, Score
from mastotherm.parallel import map_in_parallel
from mastotherm.statistics.folds import patient_folds


def labels_of(patients: Sequence[Patient]) -> NDArray[np.int_]:
    return np.array([patient.label for patient in patients], int)


def cross_validate(
    method: Method, patients: Sequence[Patient], *, folds: int, seed: int, jobs: int | None = None
) -> pl.DataFrame:
    """``patient, label, fold, probability, decision``, each from a fit that never saw her."""
    labels = labels_of(patients)
    fold_of = patient_folds(labels, folds=folds, seed=seed)
    held_out = [np.flatnonzero(fold_of == fold) for fold in range(1, folds + 1)]
    score_fold = partial(_score_held_out, method, patients, seed)
    results = map_in_parallel(score_fold, held_out, jobs=jobs, description="Cross-validating")
    scores = [score for fold in results for score in fold]
    scores = [scores[position] for position in np.argsort(np.concatenate(held_out))]
    return pl.DataFrame(
        {
            "patient": [patient.id for patient in patients],
            "label": labels,
            "fold": fold_of,
            "probability": [score.probability for score in scores],
            "decision": [score.decision for score in scores],
        }
    )


def _score_held_out(
    method: Method, patients: Sequence[Patient], seed: int, held_out: NDArray[np.intp]
) -> list[Score]:
    training = [patient for index, patient in enumerate(patients) if index not in held_out]
    return method.fit(training, seed=seed).score([patients[index] for index in held_out])
