"""Evaluating a method by cross-validation, or a saved model on other patients."""

from dataclasses import replace

import numpy as np

from mastotherm.core.errors import CohortError, count
from mastotherm.evaluation.assessment import PREVALENCE
from mastotherm.evaluation.breakdown import Part, part_of
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Cohort, Dataset
from mastotherm.evaluation.probes import score_probes, summarise
from mastotherm.evaluation.result import Evaluation
from mastotherm.evaluation.scores import Scores
from mastotherm.models.balancing import warn_of_constants
from mastotherm.models.method import Method
from mastotherm.models.model import Model
from mastotherm.models.patients import Patient, Score, groups_of, labels_of
from mastotherm.models.prediction import Prediction
from mastotherm.statistics.folds import FEWEST, check_classes
from mastotherm.statistics.shift import calibration_shift

EXTERNAL = "external"


def evaluate(
    method: Method,
    cohort: Cohort,
    validator: Validator,
    *,
    prevalence: float = PREVALENCE,
    permutations: int = 0,
) -> Evaluation:
    """Cross-validate a method on a cohort's voting views, and on each other view alone."""
    check_classes(labels_of(cohort.patients))
    plan, voters = validator.plan, cohort.voters
    warn_of_constants(voters, method.balance_on)
    held_out = validator.cross_validate(method, voters, cohort.probed)
    tested = {*held_out.declined, *(patient.id for patient in held_out.patients)}
    others = [group for group in groups_of(cohort.patients) if group not in cohort.groups]
    return Evaluation(
        method=method,
        cohort=cohort.leaving_out(held_out.declined),
        held_out=held_out,
        design=plan.settings(held_out.folds),
        prevalence=prevalence,
        groups_apart={group: _apart(method, cohort, group, validator) for group in others},
        shuffled=validator.shuffled_aucs(method, voters, permutations),
        trained_only=[patient.id for patient in voters if patient.id not in tested],
    )


def _apart(method: Method, cohort: Cohort, group: str, validator: Validator) -> Part | None:
    if validator.plan.is_saved:  # they need not hold patients who lack a view that votes
        validator = replace(validator, plan=replace(validator.plan, split=None))
    try:
        held_out = validator.cross_validate(method, cohort.having([group]))
    except CohortError:
        return None
    return part_of(held_out, range(len(held_out.patients)), by="view", name=group)


def validate_externally(
    model: Model, prediction: Prediction, dataset: Dataset, *, prevalence: float
) -> Evaluation:
    """Evaluate the scores of `Model.predict`, for the visits that a dataset has chosen."""
    cohort, of_exam = dataset.cohort, {each.exam: each.score for each in prediction.exams}
    labels = labels_of(cohort.patients)
    if cohort.left_out and np.bincount(labels, minlength=2).min() < FEWEST:
        seen = [each for each in prediction.exams if each.trained_on]
        known = len({each.exam.patient for each in seen})
        how = "recalibrated" if all(each.recalibration_only for each in seen) else "trained"
        name, why = next(iter(cohort.left_out.items()))
        raise CohortError(
            f"the model was {how} on {count(known, 'patient')} of this study, and too few "
            "others remain.\nUse other patients, or leave out --model to cross-validate."
            if known
            else f"fewer than {FEWEST} patients of a class remain. {name} is left out: {why}"
        )
    check_classes(labels)

    def score(patient: Patient) -> Score:
        """Under ``--visits all``, the images of her several visits vote together."""
        exam, *others = {dataset.sources[frame][0] for frame in patient.frames}
        return (not others and of_exam[exam]) or model.method.score([patient])[0]

    held_out = Scores(
        patients=cohort.patients,
        folds=np.ones((1, len(labels)), int),
        scores=[list(map(score, cohort.patients))],
        importance=abs(model.method.explain(cohort.patients)).mean(axis=0),
        probes=summarise((score_probes(model, p), p.lesion_side) for p in cohort.probed.values()),
    )
    seed = model.validation["settings"]["seed"]
    return Evaluation(
        method=model.method,
        cohort=replace(cohort, synthetic=prediction.synthetic),
        held_out=held_out,
        design={"split": EXTERNAL, "folds": 1, "repeats": 1, "seed": seed},
        shift=calibration_shift(labels, held_out.probabilities[0], sick_share=model.sick_share),
        prevalence=prevalence,
    )
