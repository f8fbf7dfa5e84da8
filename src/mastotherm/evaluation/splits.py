"""Who is held out when."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import CohortError, ReadError, concerning, count, name_some
from mastotherm.io.cohort.lookup import match_patients
from mastotherm.io.tables import Source, TableLike, as_source, number, read_table
from mastotherm.models.patients import Patient, labels_of, variable_named, variables_of
from mastotherm.statistics.folds import FEWEST, check_classes, patient_folds
from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.variables import Variable

log = logging.getLogger(__name__)

Folds = NDArray[np.int_]

#: The fold of a patient who only ever trains.
TRAINING = 0

_MAX_GROUPS = 50
_TESTED_SHARE = 1 / 3
_UNEVEN = 0.01  # the p below which folds differ in their share of sick patients


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How patients are dealt into folds."""

    folds: int = 10
    repeats: int = 3
    seed: int = 0
    #: In place of random folds: a covariate such as "date" or "site", or a ``folds.csv``.
    split: str | Source | None = None

    def __post_init__(self) -> None:
        for name, least in {"folds": 2, "repeats": 1, "seed": 0}.items():
            if not isinstance(value := getattr(self, name), int | np.integer) or value < least:
                raise ValueError(f"{name} must be a whole number from {least}, not {value!r}.")

    @classmethod
    def of(cls, folds: int | None, repeats: int | None, seed: int, split: TableLike | None) -> Self:
        """Make a plan from options that may be None, and warn of any that it ignores."""
        given = {n: v for n, v in {"folds": folds, "repeats": repeats}.items() if v is not None}
        split = split if split is None or isinstance(split, str) else as_source(split, "folds")
        if split and given:
            options = " or ".join(f"--{name}" for name in given)
            log.warning("--split %s decides the folds, so there is no use for %s.", split, options)
        return cls(**given, seed=seed, split=split)

    @property
    def is_saved(self) -> bool:
        return isinstance(self.split, Source) or str(self.split).lower().endswith(".csv")

    def seed_of(self, repeat: int) -> int:
        """Return a repeat's seed, which is unrelated to any other plan's."""
        mixed = np.random.SeedSequence([self.seed, repeat]).generate_state(1).item()
        return int(mixed if repeat else self.seed)

    def deal(self, patients: Sequence[Patient]) -> Folds:
        """Return each patient's fold, from 1, with a row for each repeat."""
        labels = labels_of(patients)
        if not self.split:
            check_classes(labels, self.folds)
            seeds = map(self.seed_of, range(self.repeats))
            dealt = np.array([patient_folds(labels, folds=self.folds, seed=s) for s in seeds])
            return dealt[:, _first_of_look_alikes(patients)]
        check_classes(labels)
        split = str(self.split)
        dealt = (
            _read(as_source(self.split, "folds"), patients)
            if self.is_saved
            else _by(split, patients)[None]
        )
        for folds in dealt:
            _check(folds, labels, split)
        if not (self.is_saved or Pairs.within(labels, dealt[0]).count):
            raise CohortError(
                f"no {split} has both healthy and sick patients, so no AUC can be computed within "
                "one.\nLeave out --split, and read the audit."
            )
        return dealt

    def settings(self, dealt: Folds) -> dict[str, Any]:
        """Describe the folds that were dealt."""
        split = "saved folds" if self.is_saved else self.split
        folds = len(set(dealt[0].tolist()) - {TRAINING})
        return {"split": split, "folds": folds, "repeats": len(dealt), "seed": int(self.seed)}


def stratified_by(patients: Sequence[Patient], folds: Folds, prefer: object = None) -> str | None:
    """Name what the folds are, if scores from different folds must not be compared.

    A classifier that lacks a site with many sick patients gives lower scores to that very site.
    """
    labels, first = labels_of(patients), folds[0].tolist()
    groups = len(set(first))
    if groups < 2 or (folds != folds[0]).any() or not Pairs.within(labels, folds[0]).count:
        return None
    same = [
        name
        for name, variable in variables_of(patients).items()
        if groups == len(set(variable.values)) == len(set(zip(variable.values, first, strict=True)))
    ]
    if same:
        return str(prefer) if prefer in same else same[0]
    return "fold" if Variable(list(map(str, first))).p_value(labels) < _UNEVEN else None


def _first_of_look_alikes(patients: Sequence[Patient]) -> NDArray[np.int_]:
    """For each patient, the position of the first one who may be the same woman, or her own."""
    position = {patient.id: index for index, patient in enumerate(patients)}
    first = np.arange(len(patients))
    for index, patient in enumerate(patients):
        for other in (position[name] for name in patient.look_alikes if name in position):
            first[first == max(first[index], first[other])] = min(first[index], first[other])
    return first


def _by(name: str, patients: Sequence[Patient]) -> Folds:
    """By date, the latest third is tested. By anything else, each group in turn."""
    variable = variable_named(name, patients)
    if unknown := [p.id for p, known in zip(patients, variable.known, strict=True) if not known]:
        raise CohortError(
            f"a split by {name} needs everyone's, and it lacks {name_some(unknown)}.\n"
            "Add it to the table and import that again, or exclude these patients."
        )
    if variable.is_date and variable.numbers is not None:
        return (variable.numbers > np.quantile(variable.numbers, 1 - _TESTED_SHARE)).astype(int)
    if (groups := len(set(variable.values))) > _MAX_GROUPS:
        raise CohortError(
            f"{name} has {groups} values, and a split takes {_MAX_GROUPS} at most.\n"
            "Add a column with fewer groups to the table, and split by that."
        )
    if groups == 1:
        raise CohortError(
            f"all these patients have the same {name}, so they cannot be split by it."
        )
    return variable.levels(bands=groups) + 1


def _check(folds: Folds, labels: NDArray[np.int_], split: str) -> None:
    parts = {"to test on": folds != TRAINING}
    parts |= {f"to train on for fold {f}": folds != f for f in np.unique(folds) if f != TRAINING}
    for purpose, chosen in parts.items():
        healthy, sick = np.bincount(labels[chosen], minlength=2)
        if min(healthy, sick) < FEWEST:
            raise CohortError(
                f"the split by {split} leaves {healthy} healthy and {sick} sick patients "
                f"{purpose}, and {FEWEST} of each are needed.\nThe cohort is too small, or the "
                "diagnosis follows the split too closely. Leave out --split, and read the audit."
            )


def _read(path: Source, patients: Sequence[Patient]) -> Folds:
    with concerning(path):
        table = read_table(path, {"patient", "fold"}.issubset, "It needs patient and fold.")
        patient, fold, repeat = (table.column(name) for name in ("patient", "fold", "repeat"))
        repeats: dict[str, dict[str, int]] = {}
        names = match_patients({row[patient] for row in table.rows}, {p.id for p in patients})
        for row in (row for row in table.rows if row[patient] in names):
            value = number(row[fold])
            if value is None or not (value.is_integer() and 0 <= value < 10**6):
                raise ReadError(f"line {row.line}: {row[fold]!r} is not the number of a fold.")
            folds = repeats.setdefault(row[repeat], {})
            if folds.setdefault(names[row[patient]], int(value)) != value:
                raise ReadError(f"line {row.line} puts {row[patient]} in a second fold.")
        dealt = np.array([_in_order(folds, patients) for folds in repeats.values() or [{}]])
    # 0 and 1 alone are one split into training and test. Otherwise, other tools count from 0.
    return dealt + 1 if dealt.min() == 0 and (dealt.max() > 1 or len(dealt) > 1) else dealt


def _in_order(folds: Mapping[str, int], patients: Sequence[Patient]) -> list[int]:
    if missing := [patient.id for patient in patients if patient.id not in folds]:
        raise ReadError(
            f"it has no fold for {count(len(missing), 'patient')}: {name_some(missing)}."
        )
    return [folds[patient.id] for patient in patients]
