"""Cross-validation folds."""

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.model_selection import StratifiedKFold

from mastotherm.core.errors import CohortError

FEWEST = 5  # patients of each class
_IMPORT = "Import more patients, widen --where or --protocol, or see what `mastotherm check` says."


def patient_folds(labels: NDArray[np.int_], *, folds: int, seed: int) -> NDArray[np.int_]:
    """Return a fold from 1 to ``folds`` for each patient, with both classes spread evenly."""
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    assigned = np.empty(len(labels), int)
    for fold, (_, held_out) in enumerate(splitter.split(labels, labels), start=1):
        assigned[held_out] = fold
    return assigned


def check_classes(labels: NDArray[np.int_], folds: int = FEWEST, *, remedy: str = _IMPORT) -> None:
    """Refuse a cohort with too few patients of a class for an evaluation with these folds."""
    healthy, sick = np.bincount(labels, minlength=2)
    if (fewest := min(healthy, sick)) < FEWEST:
        raise CohortError(
            f"an evaluation needs {FEWEST} patients of each class, and there are {healthy} healthy "
            f"and {sick} sick.\n{remedy}"
        )
    if fewest < folds:
        raise CohortError(
            f"{folds}-fold cross-validation needs {folds} patients of each class, and there are "
            f"{healthy} healthy and {sick} sick.\nImport more patients, or use --folds {fewest}."
        )
