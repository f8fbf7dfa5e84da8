"""All that passes between a study and the person who marks it.

Paths, patients' IDs, dates and the wording of findings can tell a diagnosis, so none is here.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import combinations
from statistics import fmean
from typing import Self

from mastotherm.core.errors import MastothermError
from mastotherm.core.types import DRAWN, BreastRegion, Circle, Side, View
from mastotherm.study.store.journal import History

IMPORTED = "imported circles"


class RefusedEditError(MastothermError):
    """An edit cannot be stored. Unlike other errors' messages, this one names no file."""


class StaleEditError(RefusedEditError):
    """Someone else has changed the image since it was shown."""


class Status(StrEnum):
    """How far an image is marked."""

    OPEN = "open"
    DRAWN = "drawn"
    #: Every side was looked at, but a breast is absent.
    LACKING = "lacking"
    EXCLUDED = "excluded"


@dataclass(frozen=True, kw_only=True)
class Rater:
    """The person who marks."""

    name: str
    #: For a second opinion: others' circles are hidden, and count as not drawn.
    alone: bool = False


@dataclass(frozen=True, kw_only=True)
class ShownBreast:
    """Without a circle, it is absent if drawn, and else not found."""

    circle: Circle | None
    drawn: bool
    rater: str | None = None

    @classmethod
    def of(cls, region: BreastRegion | None) -> Self:
        """Show a region, or a breast that was not found."""
        if not region:
            return cls(circle=None, drawn=False)
        return cls(circle=region.circle, drawn=region.source == DRAWN, rater=region.rater)


@dataclass(frozen=True, kw_only=True)
class ShownSequence:
    """The frames that a card stands for."""

    seconds: list[float]
    #: Whether the times rest on the usual interval.
    assumed: bool
    #: The position of the frame that has the circles.
    reference: int


@dataclass(frozen=True, kw_only=True)
class Card:
    """What the page shows of one image, or of one sequence."""

    number: int
    #: Changes with every edit. An edit must quote the one that it was made on.
    revision: str
    status: Status
    view: View
    rows: int
    columns: int
    unit: str
    confidence: float
    #: What the locator finds odd, from the pixels and the view alone.
    warnings: list[str]
    marks: dict[Side, ShownBreast]
    #: The patient's other images of this visit, view and size.
    frames: list[int]
    sequence: ShownSequence | None


@dataclass(frozen=True, kw_only=True)
class Change:
    """What an edit does to one image. What is not given stays."""

    number: int
    revision: str
    #: No circle declares the breast absent.
    circles: dict[Side, Circle | None] = field(default_factory=dict)
    view: View | None = None
    excluded: bool | None = None
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """How closely two raters agree."""

    raters: tuple[str, str]
    #: How many breasts both have a circle for.
    breasts: int
    dice: float


def agreement(histories: Iterable[History]) -> list[Agreement]:
    """Return the mean Dice between the latest circles of each pair of raters."""
    overlaps = defaultdict(list)
    for history in histories:
        raters = {region.rater for region in history.regions}
        drawn = {rater or IMPORTED: history.of(rater).circles() for rater in raters}
        for one, other in combinations(sorted(drawn), 2):
            for side in drawn[one].keys() & drawn[other].keys():
                overlaps[one, other].append(drawn[one][side].dice(drawn[other][side]))
    return [
        Agreement(raters=pair, breasts=len(dice), dice=fmean(dice))
        for pair, dice in sorted(overlaps.items())
    ]
