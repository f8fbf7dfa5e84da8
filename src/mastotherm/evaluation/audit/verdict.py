"""What the audit concludes, as a verdict and in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.display import Facts, Summarised
from mastotherm.core.errors import name_some
from mastotherm.core.options import ImagingProtocol, Role
from mastotherm.core.types import Doubles
from mastotherm.evaluation.describing import BACKGROUND, FROM_PIXELS, PROTOCOL, TOGETHER
from mastotherm.io.cohort.covariates import DATE
from mastotherm.models.patients import SEQUENCE
from mastotherm.statistics.intervals import Estimate, average
from mastotherm.statistics.matching import CovariateTest, Matched, Pairs, Verdict
from mastotherm.statistics.variables import Variable

FEWEST_MATCHED = 10  # patients of each class
#: An interval that ends below this AUC leaves no room for a signal of any use.
USEFUL = 0.65
MAX_UNDATED = 0.2  # of a class


def judge(pairs: Pairs, probabilities: Doubles, headline: Estimate, *, reused: float) -> Matched:
    """Return what is left of the scores among these pairs."""
    (healthy, sick), area, verdict = pairs.patients, None, Verdict.CANNOT_TELL
    if min(healthy, sick) >= FEWEST_MATCHED:
        area = average(pairs.auc(scores, reused=reused) for scores in probabilities)
        if area.low > pairs.leftover:
            verdict = Verdict.SURVIVES
        elif area.high < max(headline.value, USEFUL):
            verdict = Verdict.EXPLAINED
    return Matched(
        auc=area,
        pairs=pairs.count,
        healthy=healthy,
        sick=sick,
        caliper=pairs.caliper,
        verdict=verdict,
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Summarised):
    """Which covariates predict the diagnosis, and what is left of the score beside them."""

    #: Those that predict first, then the suspects, the strongest of each first.
    findings: Sequence[CovariateTest]
    #: Covariates that are the same for everyone, and so cannot predict.
    constant: Sequence[str]
    #: Those of text in which few patients share a value, so that nothing can be tested.
    unchecked: Sequence[str]
    #: Columns to which the user gave another role.
    exempt: Mapping[str, Role]
    #: Columns that the user named as confounders, but in which the patients do not differ.
    idle: Sequence[str]
    #: The AUC of the skin's overall temperature: the one-number baseline.
    skin_temperature: Estimate | None
    headline: Estimate
    variables: Mapping[str, Variable] = field(repr=False, compare=False)
    labels: NDArray[np.int_] = field(repr=False, compare=False)

    def _facts(self) -> Facts:
        return {"verdict": self.verdict, "finding": self.sentence}

    @property
    def confounders(self) -> list[str]:
        return [each.name for each in self.findings if each.predicts and each.name != TOGETHER]

    @property
    def suspects(self) -> list[str]:
        return [each.name for each in self.findings if each.suspect and each.name != TOGETHER]

    @property
    def confounded(self) -> bool:
        return bool(self.confounders)

    @property
    def background(self) -> CovariateTest | None:
        """How well the method does on the picture with the breasts taken out."""
        return next((each for each in self.findings if each.name == BACKGROUND), None)

    @property
    def causes_first(self) -> list[CovariateTest]:
        """The findings, with what was recorded before its traces in the pixels."""
        traces = (BACKGROUND, *FROM_PIXELS)
        return sorted(
            self.findings, key=lambda c: (c.name == TOGETHER, c.suspect, c.name in traces)
        )

    @property
    def decisive(self) -> CovariateTest | None:
        """The strongest covariate among those with the worst verdict."""
        found = (
            c for v in Verdict for c in self.causes_first if c.matched and c.matched.verdict is v
        )
        return next(found, None)

    @cached_property
    def undated(self) -> int:
        """How many patients have no exam date, if they are too many to rule out a drift."""
        dates = self.variables.get(DATE)
        unknown = ~dates.known if dates and dates.numbers is not None else self.labels >= 0
        shares = np.bincount(self.labels, unknown) / np.bincount(self.labels)
        return int(unknown.sum()) if shares.max() > MAX_UNDATED else 0

    @cached_property
    def protocols(self) -> dict[str, int]:
        """How many patients have images of each protocol, if the cohort mixes them."""
        columns = [
            own.values for name, own in self.variables.items() if name.lower().startswith(PROTOCOL)
        ]
        said = (str(hers).lower() for hers in zip(*columns, strict=True))
        patients = Counter(str(own) for words in said for own in ImagingProtocol if own in words)
        return dict(sorted(patients.items())) if len(patients) > 1 and not self._apart else {}

    @property
    def _apart(self) -> bool:
        """Whether sequences have a classifier of their own."""
        views = self.variables.get("available views")
        return bool(views and any(SEQUENCE in str(own) for own in views.values))

    @property
    def verdict(self) -> Verdict:
        found = [check.matched.verdict for check in self.findings if check.matched]
        found.append(Verdict.CANNOT_TELL if self.undated else Verdict.CLEAN)
        return min(found, key=list(Verdict).index)

    @property
    def sentence(self) -> str:
        return " ".join(self._sentences())

    def _sentences(self) -> Iterator[str]:
        if (control := self.background) and control.predicts:
            yield (
                "The picture with the breasts taken out predicts the diagnosis "
                f"(AUC {control.auc.value:.2f}), so the classes differ in more than their breasts."
            )
        check = self.decisive
        if not self.confounded:
            tested = [each.name for each in self.findings if each.name != TOGETHER]
            yield {
                0: "There is no covariate to check.",
                1: f"The covariate {name_some(tested)} is not shown to predict the diagnosis.",
            }.get(
                len(tested),
                f"None of the {len(tested)} covariates in which the patients differ is shown to "
                "predict the diagnosis.",
            )
        if check and check.matched:
            yield self._matching(check, check.matched)
        joint = next((each.matched for each in self.findings if each.name == TOGETHER), None)
        if joint and joint.auc and self.verdict is Verdict.SURVIVES:
            yield f"Matched on all covariates that matter, it reaches {_figures(joint.auc)}."
        if others := [name for name in self.suspects if check and name != check.name]:
            yield f"Suspects: {name_some(others)}."
        if self.undated:
            whose = f"{self.undated:,} of {len(self.labels):,} patients"
            yield f"No exam date is known for {whose}, so a drift over time cannot be ruled out."
        if self.unchecked:
            yield f"Not checked, as few patients share a value: {name_some(self.unchecked)}."
        if few := [n for n, own in self.variables.items() if own.known.mean() < 0.5 and n != DATE]:
            yield f"Most patients have no value for {name_some(few, most=3)}."
        if self.idle:
            yield f"Unknown or the same for everyone: {name_some(self.idle)}."
        if self.protocols:
            (first, number), (second, other) = self.protocols.items()
            yield (
                f"Protocols are mixed: {number:,} of the patients have {first} images, "
                f"and {other:,} have {second} ones."
            )

    def _matching(self, check: CovariateTest, matched: Matched) -> str:
        subject, strength = f"{check.name} alone", f"AUC {check.auc.value:.2f}"
        if check.name == TOGETHER:
            subject = f"{name_some([*self.confounders, *self.suspects])} together"
        cause = (
            f"The diagnosis can be told from {subject} ({strength})"
            if check.predicts
            else f"One suspect is {subject.removesuffix(' alone')}, which alone has {strength}"
        )
        if not (area := matched.auc):
            return f"{cause}, and too few patients are alike in that to tell if the score is real."
        figures = _figures(area)
        falls = f"falls from {self.headline.value:.2f} to"
        return {
            Verdict.EXPLAINED: f"{cause}, and among patients alike in that the model's AUC "
            f"{falls if area.high < self.headline.value else 'is'} {figures}, so the score is no "
            "evidence of detecting disease.",
            Verdict.CANNOT_TELL: f"{cause}, and among patients alike in that the model's AUC is "
            f"{figures}, which is too uncertain to tell if the score is real.",
            Verdict.SURVIVES: f"{cause}, but among patients alike in that the model still reaches "
            f"AUC {figures}" + ("." if self.undated else ", so it finds something besides."),
        }[matched.verdict]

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
            "suspects": self.suspects,
            "background": self.background and asdict(self.background.auc),
            "undated": self.undated,
            "exempt": dict(self.exempt),
        }


def _figures(area: Estimate) -> str:
    return f"{area.value:.2f} ({area.low:.2f}–{area.high:.2f})"
