"""What a method is given, and the vote that turns its scores of images into a patient's."""

import datetime
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.display import Facts, Summarised
from mastotherm.core.errors import CohortError, name_some
from mastotherm.core.exams import Exam
from mastotherm.core.text import plain
from mastotherm.core.types import Floats, Side, Unit, View, ViewGroup
from mastotherm.io.cohort.covariates import DATE, Value, column_name
from mastotherm.pipeline.measuring import Measurement
from mastotherm.statistics.variables import Variable

NEARLY_ALL = 0.9
#: Ends the name of a group whose frames each stand for a sequence.
SEQUENCE = " sequence"


def group_name(group: ViewGroup, unit: str) -> str:
    """Name a view group. Temperatures and grey levels never share one."""
    return str(group) if unit == Unit.CELSIUS else f"{group} {unit}"


def sides_in(group: str) -> tuple[Side, ...]:
    """Return the breasts that a frame of this group shows, up to mirroring."""
    view_group = ViewGroup(group.partition(" ")[0])
    return next(view.sides for view in View if view.group is view_group)


def is_paired(group: str) -> bool:
    """Tell whether a group's frames show both breasts."""
    return len(sides_in(group)) > 1


@dataclass(frozen=True, kw_only=True, eq=False, slots=True)
class Frame:
    """One measured image."""

    image: str
    #: Frames of one group have the same features, and share a classifier.
    group: str
    #: The breasts that it shows.
    sides: Sequence[Side] = tuple(Side)
    features: Floats
    #: The features of perturbed copies, which only training sees.
    augmented: Sequence[Floats] = ()
    #: The log of the picture's size, its noise's grain and log size, and the room's °C or NaN.
    camera: Sequence[float] = (0, 0, 0, 0)

    @property
    def by_breast(self) -> Floats:
        """Its features, with a row for each breast."""
        return self.features.reshape(len(self.sides), -1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Patient(Summarised):
    """A patient as a method sees her: the features of one visit, or of several."""

    id: str
    frames: Sequence[Frame]
    label: int | None = None
    #: The label of each breast, where it is known.
    side_labels: Mapping[Side, int] = field(default_factory=dict)
    #: Who she is and how she was examined. For the audit and for balancing; never a feature.
    covariates: Mapping[str, Value] = field(default_factory=dict)
    #: The mean over her frames of the skin's median temperature.
    skin: float | None = None
    #: Her held-out score from the picture with the breasts taken out. Only the audit reads it.
    background: float | None = None
    #: The IDs of patients who may be the same woman, and so share her fold.
    look_alikes: Sequence[str] = ()

    def _facts(self) -> Facts:
        return {"id": self.id, "label": self.label, "frames": len(self.frames)}

    @property
    def date(self) -> datetime.date | None:
        date = self.covariates.get(DATE)
        return date if isinstance(date, datetime.date) else None

    @property
    def sick_side(self) -> Side | None:
        """Her sick breast, if she is known to have just one."""
        sick = [side for side, label in self.side_labels.items() if label]
        return sick[0] if len(sick) == 1 and self.label else None

    @property
    def groups(self) -> set[str]:
        return {frame.group for frame in self.frames}

    @property
    def shares(self) -> list[float]:
        """Of each frame in her score: a view group weighs the same, however many frames it has."""
        frames = Counter(frame.group for frame in self.frames)
        return [1 / frames[frame.group] / len(frames) for frame in self.frames]

    def only(self, groups: Collection[str]) -> Patient:
        """Return her with only the frames of these view groups."""
        return replace(self, frames=[frame for frame in self.frames if frame.group in groups])

    def without(self, positions: Collection[int]) -> Patient:
        """Return her without the frames at these positions."""
        return replace(self, frames=[f for n, f in enumerate(self.frames) if n not in positions])


@dataclass(frozen=True, kw_only=True)
class Score:
    """A patient's probability and decision."""

    probability: float
    #: A probability above it is suspicious. In the paper's vote, that holds for each frame's.
    threshold: float
    decision: int
    #: Each frame's own probability, in the patient's order.
    frames: Sequence[float]
    #: The breast that scores higher, if the method names one.
    side: Side | None = None
    #: In cross-validation, the positions of her frames that this fold's model declined.
    declined: Sequence[int] = ()


class Probed(NamedTuple):
    """One image of a patient under each change. It is None where the checks refuse it."""

    frames: Mapping[str, Frame | None]
    lesion_side: Side


class Outcome(NamedTuple):
    """A score if there is one, and by position why frames were declined or are unusual."""

    score: Score | None
    declined: Mapping[int, str]
    unusual: Mapping[int, str]


def patient_of(exam: Exam, measurements: Sequence[Measurement]) -> Patient:
    """Return the patient of an exam, with a frame for each image that was not refused."""
    frames = [
        Frame(
            image=each.image.name,
            group=group_name(each.image.view.group, (scan := each.image.scan).unit)
            + SEQUENCE * each.stands_for_series,
            sides=tuple(each.circles),
            features=each.features,
            augmented=each.augmented,
            camera=(
                math.log(scan.rows * scan.columns) / 2,
                scan.grain,
                math.log(scan.noise + 1e-4),
                math.nan if scan.room is None else scan.room,
            ),
        )
        for each in measurements
        if not each.refusal and each.features is not None
    ]
    return Patient(
        id=exam.patient,
        frames=frames,
        label=exam.diagnosis.label,
        side_labels=exam.diagnosis.sides,
        covariates={DATE: exam.date} if exam.date else {},
    )


def labels_of(patients: Sequence[Patient]) -> NDArray[np.int_]:
    """Return the patients' labels."""
    return np.array([patient.label for patient in patients], int)


def groups_of(patients: Sequence[Patient]) -> list[str]:
    """Return each view group that anyone has, in order."""
    return sorted({group for patient in patients for group in patient.groups})


def variables_of(patients: Sequence[Patient]) -> dict[str, Variable]:
    """Return each covariate that is known of anyone."""
    names = dict.fromkeys(name for patient in patients for name in patient.covariates)
    return {name: Variable([p.covariates.get(name) for p in patients]) for name in names}


def variable_named(wanted: str, patients: Sequence[Patient]) -> Variable:
    """Find a covariate in any letter case. A table's column goes before our own."""
    variables = {plain(name): variable for name, variable in variables_of(patients).items()}
    if variable := variables.get(
        plain(column_name(wanted, taken=True)), variables.get(plain(wanted))
    ):
        return variable
    raise CohortError(
        f"no patient's {wanted!r} is known. The study has {name_some(variables, most=30)}.\n"
        "Add a column to the table of diagnoses, and import it again."
    )


def vote(
    patient: Patient, probabilities: Sequence[float], leaning: Mapping[Frame, float] | None = None
) -> Score:
    """Let the majority of the images decide. A tie goes by the mean probability.

    ``leaning`` says for frontal frames how much higher the left breast scores than the right.
    """
    shares = patient.shares
    probability = float(np.average(probabilities, weights=shares))
    sick_votes = np.average(np.greater(probabilities, 0.5), weights=shares)
    sick = probability > 0.5 if np.isclose(sick_votes, 0.5) else sick_votes > 0.5
    leans = [leaning[frame] for frame in patient.frames if leaning and frame in leaning]
    return Score(
        probability=probability,
        threshold=0.5,
        decision=int(sick),
        frames=probabilities,
        side=leaning_side(leans),
    )


def leaning_side(left_less_right: Sequence[float]) -> Side | None:
    """Return the side that some frames favour on average, or None without any frame."""
    return (Side.LEFT if sum(left_less_right) >= 0 else Side.RIGHT) if left_less_right else None


def voting_groups(patients: Sequence[Patient]) -> list[str]:
    """Return the view groups that nearly all of both classes have, or else the fullest.

    Were any other to vote, having it at all could give the diagnosis away.
    """
    classes = [[p for p in patients if p.label == label] for label in {p.label for p in patients}]
    coverage = {
        group: min(sum(group in p.groups for p in members) / len(members) for members in classes)
        for group in groups_of(patients)
    }
    voters = [group for group, share in coverage.items() if share >= NEARLY_ALL]
    return voters or sorted(coverage, key=lambda group: -coverage[group])[:1]
