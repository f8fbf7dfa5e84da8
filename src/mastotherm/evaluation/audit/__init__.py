"""Whether a score comes from how the cohort was gathered, and not from the disease."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.options import Role
from mastotherm.core.types import Doubles
from mastotherm.evaluation.audit.covariates import check_covariates, trend
from mastotherm.evaluation.audit.verdict import Audit, judge
from mastotherm.evaluation.describing import BACKGROUND, EXACT, HAS_IMAGES, OF_IMAGING
from mastotherm.models.patients import Patient, labels_of, variables_of
from mastotherm.statistics.intervals import average
from mastotherm.statistics.matching import CovariateTest, Pairs
from mastotherm.statistics.variables import Variable


def audit(
    patients: Sequence[Patient],
    probabilities: Doubles,
    *,
    reused: float = 0,
    strata: NDArray[np.int_] | None = None,
    roles: Mapping[str, Role] | None = None,
) -> Audit:
    """Audit held-out probabilities, which have a row for each repeat.

    Only patients who share one of the ``strata`` are compared.
    """
    labels, roles = labels_of(patients), roles or {}
    exempt = [name for name in roles if roles[name] is not Role.CONFOUNDER]
    variables = {name: own for name, own in variables_of(patients).items() if name not in exempt}
    if (background := Variable([patient.background for patient in patients])).known.any():
        variables[BACKGROUND] = background
    for name in [name for name in variables if name not in (BACKGROUND, *OF_IMAGING)]:
        if batches := variables[name].as_batches(labels):
            variables[name + EXACT] = batches
    # Having no images is a covariate of its own, and not one more camera or file format.
    imaged = [n for n, p in enumerate(patients) if p.covariates.get(HAS_IMAGES) != "no"]
    among = dict.fromkeys(set(OF_IMAGING) - {HAS_IMAGES}, imaged)
    varying = {
        name: own for name, own in variables.items() if _varies(own, among.get(name), labels)
    }
    checks = check_covariates(varying, labels, named=roles.keys(), among=among)
    unchecked = [
        check.name
        for check, variable in checks.items()
        if not check.predicts and variable.is_free_text
    ]
    everyone = Pairs.within(labels, strata)
    headline = average(everyone.auc(scores, reused=reused) for scores in probabilities)

    def matched(check: CovariateTest) -> CovariateTest:
        if not (check.predicts or check.suspect):
            return check
        pairs = Pairs.on(checks[check], labels, strata)
        return replace(check, matched=judge(pairs, probabilities, headline, reused=reused))

    return Audit(
        findings=[matched(check) for check in checks if check.name not in unchecked],
        constant=[name for name in variables if name not in varying],
        unchecked=unchecked,
        exempt={name: roles[name] for name in exempt},
        idle=[name for name in roles if name not in exempt and name not in varying],
        skin_temperature=trend(Variable([patient.skin for patient in patients]), labels),
        headline=headline,
        variables=variables,
        labels=labels,
    )


def _varies(variable: Variable, among: Sequence[int] | None, labels: NDArray[np.int_]) -> bool:
    """Whether it has several values among some patients, who are of both classes."""
    chosen = range(len(labels)) if among is None else among
    return len({variable.values[n] for n in chosen}) > 1 and len(set(labels[chosen])) > 1
