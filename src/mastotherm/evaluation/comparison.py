"""Several methods on the same folds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from mastotherm.core.display import RESEARCH, Facts, Summarised
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.describing import OWN_CHECKS
from mastotherm.evaluation.evaluating import evaluate
from mastotherm.evaluation.result import Evaluation
from mastotherm.models.method import Method
from mastotherm.statistics.differences import accuracy_difference, auc_difference
from mastotherm.statistics.intervals import Estimate, as_columns

_MOST_SHOWN = 10  # methods


@dataclass(frozen=True, kw_only=True)
class MethodResult:
    """One method's figures in a comparison."""

    method: str
    auc: Estimate
    accuracy: Estimate
    #: Over the first method, paired by patient. None for that one itself.
    auc_gain: Estimate | None
    accuracy_gain: Estimate | None
    #: Among patients alike in `Comparison.matched_on`.
    matched_auc: Estimate | None
    verdict: str
    #: To fit and score one repeat on one core, from features already extracted.
    seconds: float
    #: The share of one-sided cancers with the correct side, if the method names sides.
    side: float | None
    #: From the probes: the share of scores that a lesion raised, and of decisions that flipped.
    lesions_noticed: float | None
    decisions_flipped: float | None
    #: The names of the probes that it failed, with commas.
    failed_probes: str


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Summarised):
    """The evaluations of several methods on the same folds."""

    #: The first is the baseline.
    evaluations: Sequence[Evaluation]

    def _facts(self) -> Facts:
        results = (f"{r.method}: AUC {r.auc.text}, {r.verdict}" for r in self.results[:_MOST_SHOWN])
        return {
            **{str(n): text for n, text in enumerate(results, start=1)},
            "further methods": len(self.results[_MOST_SHOWN:]) or None,
            "data": "synthetic" if self.evaluations[0].cohort.synthetic else None,
            "use": RESEARCH,
        }

    @property
    def matched_on(self) -> str | None:
        """The strongest confounder for which enough patients have a match."""
        checks = (c for c in self.evaluations[0].audit.causes_first if c.name not in OWN_CHECKS)
        return next((c.name for c in checks if c.matched and c.matched.auc), None)

    @cached_property
    def results(self) -> list[MethodResult]:
        return [self._result(evaluation) for evaluation in self.evaluations]

    @property
    def table(self) -> pl.DataFrame:
        """A row for each method. Each estimate has ``_low`` and ``_high`` beside it."""
        return pl.DataFrame([_flat(each) for each in self.results], infer_schema_length=None)

    def to_json(self) -> dict[str, Any]:
        """Return the content of ``methods.json``."""
        first = self.evaluations[0]
        return {
            "methods": [
                {**asdict(result), "settings": evaluation.settings}
                for result, evaluation in zip(self.results, self.evaluations, strict=True)
            ],
            "matched_on": self.matched_on,
            "patients": first.classes,
            "synthetic": first.cohort.synthetic,
            **first.design,
            "within": first.held_out.within,
            **asdict(first.cohort.selection),
        }

    def _result(self, evaluation: Evaluation) -> MethodResult:
        own, base = evaluation.held_out, self.evaluations[0].held_out
        gains = (
            auc_difference(own.pairs, own.probabilities, base.probabilities, reused=own.reused),
            accuracy_difference(own.labels, own.decisions, base.decisions, reused=own.reused),
        )
        matches = (c.matched for c in evaluation.audit.findings if c.name == self.matched_on)
        return MethodResult(
            method=evaluation.method.name,
            auc=evaluation.metrics["auc"],
            accuracy=evaluation.metrics["accuracy"],
            auc_gain=None if own is base else gains[0],
            accuracy_gain=None if own is base else gains[1],
            matched_auc=next((matched.auc for matched in matches if matched), None),
            verdict=str(evaluation.audit.verdict),
            seconds=own.seconds,
            side=evaluation.side["value"] if evaluation.side else None,
            lesions_noticed=own.probes.noticed if own.probes else None,
            decisions_flipped=own.probes.flipped if own.probes else None,
            failed_probes=", ".join(own.probes.failed if own.probes else ()),
        )


def compare(
    methods: Sequence[Method], cohorts: Sequence[Cohort], validator: Validator
) -> Comparison:
    """Evaluate each method on its cohort: the same patients, with its own features."""
    results = [
        evaluate(method, replace(cohort, patients=cohort.voters), validator)
        for method, cohort in zip(methods, cohorts, strict=True)
    ]
    # A gain is paired by patient, so one whom any method declines counts for none.
    declined = {name: why for each in results for name, why in each.held_out.declined.items()}

    def narrowed(result: Evaluation) -> Evaluation:
        kept = [n for n, each in enumerate(result.held_out.patients) if each.id not in declined]
        cohort = result.cohort.leaving_out(declined)
        return replace(result, cohort=cohort, held_out=result.held_out.take(kept))

    return Comparison(list(map(narrowed, results)))


def _flat(result: MethodResult) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in vars(result).items():
        is_estimate = name.startswith(("auc", "accuracy", "matched"))
        row |= as_columns(name, value) if is_estimate else {name: value}
    return row
