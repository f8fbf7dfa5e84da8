"""A new probability scale and threshold for a saved model, and their held-out figures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from mastotherm.core.errors import CohortError, name_some
from mastotherm.core.types import Doubles
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.evaluating import evaluate
from mastotherm.evaluation.splits import Plan
from mastotherm.models.calibration import Calibration, rank_of_threshold
from mastotherm.models.distribution import failed_in
from mastotherm.models.method import Method
from mastotherm.models.model import Model
from mastotherm.models.patients import Patient, groups_of, labels_of
from mastotherm.statistics.metrics import auc, basic_metrics
from mastotherm.statistics.shift import calibration_shift

#: Of each class. With fewer, the threshold is too much a matter of luck.
FEWEST = Plan.folds
#: Another clinic may push all raw scores close to 0 or 1, where the usual margin would merge them.
MARGINS = (1e-2, 1e-4, 1e-8)


@dataclass(frozen=True, kw_only=True)
class _Rescaling(Method):
    """A fitted method whose `fit` keeps the classifiers, so that folds test only a new scale."""

    def fit(self, patients: Sequence[Patient], *, seed: int) -> Self:
        groups, labels = groups_of(patients), labels_of(patients)
        line = Calibration.fit(
            _raw_scores(self, patients), labels, np.ones(len(labels)), self.sensitivity, MARGINS
        )
        return replace(
            self,
            learnt={group: self.learnt[group] for group in groups},
            selected={group: self.selected[group] for group in groups if self.selected},
            calibration=line,
        )


def recalibrated(
    model: Model, cohort: Cohort, *, sensitivity: float | None, seed: int, jobs: int | None
) -> Model:
    """Return the model with this cohort's scale, threshold, ranges of images and figures.

    The cohort's ranges replace the training images', as the new scale holds only for its camera.
    """
    voters = cohort.voters
    # Balancing concerns the training, and this cohort may lack its covariates.
    method = replace(
        _Rescaling(**vars(model.method)), calibrated=True, sensitivity=sensitivity, balance_on=()
    )
    _check_ranking(method, voters)
    if sensitivity:
        _check_target(sensitivity, int(labels_of(voters).sum()))
    # No study's cache: its keys do not cover what a method has learnt already.
    validator = Validator(plan=Plan(seed=seed), jobs=jobs)
    result = evaluate(method, cohort, validator, prevalence=model.validation["prevalence"])
    fitted = Model.fit(method, voters, seed=seed)
    validation = result.summary()
    training = model.validation.get("recalibration", {}).get("training", model.validation)
    validation |= {
        "probes": _with_earlier_failures(validation["probes"], training.get("probes")),
        "recalibration": {
            "sentence": _sentence(training, validation),
            "training": training,
            "before": _before(model, voters),
        },
    }
    return replace(
        model,
        method=replace(Method(**vars(fitted.method)), balance_on=model.method.balance_on),
        distribution=fitted.distribution,
        validation=validation,
        failed_probes=failed_in(validation),
    )


def _raw_scores(method: Method, patients: Sequence[Patient]) -> Doubles:
    return np.array([s.probability for s in replace(method, calibration=None).score(patients)])


def _check_ranking(method: Method, patients: Sequence[Patient]) -> None:
    """A scale keeps the patients' order, so it cannot mend a wrong one."""
    area = auc(labels_of(patients), _raw_scores(method, patients))
    if area.low <= 0.5:
        how = "backwards" if area.high < 0.5 else "no better than chance could"
        raise CohortError(
            f"the model ranks these patients {how}: AUC {area.value:.2f} "
            f"({area.low:.2f}–{area.high:.2f}). A new scale cannot mend that.\n"
            + ("Check that the diagnoses are not swapped" if area.high < 0.5 else "Add patients")
            + ", or train a model on this study."
        )


def _check_target(sensitivity: float, sick: int) -> None:
    """Each fold must be able to set the threshold too."""
    fewest = sick - math.ceil(sick / Plan.folds)
    if not rank_of_threshold(sensitivity, fewest):
        most = math.floor(100 * fewest / (fewest + 1)) / 100
        raise CohortError(
            f"{sick} sick patients are too few to set and test a sensitivity of {sensitivity:g}.\n"
            f"Import more, or ask for {most:g} at most."
        )


def _before(model: Model, patients: Sequence[Patient]) -> dict[str, Any]:
    """Return how the given model does on these patients, were it to decline none of them."""
    labels, scores = labels_of(patients), model.method.score(patients)
    probabilities, decisions = [s.probability for s in scores], [s.decision for s in scores]
    metrics = basic_metrics(labels, probabilities, decisions)
    return {
        **{name: asdict(estimate) for name, estimate in metrics.items()},
        **asdict(calibration_shift(labels, probabilities, sick_share=model.sick_share)),
        "declined": sum(not outcome.score for outcome in model.score(patients)),
    }


def _with_earlier_failures(
    probes: Mapping[str, Any] | None, earlier: Mapping[str, Any] | None
) -> Mapping[str, Any] | None:
    """The classifier is the same, so a probe that it failed in training stays failed."""
    if not (probes and earlier):
        return probes or earlier
    more = [name for name in earlier["failed"] if name not in probes["failed"]]
    note = f" In training it failed these probes too: {name_some(more, most=9)}." * bool(more)
    return {**probes, "failed": [*probes["failed"], *more], "sentence": probes["sentence"] + note}


def _sentence(training: Mapping[str, Any], validation: Mapping[str, Any]) -> str:
    trained, new = (
        sum(each["patients"].values()) + (each.get("unfamiliar") or 0)  # format 1 has no count
        for each in (training, validation)
    )
    return (
        f"The classifier was trained on {trained:,} patients, and recalibrated on {new:,} others. "
        "Its figures are from these, each scored by a scale and threshold fitted without her."
    )
