"""A trained model, and the one route from an exam to its score."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np

from mastotherm.core.cache import Cache
from mastotherm.core.display import RESEARCH, Facts, Summarised
from mastotherm.core.errors import StorageError, concerning
from mastotherm.core.exams import Exam, Image, images_of
from mastotherm.io.archive import UNSOUND, Arrays, nested, pack, under, unpack
from mastotherm.io.files import PathLike
from mastotherm.io.outputs import check_no_slip, write_output
from mastotherm.models.catalogue import DEFAULT
from mastotherm.models.distribution import DistributionCheck, TrainingHashes, failed_in
from mastotherm.models.method import Method
from mastotherm.models.model_file import check_contents, check_loadable, checksum
from mastotherm.models.patients import Outcome, Patient, patient_of
from mastotherm.models.prediction import Prediction, ScoredExam
from mastotherm.pipeline.measuring import Measurement, decline, measure, without_lone_breasts
from mastotherm.quality.policy import check_exams
from mastotherm.regions.locator import Locator
from mastotherm.statistics.intervals import Estimate

FORMAT = "mastotherm model"
FORMAT_VERSION = 2
#: Raise this when a change to locating or measuring moves the scores of saved models.
MEASURING_VERSION = 2
_OUTDATED = "The model is from an earlier mastotherm, which measured differently. Retrain it."
_BY_FRAME = "The model does not measure rewarming, so it scores each frame as a single image."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(Summarised):
    """A locator, feature sets and fitted steps: all that scoring needs. `Study.train` makes one.

    Attributes:
        method: The feature sets, and the fitted classifiers and calibration.
        validation: The method's cross-validation on the training patients, as in ``metrics.json``.
            After `recalibrate` it is that of the new cohort, and its ``recalibration`` holds the
            first as ``training``.
    """

    method: Method
    distribution: DistributionCheck
    locator: Locator = field(default_factory=Locator)
    training_hashes: TrainingHashes = field(default_factory=lambda: TrainingHashes.of([]))
    #: Of the images that gave it a new scale and threshold.
    recalibration_hashes: TrainingHashes = field(default_factory=lambda: TrainingHashes.of([]))
    validation: Mapping[str, Any] = field(default_factory=dict)
    measuring_version: int = MEASURING_VERSION
    #: The probes that its method failed in that validation.
    failed_probes: Sequence[str] = ()

    def _facts(self) -> Facts:
        own = self.validation
        return {
            "method": self.method.name,
            "views": ", ".join(self.method.learnt),
            "validated AUC": Estimate(**own["auc"]).text if own else None,
            "audit": own["audit"]["sentence"] if own else None,
            "failed probes": ", ".join(self.failed_probes) or None,
            "data": "synthetic" if own and self.synthetic else None,
            "use": RESEARCH,
        }

    @classmethod
    def fit(cls, method: Method, patients: Sequence[Patient], *, seed: int) -> Self:
        """Fit all steps that learn from measured patients, for one fold or for a saved model."""
        distribution = DistributionCheck.of(patients, method.feature_set)
        return cls(method=method.fit(patients, seed=seed), distribution=distribution)

    def predict(
        self, exams: Sequence[Exam], *, jobs: int | None = None, cache: Cache | None = None
    ) -> Prediction:
        """Check, locate, measure and score exams. Validation, the commands and the page call this.

        Args:
            exams: From `read_exams` or `Study.exams`. Their drawn circles are used.
            jobs: The number of processes, by default one for each core.
            cache: Where to keep circles and features for another call, such as a dict.

        Returns:
            A score or a reason for each exam, except those of excluded patients.
        """
        if isinstance(exams, str | Path | Exam):
            raise TypeError(
                "Model.predict takes a list of exams, as read_exams gives it.\n"
                "To score a folder or a file, call mastotherm.predict(model, path)."
            )
        cache = {} if cache is None else cache
        checked = check_exams(exams, poses=not self.locator.foreign)
        feature_set = self.method.feature_set
        measured = measure(checked, lambda _: self.locator, feature_set, cache=cache, jobs=jobs)
        measured = without_lone_breasts(measured) if self.method.compares_breasts else measured
        measured = {exam: self._of_its_protocol(own) for exam, own in measured.items()}
        outcomes = self.score([patient_of(exam, measured[exam]) for exam in measured])
        scored = self._recognised(
            list(map(self._scored, measured, measured.values(), outcomes, strict=True))
        )
        synthetic = self.synthetic or any(image.root.synthetic for image in images_of(exams))
        return Prediction(
            exams=scored, method=self.method, validation=self.validation, synthetic=synthetic
        )

    def score(self, patients: Sequence[Patient]) -> list[Outcome]:
        """Score measured patients. This is the last step of `predict`, and of each fold."""
        remarks = [self.distribution.review(patient, self.failed_probes) for patient in patients]
        usable = [p.without(declined) for p, (declined, _) in zip(patients, remarks, strict=True)]
        scores = iter(self.method.score([patient for patient in usable if patient.frames]))
        return [
            Outcome(next(scores) if patient.frames else None, *own)
            for patient, own in zip(usable, remarks, strict=True)
        ]

    def _of_its_protocol(self, visit: Sequence[Measurement]) -> list[Measurement]:
        """Decline another protocol's images, if the visit has the one that the model is for."""
        is_static = self.method.name == DEFAULT and not self.method.feature_set.uses_sequences
        learnt = self.validation["settings"].get("protocol") or ("static" if is_static else None)
        kinds = [m.image.protocol or learnt for m in visit if not m.refusal]
        others = [n for n, kind in enumerate(kinds) if learnt and kind != learnt]
        why = f"the model is for the {learnt} protocol."
        return decline(visit, dict.fromkeys(others, why) if len(others) < len(kinds) else {})

    def _scored(self, exam: Exam, measured: Sequence[Measurement], outcome: Outcome) -> ScoredExam:
        usable = (each for each in measured if not each.refusal)
        unusual = {each: outcome.unusual.get(position) for position, each in enumerate(usable)}
        noticed = [
            replace(
                m, warnings=[*m.warnings, *filter(None, (unusual.get(m), self._circle_warning(m)))]
            )
            for m in measured
        ]
        by_frame = any(m.series and not (m.stands_for_series or m.refusal) for m in measured)
        return ScoredExam(
            exam=exam,
            measurements=decline(noticed, outcome.declined),
            score=outcome.score,
            method=self.method,
            model_warnings=[_OUTDATED] * (self.measuring_version < MEASURING_VERSION)
            + [_BY_FRAME] * (by_frame and self.method.name == DEFAULT),
        )

    def _recognised(self, scored: Sequence[ScoredExam]) -> list[ScoredExam]:
        """Mark every visit of a patient whom the model knows from any of them."""
        trained, recalibrated = (
            defaultdict[str, list[Image]](list),
            defaultdict[str, list[Image]](list),
        )
        for exam in (each.exam for each in scored):
            scans = [image.scan for image in exam.images]
            trained[exam.patient] += compress(exam.images, self.training_hashes.recognise(scans))
            recalibrated[exam.patient] += compress(
                exam.images, self.recalibration_hashes.recognise(scans)
            )
        return [
            replace(
                each,
                trained_on=trained[her := each.exam.patient] or recalibrated[her],
                recalibration_only=bool(recalibrated[her] and not trained[her]),
            )
            for each in scored
        ]

    def _circle_warning(self, each: Measurement) -> str | None:
        usual = self.validation["settings"]["circles"]
        for other in {region.source for region in each.regions.values() if region.present} - {
            usual
        }:
            return f"it has {other} circles, and the model learnt from {usual} ones."
        return None

    @property
    def synthetic(self) -> bool:
        """Whether it was trained on invented patients."""
        return bool(self.validation["synthetic"])

    @property
    def sick_share(self) -> float:
        """The share of sick patients that its probabilities assume."""
        patients = self.validation["patients"]
        return float(patients["sick"] / (patients["healthy"] + patients["sick"]))

    def save(self, path: PathLike) -> None:
        """Write the model as one file of plain arrays and JSON, never a pickle.

        Args:
            path: The file. A model that was not saved there before moves to ``kept/`` beside it,
                and any other file is refused.
        """
        check_loadable(self.method)
        facts = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "measuring_version": self.measuring_version,
            "settings": self.method.settings,
            "features": "+".join(part.key for part in self.method.feature_set.parts),
            "validation": self.validation,
        }
        arrays = nested(
            {
                "method": self.method.arrays(),
                "locator": self.locator.arrays(with_networks=True),
                "familiar": self.distribution.features,
                "cameras": self.distribution.cameras,
                "memory": vars(self.training_hashes),
                "recalibration": vars(self.recalibration_hashes),
            }
        )
        check_model_replaceable(Path(path))
        content = pack({**facts, "checksum": checksum(facts, arrays)}, arrays)
        write_output(Path(path), content, kind=FORMAT)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model that this or an earlier mastotherm saved.

        Args:
            path: The file.

        Returns:
            The model. A damaged, foreign or newer file raises `MastothermError`.
        """
        with concerning(path):
            if Path(path).is_dir():
                raise StorageError("it is a folder.\nGive a model file from `mastotherm train`.")
            try:
                with np.errstate(all="raise", under="ignore"):
                    return cls._restore(*unpack(Path(path)))
            except UNSOUND as error:
                raise StorageError(
                    f"it is not a mastotherm model, or it is damaged ({str(error)[:200]}).\n"
                    "Make one with `mastotherm train`."
                ) from None

    @classmethod
    def _restore(cls, facts: Mapping[str, Any], arrays: Arrays) -> Self:
        if facts["format"] != FORMAT:
            raise ValueError(f"its format is {facts['format']!r}")
        if facts["format_version"] > FORMAT_VERSION:
            raise StorageError("a newer mastotherm made this model. Upgrade to use it.")
        check_contents(facts, arrays)
        method = Method.restore(facts["settings"], under("method", arrays))
        if not all(part.key in facts["features"] for part in method.feature_set.parts):
            raise StorageError("its network has other weights here.\nUse those that trained it.")
        distribution = DistributionCheck(under("familiar", arrays), under("cameras", arrays))
        distribution.check_covers(method)
        later = under("recalibration", arrays)  # models of format 1 have none
        return cls(
            method=method,
            locator=Locator.from_arrays(under("locator", arrays)),
            distribution=distribution,
            training_hashes=TrainingHashes(**under("memory", arrays)),
            recalibration_hashes=TrainingHashes(**later) if later else TrainingHashes.of([]),
            validation=facts["validation"],
            failed_probes=failed_in(facts["validation"]),
            measuring_version=int(facts.get("measuring_version", 1)),
        )


def as_model(model: Model | PathLike) -> Model:
    """Return the model itself, or load it from a path."""
    return model if isinstance(model, Model) else Model.load(model)


def check_model_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but a model."""
    check_no_slip(path, FORMAT, _is_model)


def _is_model(path: Path) -> bool:
    try:
        return bool(unpack(path)[0]["format"] == FORMAT)
    except UNSOUND:
        return False
