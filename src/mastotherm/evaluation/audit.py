"""Whether the score comes from how the cohort was dataset, and not from the disease."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import count, name_some
from mastotherm.core.types import Doubles
from mastotherm.models.patients import DATE, Patient, labels_of, variables_of
from mastotherm.statistics.intervals import Estimate, average
from mastotherm.statistics.matching import CovariateTest, Matched, Pairs, Verdict
from mastotherm.statistics.metrics import auc, auc_either_way
from mastotherm.statistics.variables import Variable, holm, propensity

FALSE_ALARMS = 0.05  # the chance of accusing a clean cohort, over all checks together
FEWEST_MATCHED = 10  # patients of each class
TOGETHER = "all of these"

_RARE = 3  # patients
_SUSPECT = 0.8  # an AUC that is worth a mention even where chance could give it


@dataclass(frozen=True, kw_only=True)
class Audit:
    """Which covariates predict the diagnosis, and what is left of the score beside them."""

    #: Those that predict first, the strongest of them first.
    findings: Sequence[CovariateTest]
    #: Covariates that are the same for everyone, and so cannot predict.
    constant: Sequence[str]
    #: Those of text in which few patients share a value, so that nothing can be tested.
    unchecked: Sequence[str]
    #: The AUC of the skin's overall temperature: the one-number baseline.
    skin_temperature: Estimate | None
    headline: Estimate

    @property
    def confounders(self) -> list[str]:
        return [each.name for each in self.findings if each.predicts and each.name != TOGETHER]

    @property
    def confounded(self) -> bool:
        return bool(self.confounders)

    @property
    def decisive(self) -> CovariateTest | None:
        """The strongest confounder among those with the worst verdict."""
        found = (c for v in Verdict for c in self.findings if c.matched and c.matched.verdict is v)
        return next(found, None)

    @property
    def verdict(self) -> Verdict:
        return (
            check.matched.verdict if (check := self.decisive) and check.matched else Verdict.CLEAN
        )

    @property
    def sentence(self) -> str:
        check = self.decisive
        if not (check and check.matched):
            doubts = ", and ".join(self._doubts())
            return (
                f"None of the {count(len(self.findings), 'covariate')} in which the patients "
                f"differ is shown to predict the diagnosis{', but ' * bool(doubts)}{doubts}."
            )
        subject = (
            name_some(self.confounders) + " together" if check.name == TOGETHER else check.name
        )
        cause = f"The diagnosis can be told from {subject} alone (AUC {check.auc.value:.2f})"
        if not (matched := check.matched.auc):
            return f"{cause}, and too few patients are alike in that to tell if the score is real."
        figures = f"{matched.value:.2f} ({matched.low:.2f}–{matched.high:.2f})"
        return {
            Verdict.EXPLAINED: f"{cause}, and among patients alike in that the model's AUC falls "
            f"from {self.headline.value:.2f} to {figures}, so the score is no evidence of "
            "detecting disease.",
            Verdict.CANNOT_TELL: f"{cause}, and among patients alike in that the model's AUC is "
            f"{figures}, which is too uncertain to tell if the score is real.",
            Verdict.SURVIVES: f"{cause}, but among patients alike in that the model still reaches "
            f"AUC {figures}, so it finds something besides.",
        }[self.verdict]

    def _doubts(self) -> Iterator[str]:
        if self.findings and (strongest := self.findings[0]).auc.value >= _SUSPECT:
            yield f"{strongest.name} alone has AUC {strongest.auc.value:.2f} in so few patients"
        if DATE not in [*self.constant, *(each.name for each in self.findings)]:
            yield "no exam date is known"
        if self.unchecked:
            yield f"{name_some(self.unchecked, most=3)} could not be checked"

    def to_json(self) -> dict[str, Any]:
        """Return it as it stands in ``metrics.json``."""
        return {
            "confounded": self.confounded,
            "verdict": self.verdict,
            "sentence": self.sentence,
            "confounders": self.confounders,
            "decisive": self.decisive and asdict(self.decisive),
            "findings": [asdict(check) for check in self.findings],
            "constant": list(self.constant),
            "unchecked": list(self.unchecked),
            "skin_temperature": self.skin_temperature and asdict(self.skin_temperature),
        }


def audit(patients: Sequence[Patient], probabilities: Doubles, *, reused: float = 0) -> Audit:
    """Audit held-out probabilities, which have a row for each repeat."""
    labels, variables = labels_of(patients), variables_of(patients)
    varying = {name: each for name, each in variables.items() if len(set(each.values)) > 1}
    p_values = holm([each.p_value(labels) for each in varying.values()]).tolist()
    checks = sorted(
        (_check(name, varying[name], labels, p) for name, p in zip(varying, p_values, strict=True)),
        key=lambda check: (not check.predicts, -check.auc.value),
    )
    confounders = [varying[check.name] for check in checks if check.predicts]
    if len(confounders) > 1:  # matched on one, a model could still live on another
        chance = propensity(confounders, labels)
        varying[TOGETHER] = Variable(np.log(chance / (1 - chance)).tolist())
        p = min(check.p for check in checks)
        checks.insert(len(confounders), _check(TOGETHER, varying[TOGETHER], labels, p))
    unchecked = [c.name for c in checks if not c.predicts and _is_free_text(varying[c.name])]
    headline = average(auc(labels, scores, reused=reused) for scores in probabilities)

    def matched(check: CovariateTest) -> CovariateTest:
        pairs = Pairs.on(varying[check.name], labels)
        areas = (pairs.auc(scores, reused=reused) for scores in probabilities)
        enough = min(pairs.patients) >= FEWEST_MATCHED
        return replace(check, matched=_judged(pairs, average(areas) if enough else None, headline))

    return Audit(
        findings=[
            matched(check) if check.predicts else check
            for check in checks
            if check.name not in unchecked
        ],
        constant=[name for name in variables if name not in varying],
        unchecked=unchecked,
        skin_temperature=_trend(Variable([patient.skin for patient in patients]), labels),
        headline=headline,
    )


def _check(name: str, variable: Variable, labels: NDArray[np.int_], p: float) -> CovariateTest:
    predicts, strength = p <= FALSE_ALARMS, _trend(variable, labels)
    if strength is None or (predicts and strength.low <= 0.5):
        # Each level scores its share of sick patients. A rare level would merely name them.
        levels = variable.levels()
        levels = np.where(np.bincount(levels)[levels] < _RARE, levels.max() + 1, levels)
        strength = auc(labels, np.bincount(levels, labels)[levels] / np.bincount(levels)[levels])
    return CovariateTest(
        name=name, known=int(variable.known.sum()), auc=strength, p=p, predicts=predicts
    )


def _is_free_text(variable: Variable) -> bool:
    levels = variable.levels()[variable.known]
    return variable.numbers is None and bool(np.mean(np.bincount(levels)[levels] < _RARE) > 0.5)


def _trend(variable: Variable, labels: NDArray[np.int_]) -> Estimate | None:
    if variable.numbers is None or len(set(labels[variable.known])) < 2:
        return None
    return auc_either_way(labels[variable.known], variable.numbers[variable.known])


def _judged(pairs: Pairs, area: Estimate | None, headline: Estimate) -> Matched:
    healthy, sick = pairs.patients
    verdict = Verdict.CANNOT_TELL
    if area and area.low > 0.5:
        verdict = Verdict.SURVIVES
    elif area and area.high < headline.value:
        verdict = Verdict.EXPLAINED
    return Matched(
        auc=area,
        pairs=pairs.count,
        healthy=healthy,
        sick=sick,
        caliper=pairs.caliper,
        verdict=verdict,
    )
