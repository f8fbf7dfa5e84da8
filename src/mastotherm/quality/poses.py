"""Checks on what the locator saw."""

from collections.abc import Iterator
from typing import NamedTuple

from mastotherm.quality.findings import Kind
from mastotherm.regions.locator import NO_TORSO
from mastotherm.regions.sighting import Sighting
from mastotherm.thermogram import View

RULED_OUT = 0.02  # the probability of the view that the name gives
_INCOMPLETE = 0.5
_LEAST_SKIN = 0.6
_CUT_OFF = 0.4  # of a circle's radius beyond the frame


class Misgiving(NamedTuple):
    kind: Kind
    message: str
    #: Whether it makes the image unusable.
    serious: bool = False


def misgivings(sighting: Sighting, view: View, shape: tuple[int, ...]) -> Iterator[Misgiving]:
    if not sighting.torso:
        yield Misgiving(Kind.NO_TORSO, NO_TORSO, serious=True)
    elif sighting.contradicts(view):
        # Between 45° and 90° of one side, the same breast is measured either way.
        serious = sighting.probability(view) < RULED_OUT and sighting.view.sides != view.sides
        message = f"it is named {view}, but looks like {sighting.view}."
        yield Misgiving(Kind.WRONG_VIEW, message, serious)
    else:
        if sighting.incomplete > _INCOMPLETE or sighting.least_skin(view) < _LEAST_SKIN:
            yield Misgiving(Kind.INCOMPLETE, "a breast seems to be absent or covered.")
        for side, circle in sighting.circles(view).items():
            nearest_edge = min(circle.x, circle.y, shape[1] - circle.x, shape[0] - circle.y)
            if nearest_edge < (1 - _CUT_OFF) * circle.radius:
                yield Misgiving(Kind.INCOMPLETE, f"the frame cuts off the {side} breast.")
