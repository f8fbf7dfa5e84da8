"""Our folds as a splitter for scikit-learn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, column_or_1d

from mastotherm.evaluation.splits import Plan
from mastotherm.io.cohort.names import natural_order
from mastotherm.models.patients import Patient


class PatientFolds(BaseCrossValidator):  # type: ignore[misc]
    """A scikit-learn splitter that keeps all rows of a patient in one fold.

    For the same patients and seed, it deals the folds that `Study.evaluate` deals. Only a study
    also knows which patients look alike, and keeps those together.

    Args:
        folds: The number of folds. Each gets its share of the sick and of the healthy patients.
        repeats: How many cross-validations to make, each with other folds.
        seed: Seeds the folds.
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, folds: int = Plan.folds, *, repeats: int = 1, seed: int = Plan.seed) -> None:
        Plan(folds=folds, repeats=repeats, seed=seed)  # it checks them
        self.folds, self.repeats, self.seed = folds, repeats, seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:  # noqa: N803
        """Return the number of folds in all repeats together."""
        return self.folds * self.repeats

    def split(
        self,
        X: Any,  # noqa: N803
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """Yield the training and the test rows. ``groups`` holds each row's patient."""
        if y is None or groups is None:
            raise ValueError("PatientFolds needs y, and each row's patient as groups.")
        check_consistent_length(X, y, groups)
        classes, labels = np.unique(column_or_1d(y), return_inverse=True)
        if len(classes) != 2:
            raise ValueError(f"y must hold two classes, not {len(classes)}.")
        names = list(map(str, column_or_1d(groups)))
        label_of = dict.fromkeys(sorted(set(names), key=lambda n: (natural_order(n), n)), 0)
        for name, label in zip(names, labels.tolist(), strict=True):
            label_of[name] |= label  # where rows are breasts, one sick breast makes her sick
        patients = [Patient(id=name, frames=(), label=label) for name, label in label_of.items()]
        for dealt in Plan(folds=self.folds, repeats=self.repeats, seed=self.seed).deal(patients):
            fold_of = dict(zip(label_of, dealt.tolist(), strict=True))
            folds = np.array([fold_of[name] for name in names])
            for fold in np.unique(folds):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
