"""What the locator's networks make of a picture: whether it is a torso, its view, its breasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap

from mastotherm.core.types import Circle, Circles, Side, View

NO_TORSO_MESSAGE = "it does not show a torso."
_DOUBTFUL = 0.1  # a view's probability
_NO_TORSO = 0.4  # the probability of it
_VIEWS = list(View)


@dataclass(frozen=True, kw_only=True, slots=True)
class Detection:
    """Plain numbers, so that a study can keep them."""

    #: Which networks looked.
    key: str
    #: Of each view, and then of no torso.
    probabilities: Sequence[float]
    #: The probability that a breast is absent or covered; 0 unless it sees a frontal view.
    incomplete: float
    #: The networks' own log odds of that, which count for a part of it.
    network_odds: float = 0.0
    #: For the left and the right breast: x, y and radius.
    breasts: Sequence[Sequence[float]]
    #: For each, the mean Dice between that circle and the single looks that it is the mean of.
    agreement: Sequence[float]
    #: For each, how much of its middle is skin.
    skin: Sequence[float]

    def __post_init__(self) -> None:
        lists = (self.probabilities, self.agreement, self.skin, *self.breasts)
        if list(map(len, lists)) != [len(View) + 1, 2, 2, 3, 3]:
            raise ValueError("a detection has too few or too many numbers")

    @property
    def torso(self) -> bool:
        return self.probabilities[-1] < _NO_TORSO

    @property
    def view(self) -> View:
        return max(_VIEWS, key=self.probability)

    def confidence(self, view: View) -> float:
        """Return a number from 0 to 1 that orders images for review. It is no probability."""
        return self.probability(view) * _least(self.agreement, view)

    def least_skin(self, view: View) -> float:
        """Return the smallest share of skin in the middle of a breast of this view."""
        return _least(self.skin, view)

    def probability(self, view: View) -> float:
        """Return the probability of a view."""
        return self.probabilities[_VIEWS.index(view)]

    def contradicts(self, view: View) -> bool:
        """Tell whether it sees a torso in another view."""
        return self.torso and self.probability(view) < _DOUBTFUL

    def circles(self, view: View) -> Circles:
        """Return the circles of the breasts that a view shows."""
        found = dict(zip(Side, starmap(Circle, self.breasts), strict=True))
        return {side: found[side] for side in view.sides}


def _least(of_breasts: Sequence[float], view: View) -> float:
    """Among the breasts that the view shows."""
    return min(value for side, value in zip(Side, of_breasts, strict=True) if side in view.sides)
