"""A cohort's whole evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any

import polars as pl

from mastotherm.errors import CohortError
from mastotherm.evaluation.cross_validation import cross_validate, labels_of
from mastotherm.methods import Method, Patient
from mastotherm.methods.voting import voting_groups
from mastotherm.quality.findings import Finding
from mastotherm.statistics.folds import check_classes
from mastotherm.statistics.metrics import Estimate, auc, measure


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """The patients who take part, and how they came to."""

    patients: Sequence[Patient]
    #: Why each of the study's other patients does not.
    left_out: Mapping[str, str]
    findings: Sequence[Finding]
    circles: str
    visits: str
    locator_dice: Mapping[str, float]
    synthetic: bool

    @cached_property
    def groups(self) -> list[str]:
        return voting_groups(self.patients)

    def having(self, groups: Sequence[str]) -> list[Patient]:
        """Everyone with images in these view groups, and only those images."""
        return [patient.only(groups) for patient in self.patients if patient.groups & set(groups)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    #: ``patient, label, fold, probability, decision``, out of fold.
    patients: pl.DataFrame
    metrics: Mapping[str, Estimate]
    #: The AUC of the exam date, with no image at all.
    date_alone: Estimate | None
    #: Metrics of each view group that does not vote; None if too few patients have it.
    groups_apart: Mapping[str, Mapping[str, Estimate] | None]
    cohort: Cohort
    settings: Mapping[str, Any]

    def to_json(self) -> dict[str, Any]:
        sick = int(self.patients["label"].sum())
        return {
            **_as_json(self.metrics),
            "synthetic": self.cohort.synthetic,
            "patients": {"healthy": len(self.patients) - sick, "sick": sick},
            "images": sum(len(p.frames) for p in self.cohort.having(self.cohort.groups)),
            "date_alone_auc": self.date_alone and asdict(self.date_alone),
            "groups_apart": {g: m and _as_json(m) for g, m in self.groups_apart.items()},
            "left_out": dict(self.cohort.left_out),
            "locator_dice": dict(self.cohort.locator_dice),
            "settings": dict(self.settings),
        }


def evaluate(
    method: Method, cohort: Cohort, *, folds: int, seed: int, jobs: int | None = None
) -> Evaluation:
    check_classes(labels_of(cohort.patients), folds)
    voters = cohort.having(cohort.groups)
    patients = cross_validate(method, voters, folds=folds, seed=seed, jobs=jobs)
    apart: dict[str, Mapping[str, Estimate] | None] = {}
    for group in sorted({g for p in cohort.patients for g in p.groups} - set(cohort.groups)):
        try:
            alone = cross_validate(
                method, cohort.having([group]), folds=folds, seed=seed, jobs=jobs
            )
            apart[group] = _metrics(alone)
        except CohortError:
            apart[group] = None
    silent = {
        patient.id: "none of her images is in a view that votes."
        for patient in cohort.patients
        if not patient.groups & set(cohort.groups)
    }
    return Evaluation(
        patients=patients,
        metrics=_metrics(patients),
        date_alone=_date_alone(voters),
        groups_apart=apart,
        cohort=replace(cohort, left_out={**cohort.left_out, **silent}),
        settings=settings_of(method, cohort, folds=folds, seed=seed),
    )


def settings_of(method: Method, cohort: Cohort, *, folds: int, seed: int) -> dict[str, Any]:
    return {
        "method": method.name,
        **method.settings,
        "features": method.feature_set.key,
        "folds": int(folds),
        "seed": int(seed),
        "circles": cohort.circles,
        "visits": cohort.visits,
        "voting_groups": cohort.groups,
        "version": version("mastotherm"),
    }


def _metrics(patients: pl.DataFrame) -> dict[str, Estimate]:
    return measure(patients["label"], patients["probability"], patients["decision"])


def _date_alone(patients: Sequence[Patient]) -> Estimate | None:
    """Later or earlier, whichever ranks the sick higher."""
    dated = [(patient.label, patient.date.toordinal()) for patient in patients if patient.date]
    if len({label for label, _ in dated}) < 2:
        return None
    later = auc(*zip(*dated, strict=True))
    return later if later.value >= 0.5 else Estimate(1 - later.value, 1 - later.high, 1 - later.low)


def _as_json(metrics: Mapping[str, Estimate]) -> dict[str, dict[str, float]]:
    return {name: asdict(estimate) for name, estimate in metrics.items()}
