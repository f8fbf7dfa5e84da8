"""Checks on what the locator saw."""

from collections.abc import Iterator

from mastotherm.quality.findings import Kind
from mastotherm.regions.locator import NO_TORSO
from mastotherm.regions.sighting import Sighting
from mastotherm.thermogram import View

RULED_OUT = 0.02  # the probability of the view that the name gives
_INCOMPLETE = 0.5
_LEAST_SKIN = 0.6
_CUT_OFF = 0.4  # of a circle's radius beyond the frame


def misgivings(
    sighting: Sighting, view: View, shape: tuple[int, int]
) -> Iterator[tuple[Kind, str, bool]]:
    """Each finding's kind and message, and whether it makes the image unusable."""
    if not sighting.torso:
        yield Kind.NO_TORSO, NO_TORSO, True
    elif sighting.contradicts(view):
        # Between 45° and 90° of one side, the same breast is measured either way.
        unusable = sighting.probability(view) < RULED_OUT and sighting.view.sides != view.sides
        yield Kind.WRONG_VIEW, f"it is named {view}, but looks like {sighting.view}.", unusable
    else:
        if sighting.incomplete > _INCOMPLETE or sighting.least_skin(view) < _LEAST_SKIN:
            yield Kind.INCOMPLETE, "a breast seems to be absent or covered.", False
        for side, circle in sighting.circles(view).items():
            nearest_edge = min(circle.x, circle.y, shape[1] - circle.x, shape[0] - circle.y)
            if nearest_edge < (1 - _CUT_OFF) * circle.radius:
                yield Kind.INCOMPLETE, f"the frame cuts off the {side} breast.", False
