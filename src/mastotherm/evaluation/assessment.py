"""All that held-out scores show, whichever program made them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import polars as pl

from mastotherm.core.display import RESEARCH, Facts, Summarised
from mastotherm.core.options import Role
from mastotherm.evaluation import breakdown
from mastotherm.evaluation.audit import audit
from mastotherm.evaluation.audit.advice import Advice, advise
from mastotherm.evaluation.audit.comparators import Comparator, compare_with
from mastotherm.evaluation.audit.verdict import Audit
from mastotherm.evaluation.breakdown import Metrics, Part
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.scores import Scores
from mastotherm.statistics import curves
from mastotherm.statistics.metrics import all_metrics, sensitivity_at_specificity
from mastotherm.statistics.shift import Shift
from mastotherm.statistics.variables import Variable

PREVALENCE = 0.01  # about that in screening

_LIBRARIES = ("mastotherm", "numpy", "scipy", "scikit-learn", "numba", "opencv-python-headless")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Assessment(Summarised):
    """Metrics and the audit. Figures are means over the repeats; curves are the first's."""

    cohort: Cohort
    held_out: Scores
    #: How patients were held out: ``split``, ``folds``, ``repeats`` and ``seed``.
    design: Mapping[str, Any]
    #: At which the predictive values are given.
    prevalence: float = PREVALENCE
    #: How far a saved model's probabilities are off in this cohort.
    shift: Shift | None = None
    #: Patients whom a split keeps for training.
    trained_only: Sequence[str] = ()
    anonymous: bool = False

    def _facts(self) -> Facts:
        side = self.side and f"{self.side['value']:.0%} of {self.side['patients']:,}"
        return {
            "patients": "{healthy:,} healthy, {sick:,} sick".format(**self.classes),
            "AUC": self.metrics["auc"].text,
            "sensitivity": self.metrics["sensitivity"].text,
            "specificity": self.metrics["specificity"].text,
            "correct side": side,
            "audit": self.audit.sentence,
            "probes": self.held_out.probes and self.held_out.probes.sentence,
            "data": "synthetic" if self.cohort.synthetic else None,
            "use": RESEARCH,
        }

    @cached_property
    def patients(self) -> pl.DataFrame:
        """``patient, label, fold, probability, decision, side``."""
        return self.held_out.table().filter(repeat=1).drop("repeat", "threshold")

    @property
    def classes(self) -> dict[str, int]:
        """How many healthy and how many sick patients were scored."""
        sick = int(self.held_out.labels.sum())
        return {"healthy": len(self.held_out.labels) - sick, "sick": sick}

    @cached_property
    def metrics(self) -> Metrics:
        own = self.held_out
        metrics = breakdown.over_repeats(
            all_metrics(own.labels, *repeat, prevalence=self.prevalence, reused=own.reused)
            for repeat in zip(own.probabilities, own.decisions, strict=True)
        )
        paired = own.pairs.partners > 0
        by_rank = breakdown.over_repeats(
            {"sensitivity_at_90_specificity": sensitivity_at_specificity(own.labels[paired], ranks)}
            for ranks in own.ranks[:, paired]
        )
        return {**metrics, **by_rank, "auc": own.auc}

    @cached_property
    def audit(self) -> Audit:
        own, roles = self.held_out, self.cohort.roles
        return audit(
            own.patients, own.probabilities, reused=own.reused, strata=own.strata, roles=roles
        )

    @cached_property
    def advice(self) -> Advice:
        """What to do about the verdict."""
        return advise(self.audit, reused=self.held_out.reused)

    @cached_property
    def comparators(self) -> list[Comparator]:
        """What the thermogram adds to each column that has the role of a comparator."""
        patients = self.held_out.patients
        return [
            compare_with(name, Variable([p.covariates.get(name) for p in patients]), self.held_out)
            for name, role in self.cohort.roles.items()
            if role is Role.COMPARATOR
        ]

    @cached_property
    def side(self) -> dict[str, float] | None:
        """The share of one-sided cancers whose side was named correctly, if that can be told."""
        return self.held_out.side_rate([[score.side for score in r] for r in self.held_out.scores])

    @cached_property
    def subgroups(self) -> list[Part]:
        return list(breakdown.subgroups(self.held_out, anonymous=self.anonymous))

    @cached_property
    def curves(self) -> dict[str, pl.DataFrame]:
        own = self.held_out
        first, paired = (own.labels, own.probabilities[0]), own.pairs.partners > 0
        return {
            "roc": curves.roc_curve(own.labels[paired], own.ranks[0, paired]),
            "calibration": curves.calibration_curve(*first),
            "decision": curves.decision_curve(*first),
        }

    @property
    def settings(self) -> dict[str, Any]:
        return {
            **self.design,
            "within": self.held_out.within,
            **asdict(self.cohort.selection),
            "versions": {name: version(name) for name in _LIBRARIES},
        }

    def summary(self) -> dict[str, Any]:
        """Return as JSON all that a model may carry. It names no patient, and no subgroup."""
        advice = asdict(self.advice)
        return {
            **as_json(self.metrics),
            "prevalence": self.prevalence,
            "audit": {
                **self.audit.to_json(),
                "advice": advice["text"],
                "recruit": advice["recruit"],
            },
            "synthetic": self.cohort.synthetic,
            "patients": self.classes,
            "settings": self.settings,
            "side": self.side,
            "paired": sum(self.held_out.pairs.patients),
            "comparators": list(map(asdict, self.comparators)),
            "calibration": self.shift and {**asdict(self.shift), "shifted": self.shift.clear},
        }

    def to_json(self) -> dict[str, Any]:
        """Return the content of ``metrics.json``."""
        return {
            **self.summary(),
            "subgroups": [part.to_json() for part in self.subgroups],
            "left_out": dict(self.cohort.left_out),
        }


def as_json(metrics: Metrics) -> dict[str, dict[str, float]]:
    """Return each estimate as ``value``, ``low`` and ``high``."""
    return {name: asdict(estimate) for name, estimate in metrics.items()}
