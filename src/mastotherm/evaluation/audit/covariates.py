"""Which covariates predict the diagnosis on their own."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from mastotherm.evaluation.describing import BACKGROUND, EXACT, TOGETHER
from mastotherm.statistics.intervals import REUSE, Estimate
from mastotherm.statistics.matching import CovariateTest
from mastotherm.statistics.metrics import auc, auc_either_way
from mastotherm.statistics.variables import Variable, holm, propensity

FALSE_ALARMS = 0.05  # the chance of accusing a clean cohort, over all checks together
#: A small cohort can be uneven enough to fool a classifier, and still too small to prove it.
SUSPECT_AUC, SUSPECT_P = 0.7, 0.1


def check_covariates(
    variables: Mapping[str, Variable],
    labels: NDArray[np.int_],
    *,
    named: Collection[str],
    among: Mapping[str, Sequence[int]],
) -> dict[CovariateTest, Variable]:
    """Test each covariate. The confounders come first, then the suspects, each by strength.

    Those that the user has ``named`` are suspects at least. Some are tested only ``among``
    certain patients.
    """
    tested = {
        name: (each.take(among[name]), labels[among[name]]) if name in among else (each, labels)
        for name, each in variables.items()
    }
    alone = {
        name: _background_p(each, own) if name == BACKGROUND else each.p_value(own)
        for name, (each, own) in tested.items()
    }
    checks = {}
    for name, p in zip(alone, holm(list(alone.values())).tolist(), strict=True):
        check = _check(name, *tested[name], p)
        is_uneven = check.auc.value >= SUSPECT_AUC and alone[name] <= SUSPECT_P
        suspect = not check.predicts and (is_uneven or name in named)
        checks[replace(check, suspect=suspect)] = variables[name]
    order = sorted(checks, key=lambda c: (not c.predicts, not c.suspect, -c.auc.value))
    open_to_doubt = [check for check in order if check.predicts or check.suspect]
    # Matched on one, a model could still live on another.
    if joint := together({check.name: checks[check] for check in open_to_doubt}, labels):
        check = _check(TOGETHER, joint, labels, min(check.p for check in order))
        order.insert(len(open_to_doubt), replace(check, suspect=not check.predicts))
        checks[order[len(open_to_doubt)]] = joint
    return {check: checks[check] for check in order}


def together(named: Mapping[str, Variable], labels: NDArray[np.int_]) -> Variable | None:
    """Return the log odds of being sick by several covariates, for those of whom all are known."""
    if len(variables := [named[name] for name in named if not name.endswith(EXACT)]) < 2:
        return None
    chance = propensity(variables, labels).clip(1e-12, 1 - 1e-12)
    known = np.all([each.known for each in variables], axis=0)
    return Variable(np.where(known, np.log(chance / (1 - chance)), np.array(None)).tolist())


def trend(variable: Variable, labels: NDArray[np.int_]) -> Estimate | None:
    """Return the AUC of a number or a date, whichever way it runs."""
    if variable.numbers is None or len(set(labels[variable.known])) < 2:
        return None
    return auc_either_way(labels[variable.known], variable.numbers[variable.known])


def _check(name: str, variable: Variable, labels: NDArray[np.int_], p: float) -> CovariateTest:
    predicts, strength = p <= FALSE_ALARMS, trend(variable, labels)
    if name == BACKGROUND:
        strength = _held_out_auc(variable, labels)
    elif strength is None or (predicts and strength.low <= 0.5):
        strength = auc(labels, variable.sick_shares(labels))
    return CovariateTest(
        name=name, known=int(variable.known.sum()), auc=strength, p=p, predicts=predicts
    )


def _held_out_auc(scores: Variable, labels: NDArray[np.int_]) -> Estimate:
    return auc(labels[scores.known], np.asarray(scores.numbers)[scores.known], reused=1)


def _background_p(scores: Variable, labels: NDArray[np.int_]) -> float:
    """One-sided, and allowing for the wider spread that cross-validated scores have."""
    healthy, sick = np.bincount(labels[scores.known]).tolist()
    variance = (healthy + sick + 1) / (12 * healthy * sick) * (1 + REUSE)
    return NormalDist(0, math.sqrt(variance)).cdf(0.5 - _held_out_auc(scores, labels).value)
