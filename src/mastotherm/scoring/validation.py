"""The form of a model's validation, as far as scoring and its reports rely on it."""

import json
from typing import TypedDict

import msgspec

from mastotherm.evaluation.audit import Check, Verdict
from mastotherm.statistics.intervals import Estimate


class _Audit(TypedDict):
    confounded: bool
    verdict: Verdict
    sentence: str
    confounders: list[str]
    decisive: Check | None
    findings: list[Check]


class _Patients(TypedDict):
    healthy: int
    sick: int


class _Settings(TypedDict):
    method: str
    circles: str
    split: str | None
    folds: int
    repeats: int
    seed: int


class _Validation(TypedDict):
    auc: Estimate
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    prevalence: float
    audit: _Audit
    synthetic: bool
    patients: _Patients
    settings: _Settings


def check_validation(validation: object) -> None:
    """Raises ValueError if it is unsound."""
    msgspec.json.decode(json.dumps(validation, allow_nan=False), type=_Validation)
