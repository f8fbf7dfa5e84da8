"""A cohort's whole evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from mastotherm.evaluation import breakdown
from mastotherm.evaluation.audit import Audit, audit
from mastotherm.evaluation.breakdown import Metrics, Part
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.scores import Scores
from mastotherm.evaluation.splits import TRAINING
from mastotherm.features.stable import WARMER
from mastotherm.models.classifiers.trees import Branch, DecisionTree
from mastotherm.models.distribution import UNFAMILIAR
from mastotherm.models.method import Method
from mastotherm.models.patients import groups_of, is_paired, leaning_side
from mastotherm.models.responses import Probes
from mastotherm.statistics import curves
from mastotherm.statistics.metrics import all_metrics

PREVALENCE = 0.01  # about that in screening

_LIBRARIES = ("mastotherm", "numpy", "scipy", "scikit-learn", "numba", "opencv-python-headless")


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """The result of an evaluation. Figures are means over the repeats; curves are the first's."""

    method: Method
    cohort: Cohort
    held_out: Scores
    #: How patients were held out: ``split``, ``folds``, ``repeats`` and ``seed``.
    design: Mapping[str, Any]
    #: At which the predictive values are given.
    prevalence: float = PREVALENCE
    #: Each view group that does not vote, on its own; None if too few patients have it.
    groups_apart: Mapping[str, Part | None] = field(default_factory=dict)
    #: The AUCs of a permutation test.
    shuffled: Sequence[float] = ()
    #: Patients whom a split keeps for training.
    trained_only: Sequence[str] = ()
    anonymous: bool = False

    @cached_property
    def patients(self) -> pl.DataFrame:
        """``patient, label, fold, probability, decision, side``."""
        return self.held_out.table().filter(repeat=1).drop("repeat", "threshold")

    @property
    def folds(self) -> pl.DataFrame:
        """Every repeat's folds and scores. Patients who only trained are in fold 0."""
        table = self.held_out.table()
        trained = {"patient": self.trained_only, "repeat": 1, "fold": TRAINING}
        return (
            pl.concat([table, pl.DataFrame(trained)], how="diagonal_relaxed")
            if self.trained_only
            else table
        )

    @property
    def classes(self) -> dict[str, int]:
        """How many healthy and how many sick patients were scored."""
        sick = int(self.held_out.labels.sum())
        return {"healthy": len(self.held_out.labels) - sick, "sick": sick}

    @cached_property
    def metrics(self) -> Metrics:
        held_out = self.held_out
        return breakdown.over_repeats(
            all_metrics(
                held_out.labels, *repeat, prevalence=self.prevalence, reused=held_out.reused
            )
            for repeat in zip(held_out.probabilities, held_out.decisions, strict=True)
        )

    @cached_property
    def audit(self) -> Audit:
        held_out = self.held_out
        return audit(held_out.patients, held_out.probabilities, reused=held_out.reused)

    @cached_property
    def side(self) -> dict[str, float] | None:
        """The share of one-sided cancers whose side was named correctly, if that can be told."""
        return self.held_out.side_rate([[score.side for score in r] for r in self.held_out.scores])

    @cached_property
    def warmer_side(self) -> dict[str, float] | None:
        """The same for the baseline, which always names the breast with the higher median."""
        names = self.method.feature_set.breast_names(paired=True)
        if not (self.side and WARMER in names):
            return None
        column, patients = names.index(WARMER), self.held_out.patients
        gaps = ([f.features[column] for f in p.frames if is_paired(f.group)] for p in patients)
        return self.held_out.side_rate([[leaning_side(own) for own in gaps]])

    @property
    def probes(self) -> Probes | None:
        """What the method responds to. None if no image could be read for it."""
        return self.held_out.probes

    @cached_property
    def groups(self) -> list[str]:
        """The view groups that voted."""
        return groups_of(self.held_out.patients)

    @cached_property
    def views(self) -> list[Part]:
        by_vote = not self.method.calibrated
        return [breakdown.view_alone(self.held_out, g, by_vote=by_vote) for g in self.groups]

    @cached_property
    def subgroups(self) -> list[Part]:
        return list(breakdown.subgroups(self.held_out, anonymous=self.anonymous))

    @cached_property
    def single_image(self) -> Metrics:
        return breakdown.single_image(self.held_out)

    @cached_property
    def importance(self) -> pl.DataFrame:
        return breakdown.importance(
            self.held_out, self.method.feature_set.breast_names(paired=True)
        )

    @cached_property
    def curves(self) -> dict[str, pl.DataFrame]:
        first = self.held_out.labels, self.held_out.probabilities[0]
        return {
            "roc": curves.roc_curve(*first),
            "calibration": curves.calibration_curve(*first),
            "decision": curves.decision_curve(*first),
        }

    @cached_property
    def trees(self) -> dict[str, Branch]:
        """For a single decision tree, each view group's, as fitted on all patients."""
        method = self.method
        if not isinstance(method.classifier, DecisionTree):
            return {}
        if not method.learnt:
            method = method.fit(self.cohort.voters, seed=self.design["seed"])
        return {g: Branch.of(learnt, method.columns(g)) for g, learnt in method.learnt.items()}

    @property
    def permutation(self) -> dict[str, float] | None:
        if not self.shuffled:
            return None
        as_good = np.greater_equal(self.shuffled, self.metrics["auc"].value - 1e-12).sum()
        return {
            "shuffles": len(self.shuffled),
            "mean_auc": float(np.mean(self.shuffled)),
            "p": float((1 + as_good) / (1 + len(self.shuffled))),
        }

    @cached_property
    def settings(self) -> dict[str, Any]:
        return {
            **self.method.settings,
            **self.design,
            "circles": self.cohort.circles,
            "visits": self.cohort.visits,
            "voting_groups": self.groups,
            "versions": {name: version(name) for name in _LIBRARIES},
        }

    def summary(self) -> dict[str, Any]:
        """Return as JSON all that a model may carry. It names no patient, and no subgroup."""
        return {
            **_as_json(self.metrics),
            "prevalence": self.prevalence,
            "audit": self.audit.to_json(),
            "synthetic": self.cohort.synthetic,
            "patients": self.classes,
            "trained_only": len(self.trained_only),
            "images": sum(len(patient.frames) for patient in self.held_out.patients),
            "single_image": _as_json(self.single_image),
            "views": {part.name: part.to_json() for part in self.views},
            "groups_apart": {g: part and part.to_json() for g, part in self.groups_apart.items()},
            "permutation": self.permutation,
            "unfamiliar": self.cohort.unfamiliar,
            "locator_dice": dict(self.cohort.locator_dice),
            "settings": self.settings,
            "side": self.side,
            "warmer_side": self.warmer_side,
            "probes": self.probes and self.probes.to_json(),
        }

    def to_json(self) -> dict[str, Any]:
        """Return the content of ``metrics.json``."""
        return {
            **self.summary(),
            "subgroups": [part.to_json() for part in self.subgroups],
            "left_out": dict(self.cohort.left_out),
        }

    def anonymised(self) -> "Evaluation":
        """Return it with running numbers for IDs, in the order of the scores, and no file names."""
        held_out = self.held_out
        order = np.argsort(held_out.probabilities[0], kind="stable")
        alias = {held_out.patients[i].id: f"P{n}" for n, i in enumerate(order, start=1)}
        for name in (
            *self.trained_only,
            *self.cohort.left_out,
            *(each.patient for each in self.cohort.findings),
        ):
            alias.setdefault(name, f"P{len(alias) + 1}")
        findings = [
            replace(f, patient=alias[f.patient], image=None, related=None, message=f.kind.phrase)
            for f in self.cohort.findings
        ]
        kinds = {each.patient: each.message for each in reversed(findings) if each.excluded}
        left_out = {
            alias[name]: UNFAMILIAR if UNFAMILIAR in why else kinds.get(alias[name], "not scored")
            for name, why in self.cohort.left_out.items()
        }
        patients = [replace(held_out.patients[i], id=alias[held_out.patients[i].id]) for i in order]
        others = [replace(p, id=alias[p.id]) for p in self.cohort.patients]
        return replace(
            self,
            cohort=replace(
                self.cohort, patients=others, probed={}, left_out=left_out, findings=findings
            ),
            held_out=replace(held_out.take(order.tolist()), patients=patients, declined={}),
            trained_only=[alias[name] for name in self.trained_only],
            anonymous=True,
        )


def _as_json(metrics: Metrics) -> dict[str, dict[str, float]]:
    return {name: asdict(estimate) for name, estimate in metrics.items()}
