"""Scores for new patients."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from mastotherm.errors import count, name_some
from mastotherm.methods import Patient, Score
from mastotherm.methods.patients import is_paired
from mastotherm.scoring.model import Model
from mastotherm.thermogram import Doubles, Side


@dataclass(frozen=True, kw_only=True, eq=False)
class Visit:
    """One patient's images from one occasion."""

    name: str
    patient: Patient
    #: Why each of the visit's other images could not be measured.
    refused: Mapping[str, str]


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoredVisit:
    visit: Visit
    #: None where no image could be scored.
    score: Score | None
    #: Its scored images that the model was trained on.
    trained_on: Sequence[str] = ()
    #: View groups that vote in the model, but of which it has no scored image.
    lacking: Sequence[str] = ()
    #: Each feature's push on the classifier's score, up or down, the strongest first.
    drivers: Mapping[str, float] = field(default_factory=dict)

    @property
    def reason(self) -> str | None:
        """Why there is no score, or why the score must not be trusted."""
        if not self.score:
            return reasons(self.visit.refused)
        cautions = []
        if self.trained_on:
            cautions.append(
                f"{count(len(self.trained_on), 'image')} of this visit "
                f"({name_some(self.trained_on, most=1)}) "
                f"{'was' if len(self.trained_on) == 1 else 'were'} in the training set, so the "
                "score repeats a known diagnosis and tests nothing."
            )
        if self.lacking:
            cautions.append(
                f"The model was validated with {' and '.join(self.lacking)} images too, and none "
                "was scored here, so this score is less certain."
            )
        return " ".join(cautions) or None


@dataclass(frozen=True, kw_only=True, eq=False)
class Prediction:
    model: Model
    visits: Sequence[ScoredVisit]
    synthetic: bool

    @property
    def patients(self) -> pl.DataFrame:
        """``patient, visit, probability, decision, reason``, a row for each visit."""
        rows = [
            (
                each.visit.patient.id,
                each.visit.name,
                each.score and each.score.probability,
                each.score and each.score.decision,
                each.reason,
            )
            for each in self.visits
        ]
        return pl.DataFrame(rows, schema=COLUMNS, orient="row")


COLUMNS = {"patient": str, "visit": str, "probability": float, "decision": int, "reason": str}


def score_visits(
    model: Model, visits: Sequence[Visit], trained_on: Collection[int]
) -> list[ScoredVisit]:
    """``trained_on`` holds the numbers of the frames that the model knows."""
    usable = [_only_scorable(visit, model) for visit in visits]
    patients = [visit.patient for visit in usable if visit.patient.frames]
    scores, moves = iter(model.method.score(patients)), iter(model.method.explain(patients))
    names = model.method.feature_set.breast_names(paired=True)
    return [
        ScoredVisit(
            visit=visit,
            score=next(scores),
            trained_on=[f.image for f in visit.patient.frames if f.number in trained_on],
            lacking=[group for group in model.method.learnt if group not in visit.patient.groups],
            drivers=_strongest_first(names, next(moves)),
        )
        if visit.patient.frames
        else ScoredVisit(visit=visit, score=None)
        for visit in usable
    ]


def _strongest_first(names: Sequence[str], moves: Doubles) -> dict[str, float]:
    return {names[i]: float(moves[i]) for i in np.argsort(-abs(moves), kind="stable") if moves[i]}


def reasons(refused: Mapping[str, str]) -> str:
    """The first image's reason stands for all that share it."""
    first = {reason: image for image, reason in reversed(list(refused.items()))}
    return " ".join(f"{image}: {' '.join(why.split())}" for why, image in reversed(first.items()))


def _only_scorable(visit: Visit, model: Model) -> Visit:
    objections = {frame: model.familiarity.objection(frame) for frame in visit.patient.frames}
    unseen = set(Side).difference(*(frame.sides for frame, why in objections.items() if not why))
    if len(unseen) == 1 and any(map(is_paired, model.method.learnt)):
        half = f"no usable image shows her {min(unseen)} breast, and the model judges both."
        objections = {frame: why or half for frame, why in objections.items()}
    return replace(
        visit,
        patient=replace(
            visit.patient, frames=[frame for frame, why in objections.items() if not why]
        ),
        refused={**visit.refused, **{frame.image: why for frame, why in objections.items() if why}},
    )
