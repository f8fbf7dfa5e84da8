"""From a method and a cohort to an evaluation."""

from dataclasses import replace

from mastotherm.core.errors import CohortError
from mastotherm.evaluation.breakdown import Part, part_of
from mastotherm.evaluation.cohort import Cohort
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.result import PREVALENCE, Evaluation
from mastotherm.models.method import Method
from mastotherm.models.patients import groups_of, labels_of
from mastotherm.statistics.folds import check_classes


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
    held_out = validator.cross_validate(method, voters)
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
