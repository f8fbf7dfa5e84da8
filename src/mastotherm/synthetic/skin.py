"""How warm the skin is, in °C: what makes each patient herself, and what a tumour adds."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mastotherm.core.types import Floats
from mastotherm.synthetic import chart
from mastotherm.synthetic.anatomy import OUTWARDS, Body, Breast
from mastotherm.synthetic.solids import Point, Surface

COOLING_DEPTH = 3.0  # centimetres off the trunk, beyond which little of its heat arrives
CREASE_DEPTH = 1.2  # how far the fold's warmth climbs the breast
FOLD_WIDTH = 2.5  # and how far it spreads down the ribs
AGEING = 0.03  # a year: the share by which the breasts cool further and the veins fade


@dataclass(frozen=True, eq=False)
class Skin:
    body: Body
    pattern: Floats  # a chart
    cooling: float  # of the breasts and arms, which stand off the trunk
    fold_warmth: float

    def temperatures(self, surface: Surface) -> Floats:
        clearance = self.body.trunk.clearance(surface)
        exposure = 1 - np.exp(-((clearance / COOLING_DEPTH) ** 2))
        shelter = sum(_shelter(breast, surface) for breast in self.body.breasts.values())
        fold = np.minimum(shelter, 1) * np.exp(-clearance / CREASE_DEPTH)
        values = chart.read(self.pattern, surface) - self.cooling * exposure
        return np.asarray(values + self.fold_warmth * fold, np.float32)

    def warmed(self, heat: Floats) -> "Skin":
        return replace(self, pattern=self.pattern + heat)


def random_skin(rng: Generator, body: Body, *, years_older: float = 0) -> Skin:
    """``years_older`` than the typical patient."""
    ageing = math.exp(AGEING * years_older)
    pattern = (
        rng.uniform(31.7, 33.3)
        + _landmarks(rng, body)
        + _nipples(rng, body)
        + _veins(rng, body) / ageing
        + rng.uniform(0.15, 0.3) * chart.mottle(rng, grain=8)
        + rng.uniform(0.08, 0.2) * chart.mottle(rng, grain=rng.uniform(1.8, 3.5))
        + rng.uniform(0.03, 0.09) * chart.mottle(rng, grain=rng.uniform(0.6, 1.2))
    )
    return Skin(
        body,
        pattern.astype(np.float32),
        cooling=rng.uniform(0.8, 1.9) * ageing,
        fold_warmth=rng.uniform(1.2, 2.1),
    )


def tumour_heat(rng: Generator, breast: Breast) -> Floats:
    """A chart of what a tumour adds: a hot spot, its vessels and a flush. A typical peak is 1."""
    # Most tumours lie in the upper outer quadrant, where a side view sees them too.
    site = chart.place(breast.point(outwards=rng.uniform(0.15, 0.6), down=rng.uniform(-0.55, 0.2)))
    feeders = [
        (site, site + cmath.rect(breast.radius * rng.uniform(0.6, 1), rng.uniform(0, cmath.tau)))
        for _ in range(rng.integers(3, 6))
    ]
    flush = chart.spot(chart.place(breast.point(outwards=0.2, down=-0.1)), 0.7 * breast.radius)
    core = chart.spot(site, width=rng.uniform(1.7, 2.7), height=rng.uniform(1.3, 2.1))
    vessels = np.tanh(chart.vessels(rng, feeders, width=0.35)) * flush
    heat = core + 0.8 * vessels * (1 - core) + 0.4 * flush
    heat *= np.clip(OUTWARDS[breast.side] * chart.ACROSS / 3, 0, 1)  # none crosses the breastbone
    return np.asarray(heat / heat.max() * rng.uniform(0.65, 1.35), np.float32)


def _shelter(breast: Breast, surface: Surface) -> Floats:
    """1 where the breast overhangs the ribs and traps their heat, fading to 0 away from there."""
    x, y, z = breast.centre
    distance = np.sqrt((surface.x - x) ** 2 + (surface.y - y) ** 2 + (surface.z - z) ** 2)
    nearness = np.exp(-np.maximum(distance - breast.radius, 0) / FOLD_WIDTH)
    # The fold runs higher towards the breastbone than towards the flank.
    below = surface.y - y - 0.4 * OUTWARDS[breast.side] * (surface.x - x)
    shelter: Floats = nearness * np.clip(below / breast.radius, 0, 1)
    return shelter


def _landmarks(rng: Generator, body: Body) -> Floats:
    neck = rng.uniform(0.7, 1.4) * chart.spot(-5j, 9, 4.5)
    breastbone = rng.uniform(0.1, 0.7) * chart.spot(14j, 2, 8)
    belly = rng.uniform(-0.9, 0.1) * chart.spot(42j, 14, 6)
    armpit_warmth, collar_warmth = rng.uniform(1, 1.9), rng.uniform(0.3, 0.7)
    warmth = neck + breastbone + belly
    for sign in OUTWARDS.values():
        armpit = chart.place(Point(sign * 1.04 * body.half_width, 4, 1.5))
        warmth += armpit_warmth * chart.spot(armpit, 3, 4)
        warmth += collar_warmth * chart.spot(sign * 8 - 1j, 2.5, 1.3)
    return np.asarray(warmth, np.float32)


def _nipples(rng: Generator, body: Body) -> Floats:
    outwards, down = rng.uniform(0.25, 0.55), rng.uniform(0.15, 0.5)
    chill, areola = rng.uniform(0.6, 1.4), rng.uniform(1, 1.7)
    warmth = np.zeros(chart.SHAPE, np.float32)
    for breast in body.breasts.values():
        nipple = chart.place(breast.point(outwards=outwards, down=down + rng.normal(0, 0.04)))
        warmth -= chill * (chart.spot(nipple, 0.45) + 0.4 * chart.spot(nipple, areola))
    return warmth


def _veins(rng: Generator, body: Body) -> Floats:
    courses = _vein_courses(rng, body, each_side=int(rng.integers(5, 12)))
    veins = np.tanh(chart.vessels(rng, courses, width=rng.uniform(0.28, 0.5)))
    # A vessel dives and surfaces, so it shows only in stretches.
    shallowness = 0.6 + 0.4 * np.tanh(chart.mottle(rng, grain=3))
    return np.asarray(rng.uniform(0.6, 1.5) * veins * shallowness, np.float32)


def _vein_courses(
    rng: Generator, body: Body, *, each_side: int
) -> Iterator[tuple[complex, complex]]:
    """From the arc of breastbone, collarbone and armpit, down into each breast."""
    for side, breast in body.breasts.items():
        for _ in range(each_side):
            aim = breast.point(outwards=rng.uniform(-0.5, 0.8), down=rng.uniform(-0.5, 0.7))
            end = chart.place(aim)
            bearing = -cmath.pi / 2 + OUTWARDS[side] * rng.uniform(-1, 1.5)
            yield end + cmath.rect(rng.uniform(8, 18), bearing), end
