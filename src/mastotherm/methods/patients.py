"""What a method is given, and what it gives back."""

import datetime
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mastotherm.cohort.covariates import column_name
from mastotherm.errors import CohortError, name_some
from mastotherm.statistics.variables import Value, Variable
from mastotherm.tables import plain
from mastotherm.thermogram import Floats, Side, Unit, View, ViewGroup

DATE = "date"


def group_name(group: ViewGroup, unit: str) -> str:
    """Temperatures and grey levels never share a classifier."""
    return str(group) if unit == Unit.CELSIUS else f"{group} {unit}"


def sides_in(group: str) -> tuple[Side, ...]:
    """The breasts that a frame of this group shows, up to mirroring."""
    view_group = ViewGroup(group.partition(" ")[0])
    return next(view.sides for view in View if view.group is view_group)


def is_paired(group: str) -> bool:
    return len(sides_in(group)) > 1


@dataclass(frozen=True, kw_only=True, eq=False)
class Frame:
    """One measured image."""

    image: str
    #: The image's number in its study, since names may repeat.
    number: int = 0
    #: Frames of one group have the same features, and share a classifier.
    group: str
    #: The breasts that it shows.
    sides: Collection[Side] = tuple(Side)
    features: Floats
    #: The features of perturbed copies, which only training sees.
    augmented: Sequence[Floats] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Patient:
    id: str
    frames: Sequence[Frame]
    label: int | None = None
    #: Who she is and how she was examined. For the audit and for balancing; never a feature.
    circumstances: Mapping[str, Value] = field(default_factory=dict)
    #: The mean over her frames of the skin's median temperature.
    skin: float | None = None

    @property
    def date(self) -> datetime.date | None:
        date = self.circumstances.get(DATE)
        return date if isinstance(date, datetime.date) else None

    @property
    def groups(self) -> set[str]:
        return {frame.group for frame in self.frames}

    @property
    def shares(self) -> list[float]:
        """Of each frame in her score: a view group weighs the same, however many frames it has."""
        frames = Counter(frame.group for frame in self.frames)
        return [1 / frames[frame.group] / len(frames) for frame in self.frames]

    def only(self, groups: Collection[str]) -> "Patient":
        return replace(self, frames=[frame for frame in self.frames if frame.group in groups])


@dataclass(frozen=True, kw_only=True)
class Score:
    probability: float
    #: A probability above it is suspicious. In the paper's vote, that holds for each frame's.
    threshold: float
    decision: int
    #: Each frame's own probability, in the patient's order.
    frames: Sequence[float]


def labels_of(patients: Sequence[Patient]) -> NDArray[np.int_]:
    return np.array([patient.label for patient in patients], int)


def groups_of(patients: Sequence[Patient]) -> list[str]:
    """Each view group that anyone has, in order."""
    return sorted({group for patient in patients for group in patient.groups})


def variables_of(patients: Sequence[Patient]) -> dict[str, Variable]:
    """Each circumstance that is known of anyone."""
    names = dict.fromkeys(name for patient in patients for name in patient.circumstances)
    return {name: Variable([p.circumstances.get(name) for p in patients]) for name in names}


def variable_named(wanted: str, patients: Sequence[Patient]) -> Variable:
    """Whatever the letter case and punctuation. A table's column goes before our own."""
    variables = {plain(name): variable for name, variable in variables_of(patients).items()}
    if variable := variables.get(
        plain(column_name(wanted, taken=True)), variables.get(plain(wanted))
    ):
        return variable
    raise CohortError(
        f"no patient's {wanted!r} is known. The study has {name_some(variables, most=30)}.\n"
        "Add a column to the table of diagnoses, and import it again."
    )
