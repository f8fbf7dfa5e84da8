"""From a method and a cohort to an evaluation."""

from dataclasses import replace

from mastotherm.errors import CohortError
from mastotherm.evaluation.breakdown import Part, part_of
from mastotherm.evaluation.cohort import Cohort
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.result import PREVALENCE, Evaluation
from mastotherm.methods import Method, labels_of
from mastotherm.methods.classifiers.tree import Branch, DecisionTree
from mastotherm.methods.patients import groups_of
from mastotherm.statistics.folds import check_classes

NO_VOTE = "none of her images is in a view that votes."


def evaluate(
    method: Method,
    cohort: Cohort,
    validator: Validator,
    *,
    prevalence: float = PREVALENCE,
    permutations: int = 0,
) -> Evaluation:
    check_classes(labels_of(cohort.patients))
    plan, voters = validator.plan, cohort.voters
    held_out = validator.cross_validate(method, voters)
    tested = set(held_out.patients)
    others = [group for group in groups_of(cohort.patients) if group not in cohort.groups]
    return Evaluation(
        method=method,
        cohort=cohort.accounting_for(voters, NO_VOTE),
        held_out=held_out,
        design=plan.settings(held_out.folds),
        prevalence=prevalence,
        groups_apart={group: _apart(method, cohort, group, validator) for group in others},
        shuffled=validator.shuffled_aucs(method, voters, permutations),
        trained_only=[patient.id for patient in voters if patient not in tested],
        trees=_trees(method, cohort, plan.seed),
    )


def _apart(method: Method, cohort: Cohort, group: str, validator: Validator) -> Part | None:
    if validator.plan.is_saved:  # they need not hold patients who lack a view that votes
        validator = replace(validator, plan=replace(validator.plan, split=None))
    try:
        held_out = validator.cross_validate(method, cohort.having([group]))
    except CohortError:
        return None
    return part_of(held_out, range(len(held_out.patients)), by="view", name=group)


def _trees(method: Method, cohort: Cohort, seed: int) -> dict[str, Branch]:
    if not isinstance(method.classifier, DecisionTree):
        return {}
    learnt = method.fit(cohort.voters, seed=seed).learnt
    return {group: Branch.of(learnt[group], method.columns(group)) for group in learnt}
