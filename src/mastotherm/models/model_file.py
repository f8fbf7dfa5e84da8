"""Checks on what goes into a model file, and on what comes out of one."""

import json
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

import msgspec

from mastotherm.core.errors import StorageError
from mastotherm.core.fingerprints import fingerprint
from mastotherm.features.catalogue import SETS
from mastotherm.io.archive import Arrays
from mastotherm.models.classifiers import CLASSIFIERS
from mastotherm.models.method import Method
from mastotherm.statistics.intervals import Estimate
from mastotherm.statistics.matching import CovariateTest, Verdict

_LARGEST = 1e30  # beyond it, sums of products overflow


class _Audit(TypedDict):
    confounded: bool
    verdict: Verdict
    sentence: str
    confounders: list[str]
    decisive: CovariateTest | None
    findings: list[CovariateTest]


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


class _Probes(TypedDict):
    sentence: str
    failed: list[str]


class _Side(TypedDict):
    value: float
    low: float
    high: float
    patients: int


class _Recalibration(TypedDict):
    sentence: str
    training: _Validation


class _Validation(TypedDict):
    recalibration: NotRequired[_Recalibration]
    #: Models of format 1 have neither.
    probes: NotRequired[_Probes | None]
    side: NotRequired[_Side | None]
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


def checksum(facts: Mapping[str, Any], arrays: Arrays) -> str:
    """Return a hash of all that a model file holds, except this hash."""
    text = json.dumps({name: facts[name] for name in facts if name != "checksum"})
    return fingerprint(text, *(p for n in sorted(arrays) for p in (n, arrays[n].dtype, arrays[n])))


def check_loadable(method: Method) -> None:
    """Refuse to save a user's own code. Its name would load as nothing, or as its parent."""
    for step in method.foreign_steps:
        name = step.title if step.runs_foreign_code else type(step).__name__
        raise StorageError(
            f"{name} is not a part of mastotherm, and a model file holds no code, so that it is "
            "safe to open.\nScore with the model in this process, or train it again by script."
        )


def check_contents(facts: Mapping[str, Any], arrays: Arrays) -> None:
    """Refuse a file that names unknown steps. Raise ValueError if it is damaged."""
    settings = facts["settings"]
    for kind, parts, known in (
        ("classifier", [settings["classifier"]], CLASSIFIERS),
        ("feature set", settings["features"], SETS),
    ):
        for name in (part["name"] for part in parts if part["name"] not in known):
            raise StorageError(
                f"its {kind}, {name!r}, is not in this mastotherm. Upgrade to use it."
            )
    if facts["checksum"] != checksum(facts, arrays):
        raise ValueError("it is not as it was saved")
    # Anyone can make a checksum fit, so nothing below may rely on it.
    if not all((abs(array.astype(float)) < _LARGEST).all() for array in arrays.values()):
        raise ValueError("some of its numbers are out of range")
    msgspec.json.decode(json.dumps(facts["validation"], allow_nan=False), type=_Validation)
