"""The temperatures in one frontal image."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from mastotherm.core.types import Doubles, Floats, Side
from mastotherm.features.small_patch import DOWN, OUTWARDS, RADIUS, SMOOTHING, SmallPatch, blur
from mastotherm.features.thermal.curvature import NIPPLE, find_nipple
from mastotherm.features.thermal.difference import moved, overlays
from mastotherm.features.thermal.warmth import QUADRANTS, rise_map

WHOLE = "whole"
SITES = (WHOLE, "upper_outer", "upper_inner", "lower_outer", "lower_inner", "nipple")

_FEWEST_PIXELS = 50  # of a quadrant
_FAINTEST = 0.1  # °C; with less, there is no spot
_NEARBY = 0.2  # radii
_WIDENED = 2 * math.log(2) * SMOOTHING**2  # what smoothing adds to the square of a spot's size
_SMALLEST = 0.02  # of the breast's diameter: two pixels of the maps


def site_temperatures(patch: SmallPatch) -> Doubles:
    """Return the temperature of each of the `SITES`. A quadrant without skin has NaN."""
    skins = (patch.values[patch.mask & quadrant] for quadrant in QUADRANTS)
    quadrants = (np.median(skin) if len(skin) >= _FEWEST_PIXELS else np.nan for skin in skins)
    outwards, down = find_nipple(patch, frontal=True)
    nipple = patch.values[np.hypot(OUTWARDS - outwards, DOWN - down) < NIPPLE].mean()
    above_median = np.array([np.median(patch.values[patch.mask]), *quadrants, nipple], float)
    return np.asarray(above_median + patch.median)


def nipple_of(patch: SmallPatch, side: Side) -> tuple[float, float]:
    """Return the likeliest nipple's place in its circle, in radii: to the right, and down."""
    outwards, down = find_nipple(patch, frontal=True)
    return outwards if side is Side.LEFT else -outwards, down


class Place(NamedTuple):
    """A pixel of one breast's maps."""

    side: Side
    row: int
    column: int


@dataclass(frozen=True, eq=False)
class Excess:
    """Where each breast is warmer than the other. Arrays have the left breast, then the right."""

    #: °C above the mirrored site, and NaN where the two have no skin in common.
    over_other: Floats
    #: The same without smoothing, and smoothed twice.
    sharp: Floats
    blurred: Floats
    #: °C above the skin around it.
    over_around: Floats
    #: How the left breast was moved to meet the right one.
    move: Doubles

    @classmethod
    def of(cls, breasts: dict[Side, SmallPatch]) -> Self:
        """Align two breasts, and compare them."""
        laid = overlays(breasts)
        gaps = np.array([each.own - each.other for each in laid.values()])
        unsmoothed = np.array(
            [moved(breasts[s].values - breasts[s].smoothed, laid[s].move) for s in laid]
        )
        maps = gaps, gaps + (unsmoothed - unsmoothed[::-1]), [blur(gap, SMOOTHING) for gap in gaps]
        over_other, sharp, blurred = np.where(
            [o.core for o in laid.values()], maps, np.float32("nan")
        )
        return cls(
            over_other,
            sharp,
            blurred,
            np.array([moved(rise_map(breasts[side]), laid[side].move) for side in laid]),
            laid[Side.LEFT].move,
        )

    def warmest_spot(self) -> Place | None:
        """Find the place that stands out most, both from its surroundings and from its mirror."""
        strength = np.nan_to_num(np.minimum(self.over_other, self.over_around))
        breast, row, column = np.unravel_index(strength.argmax(), strength.shape)
        place = Place(list(Side)[breast], int(row), int(column))
        return place if strength.max() >= _FAINTEST else None

    def heights(self, place: Place) -> tuple[float, float]:
        """Return the largest excess close to a place: smoothed, and as it was before that.

        Both are NaN if the place is not on shared skin.
        """
        at, breast = (place.row, place.column), list(Side).index(place.side)
        is_near = np.hypot(OUTWARDS - OUTWARDS[at], DOWN - DOWN[at]) < _NEARBY
        sharp, once, twice = (
            float(np.fmax.reduce(each[breast][is_near]))
            for each in (self.sharp, self.over_other, self.blurred)
        )
        # Each smoothing adds the same to the reciprocal of a Gaussian spot's height. No spot is
        # higher than its warmest pixel, though that one alone would follow noise and vessels.
        before = once * twice / (2 * twice - once) if 2 * twice > once > 0 else sharp
        return once, max(once, min(before, sharp))

    def width(self, place: Place) -> float:
        """Return a spot's diameter at half its height, as a share of the breast's diameter."""
        own = self.over_other[list(Side).index(place.side)]
        peak = own[place.row, place.column]
        level = (peak + min(float(np.nanmedian(own)), peak / 2)) / 2
        _, parts = cv2.connectedComponents((own >= level).view(np.uint8))
        area = np.count_nonzero(parts == parts[place.row, place.column])
        squared = area / math.pi / RADIUS**2 - _WIDENED
        return math.sqrt(max(squared, _SMALLEST**2))

    def position(self, place: Place) -> tuple[float, float]:
        """Return where a place lies in its circle, in radii: to the picture's right, and down."""
        sign = 1 if place.side is Side.LEFT else -1
        (outwards, down, growth), at = sign * self.move, (place.row, place.column)
        return sign * float(OUTWARDS[at] * (1 + growth) + outwards), float(
            DOWN[at] * (1 + growth) + down
        )
