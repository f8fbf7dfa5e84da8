"""Cross-validation folds."""

import numpy as np
from numpy.typing import NDArray

from mastotherm.errors import CohortError


def patient_folds(labels: NDArray[np.int_], *, folds: int, seed: int) -> NDArray[np.int_]:
    """A fold from 1 to ``folds`` for each patient, with both classes dealt out evenly."""
    from sklearn.model_selection import StratifiedKFold  # slow to import

    check_classes(labels, folds)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    assigned = np.empty(len(labels), int)
    for fold, (_, held_out) in enumerate(splitter.split(labels, labels), start=1):
        assigned[held_out] = fold
    return assigned


def check_classes(labels: NDArray[np.int_], folds: int) -> None:
    if folds < 2:
        raise ValueError(f"folds must be 2 or more, not {folds!r}.")
    healthy, sick = np.bincount(labels, minlength=2)
    if (fewest := min(healthy, sick)) < folds:
        remedy = f", or use --folds {fewest}" if fewest >= 2 else ""
        raise CohortError(
            f"{folds}-fold cross-validation needs {folds} patients of each class, and there are "
            f"{healthy} healthy and {sick} sick.\nImport more patients{remedy}."
        )
