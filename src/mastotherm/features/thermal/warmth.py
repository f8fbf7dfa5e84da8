"""How warm the whole breast is, and each quadrant."""

from typing import NamedTuple

from mastotherm.features.sketch import DOWN, OUTWARDS, Sketch, percentiles

_UPPER, _OUTER = DOWN < 0, OUTWARDS > 0
_QUADRANTS = (_UPPER & _OUTER, _UPPER & ~_OUTER, ~_UPPER & _OUTER, ~_UPPER & ~_OUTER)


class Warmth(NamedTuple):
    median_c: float
    spread_c: float
    warmest_c: float
    coolest_c: float


class Quadrants(NamedTuple):
    upper_outer_c: float
    upper_inner_c: float
    lower_outer_c: float
    lower_inner_c: float


def measure_warmth(sketch: Sketch) -> Warmth:
    coolest, lower, upper, warmest = percentiles(sketch.broad[sketch.core], 5, 25, 75, 95)
    return Warmth(sketch.median, upper - lower, warmest, coolest)


def measure_quadrants(sketch: Sketch) -> Quadrants:
    skins = (sketch.values[sketch.core & quadrant] for quadrant in _QUADRANTS)
    return Quadrants(*(float(skin.mean()) if skin.size else 0 for skin in skins))
