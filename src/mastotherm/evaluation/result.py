"""A cohort's whole evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from mastotherm.core.display import Facts
from mastotherm.evaluation import breakdown
from mastotherm.evaluation.assessment import Assessment, as_json
from mastotherm.evaluation.breakdown import Metrics, Part
from mastotherm.evaluation.dataset import NOT_SELECTED
from mastotherm.evaluation.splits import TRAINING
from mastotherm.features.stable import WARMER
from mastotherm.models.classifiers.trees import Branch, DecisionTree
from mastotherm.models.distribution import UNFAMILIAR
from mastotherm.models.method import Method
from mastotherm.models.patients import groups_of, is_paired, leaning_side
from mastotherm.models.responses import Probes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Assessment):
    """The result of an evaluation: the `Assessment` of its scores, and what the method showed."""

    method: Method
    #: Each view group that does not vote, on its own; None if too few patients have it.
    groups_apart: Mapping[str, Part | None] = field(default_factory=dict)
    #: The AUCs of a permutation test.
    shuffled: Sequence[float] = ()

    def _facts(self) -> Facts:
        return {"method": self.method.name, **super()._facts()}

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
    def single_image(self) -> Metrics:
        return breakdown.single_image(self.held_out)

    @cached_property
    def importance(self) -> pl.DataFrame:
        return breakdown.importance(
            self.held_out, self.method.feature_set.breast_names(paired=True)
        )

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

    @property
    def settings(self) -> dict[str, Any]:
        return {
            **self.method.settings,
            **super().settings,
            "circles": self.cohort.circles,
            "voting_groups": self.groups,
        }

    def summary(self) -> dict[str, Any]:
        return {
            **super().summary(),
            "trained_only": len(self.trained_only),
            "images": sum(len(patient.frames) for patient in self.held_out.patients),
            "single_image": as_json(self.single_image),
            "views": {part.name: part.to_json() for part in self.views},
            "groups_apart": {g: part and part.to_json() for g, part in self.groups_apart.items()},
            "permutation": self.permutation,
            "unfamiliar": self.cohort.unfamiliar,
            "locator_dice": dict(self.cohort.locator_dice),
            "warmer_side": self.warmer_side,
            "probes": self.probes and self.probes.to_json(),
        }

    def anonymised(self) -> Evaluation:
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
            alias[name]: next(
                (own for own in (UNFAMILIAR, NOT_SELECTED) if own in why),
                kinds.get(alias[name], "not scored"),
            )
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
