"""What a method is given, and what it must offer."""

import datetime
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from mastotherm.archive import Arrays
from mastotherm.features import FeatureSet
from mastotherm.regions.patches import Patches
from mastotherm.thermogram import Floats, Side, Unit, View, ViewGroup


def group_name(group: ViewGroup, unit: str) -> str:
    """Temperatures and grey levels never share a classifier."""
    return str(group) if unit == Unit.CELSIUS else f"{group} {unit}"


def sides_in(group: str) -> tuple[Side, ...]:
    """The breasts that a frame of this group shows, up to mirroring."""
    view_group = ViewGroup(group.partition(" ")[0])
    return next(view.sides for view in View if view.group is view_group)


@dataclass(frozen=True, kw_only=True, eq=False)
class Frame:
    """One measured image."""

    image: str
    #: Frames of one group have the same features, and share a classifier.
    group: str
    features: Floats
    #: Reads the image again, for methods that need pixels inside a fold.
    patches: Callable[[], Patches]


@dataclass(frozen=True, kw_only=True, eq=False)
class Patient:
    id: str
    frames: Sequence[Frame]
    label: int | None = None
    date: datetime.date | None = None  # for checking a result; no method may learn from it

    @property
    def groups(self) -> set[str]:
        return {frame.group for frame in self.frames}

    def only(self, groups: Collection[str]) -> "Patient":
        return replace(self, frames=[frame for frame in self.frames if frame.group in groups])


@dataclass(frozen=True)
class Score:
    probability: float
    decision: int
    #: Each frame's own probability, in the patient's order.
    frames: Sequence[float]


class Method(Protocol):
    """Settings, and after `fit` also what was learnt. Methods are immutable."""

    @property
    def name(self) -> str: ...

    @property
    def feature_set(self) -> FeatureSet: ...

    @property
    def settings(self) -> Mapping[str, Any]:
        """As JSON: the keywords that make this method again."""

    def fit(self, patients: Sequence[Patient], *, seed: int) -> Self:
        """A fitted copy."""

    def score(self, patients: Sequence[Patient]) -> list[Score]:
        """Each patient must have frames, and only of groups that were fitted."""

    def arrays(self) -> Arrays:
        """All that was learnt."""

    def restore(self, arrays: Arrays) -> Self:
        """A fitted copy from `arrays`. Raises ValueError or KeyError if they are not sound."""
