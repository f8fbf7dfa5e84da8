"""Scores for new patients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from mastotherm.methods import Patient, Score
from mastotherm.scoring.model import Model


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
    #: None where no image could be scored; `reason` then says why.
    score: Score | None
    reason: str | None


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


def score_visits(model: Model, visits: Sequence[Visit]) -> list[ScoredVisit]:
    usable = [_only_familiar(visit, model) for visit in visits]
    scores = iter(model.method.score([visit.patient for visit in usable if visit.patient.frames]))
    return [
        ScoredVisit(visit=visit, score=next(scores), reason=None)
        if visit.patient.frames
        else ScoredVisit(visit=visit, score=None, reason=reasons(visit.refused))
        for visit in usable
    ]


def reasons(refused: Mapping[str, str]) -> str:
    """The first image's reason stands for all that share it."""
    first = {reason: image for image, reason in reversed(list(refused.items()))}
    return " ".join(f"{image}: {' '.join(why.split())}" for why, image in reversed(first.items()))


def _only_familiar(visit: Visit, model: Model) -> Visit:
    objections = {frame: model.familiarity.objection(frame) for frame in visit.patient.frames}
    return replace(
        visit,
        patient=replace(
            visit.patient, frames=[frame for frame, why in objections.items() if not why]
        ),
        refused={**visit.refused, **{frame.image: why for frame, why in objections.items() if why}},
    )
