"""What `Model.predict` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from mastotherm.core.display import RESEARCH, Facts, Summarised
from mastotherm.core.errors import count, name_some
from mastotherm.core.exams import Exam, Image
from mastotherm.models.method import Method
from mastotherm.models.patients import Patient, Score, patient_of
from mastotherm.pipeline.measuring import Measured, Measurement, noticed, reasons

COLUMNS = {
    **{"patient": str, "visit": str, "probability": float, "decision": int},
    **{"reason": str, "side": str, "warnings": str},
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoredExam(Summarised):
    """One exam, with its score or the reason why it has none."""

    exam: Exam
    #: One for each image. Those without a refusal gave the score, in this order.
    measurements: Sequence[Measurement]
    score: Score | None
    method: Method = field(repr=False)
    #: Her images, of any visit, that the model was trained on, or else recalibrated on.
    trained_on: Sequence[Image] = ()
    #: Whether these gave the model only its scale and threshold.
    recalibration_only: bool = False
    model_warnings: Sequence[str] = ()

    def _facts(self) -> Facts:
        return {
            "patient": self.exam.patient,
            "visit": self.exam.visit,
            "probability": self.score and f"{self.score.probability:.2f}",
            "side": self.score and self.score.side,
            "reason": self.reason,
            "warnings": " ".join(self.warnings) or None,
            "use": RESEARCH,
        }

    @cached_property
    def patient(self) -> Patient:
        """The patient as the classifier saw her."""
        return patient_of(self.exam, self.measurements)

    @property
    def lacking(self) -> list[str]:
        """The view groups that vote in the model, but of which no image was scored."""
        return [group for group in self.method.learnt if group not in self.patient.groups]

    @cached_property
    def drivers(self) -> dict[str, float]:
        """How far each feature pushed the score up or down, the strongest first."""
        names = self.method.feature_set.breast_names(paired=True)
        (moves,) = self.method.explain([self.patient])
        order = np.argsort(-abs(moves), kind="stable")
        return {names[index]: float(moves[index]) for index in order if moves[index]}

    @property
    def reason(self) -> str | None:
        """Why there is no score, or why the score must not be trusted."""
        if not self.score:
            return reasons(self.measurements)
        cautions = []
        if known := [image.name for image in self.trained_on]:
            where = (
                "recalibration set, so her diagnosis helped to set the threshold."
                if self.recalibration_only
                else "training set, so the model knew her diagnosis, and the score tests nothing."
            )
            was = "or a near copy, was" if len(known) == 1 else "or near copies, were"
            cautions.append(
                f"{count(len(known), 'image')} of this patient ({name_some(known, most=1)}), "
                f"{was} in the {where}"
            )
        if self.lacking:
            cautions.append(
                f"The model was validated with {' and '.join(self.lacking)} images too, and none "
                "was scored here, so this score is less certain."
            )
        return " ".join(cautions) or None

    @property
    def warnings(self) -> list[str]:
        """All that was noticed about the images of a scored exam, those left out included."""
        return [*noticed(self.measurements), *self.model_warnings] if self.score else []


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Prediction(Summarised):
    """The scores of some exams, with the method and the validation of the model that gave them."""

    exams: Sequence[ScoredExam]
    method: Method
    validation: Mapping[str, Any]
    synthetic: bool

    def _facts(self) -> Facts:
        scores = [each.score for each in self.exams if each.score]
        return {
            "method": self.method.name,
            "scored": f"{len(scores):,} of {count(len(self.exams), 'visit')}",
            "suspicious": sum(score.decision for score in scores),
            "with warnings": sum(bool(each.warnings) for each in self.exams),
            "data": "synthetic" if self.synthetic else None,
            "use": RESEARCH,
        }

    @property
    def measured(self) -> Measured:
        return {each.exam: each.measurements for each in self.exams}

    @property
    def patients(self) -> pl.DataFrame:
        """``patient, visit, probability, decision, reason, side, warnings``, for each visit."""
        rows = [
            (
                *(each.exam.patient, each.exam.visit),
                *(each.score and each.score.probability, each.score and each.score.decision),
                *(
                    each.reason,
                    each.score and each.score.side and str(each.score.side),
                    " ".join(each.warnings) or None,
                ),
            )
            for each in self.exams
        ]
        return pl.DataFrame(rows, schema=COLUMNS, orient="row")
