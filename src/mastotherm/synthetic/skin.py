"""How warm the skin is, in °C: each patient's own pattern, and what a tumour adds.

The pattern is painted on a flat texture map. Every view reads the same map, so a vessel stays where
it is when she turns. A place on it is a complex number in cm: real to her left, imaginary down.
"""

import cmath
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from mastotherm.core.types import Floats
from mastotherm.synthetic.anatomy import OUTWARDS, Body, Breast, Point, Surface

COOLING_DEPTH = 3.0  # centimetres off the trunk, beyond which little of its heat arrives
CREASE_DEPTH = 1.2  # how far the fold's warmth climbs the breast
FOLD_WIDTH = 2.5  # and how far it spreads down the ribs
AGEING = 0.03  # a year: the share by which the breasts cool further and the veins fade

CELL = 0.2  # centimetres
ACROSS = np.arange(-36, 36, CELL, dtype=np.float32)
DOWN = np.arange(-16, 46, CELL, dtype=np.float32)
SHAPE = (len(DOWN), len(ACROSS))

# The map is a frontal view that widens with distance behind the chest, which unrolls the flanks.
CHEST_Z = 13.0
UNROLLING = 0.035  # per centimetre

VESSEL_STEP = 0.5  # centimetres
TURN_SPREAD = 0.3  # radians a step
BRANCH_CHANCE = 0.09  # a step


@dataclass(frozen=True, eq=False)
class Skin:
    """The temperatures of one body's surface."""

    body: Body
    pattern: Floats  # a texture map
    cooling: float  # of the breasts and arms, which stand off the trunk
    fold_warmth: float

    def temperatures(self, surface: Surface) -> Floats:
        """Return the temperature at each point of a surface."""
        clearance = self.body.trunk.clearance(surface)
        exposure = 1 - np.exp(-((clearance / COOLING_DEPTH) ** 2))
        covered = sum(_under_breast(breast, surface) for breast in self.body.breasts.values())
        fold = np.minimum(covered, 1) * np.exp(-clearance / CREASE_DEPTH)
        column = (_unrolled(surface) - ACROSS[0]) / CELL
        row = np.broadcast_to((surface.y - DOWN[0]) / CELL, column.shape)
        own = cv2.remap(self.pattern, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        return np.asarray(own - self.cooling * exposure + self.fold_warmth * fold, np.float32)


def random_skin(rng: Generator, body: Body, *, years_older: float = 0) -> Skin:
    """Return random skin for a patient who is ``years_older`` than the typical one."""
    ageing = math.exp(AGEING * years_older)
    pattern = (
        rng.uniform(31.7, 33.3)
        + _landmarks(rng, body)
        + _nipples(rng, body)
        + _veins(rng, body) / ageing
        + rng.uniform(0.15, 0.3) * _smooth_noise(rng, grain=8)
        + rng.uniform(0.08, 0.2) * _smooth_noise(rng, grain=rng.uniform(1.8, 3.5))
        + rng.uniform(0.03, 0.09) * _smooth_noise(rng, grain=rng.uniform(0.6, 1.2))
    )
    cooling = rng.uniform(0.8, 1.9) * ageing
    return Skin(body, pattern.astype(np.float32), cooling, fold_warmth=rng.uniform(1.2, 2.1))


def tumour_heat(rng: Generator, breast: Breast) -> Floats:
    """Return a map of a tumour's hot spot, vessels and diffuse warmth. A typical peak is 1."""
    # Most tumours lie in the upper outer quadrant, where a side view sees them too.
    site = _place(breast.point(outwards=rng.uniform(0.15, 0.6), down=rng.uniform(-0.55, 0.2)))
    feeders = [
        (site, site + cmath.rect(breast.radius * rng.uniform(0.6, 1), rng.uniform(0, cmath.tau)))
        for _ in range(rng.integers(3, 6))
    ]
    flush = _spot(_place(breast.point(outwards=0.2, down=-0.1)), 0.7 * breast.radius)
    core = _spot(site, width=rng.uniform(1.7, 2.7), height=rng.uniform(1.3, 2.1))
    vessels = np.tanh(_draw_vessels(rng, feeders, width=0.35)) * flush
    heat = core + 0.8 * vessels * (1 - core) + 0.4 * flush
    heat *= np.clip(OUTWARDS[breast.side] * ACROSS / 3, 0, 1)  # none crosses the breastbone
    return np.asarray(heat / heat.max() * rng.uniform(0.65, 1.35), np.float32)


def _under_breast(breast: Breast, surface: Surface) -> Floats:
    """Return 1 where the breast overhangs the ribs and traps heat, fading to 0 away from there."""
    x, y, z = breast.centre
    distance = np.sqrt((surface.x - x) ** 2 + (surface.y - y) ** 2 + (surface.z - z) ** 2)
    nearness = np.exp(-np.maximum(distance - breast.radius, 0) / FOLD_WIDTH)
    # The fold runs higher towards the breastbone than towards the flank.
    below = surface.y - y - 0.4 * OUTWARDS[breast.side] * (surface.x - x)
    covered: Floats = nearness * np.clip(below / breast.radius, 0, 1)
    return covered


def _landmarks(rng: Generator, body: Body) -> Floats:
    neck = rng.uniform(0.7, 1.4) * _spot(-5j, 9, 4.5)
    breastbone = rng.uniform(0.1, 0.7) * _spot(14j, 2, 8)
    belly = rng.uniform(-0.9, 0.1) * _spot(42j, 14, 6)
    armpit_warmth, collar_warmth = rng.uniform(1, 1.9), rng.uniform(0.3, 0.7)
    warmth = neck + breastbone + belly
    for sign in OUTWARDS.values():
        armpit = _place(Point(sign * 1.04 * body.half_width, 4, 1.5))
        warmth += armpit_warmth * _spot(armpit, 3, 4)
        warmth += collar_warmth * _spot(sign * 8 - 1j, 2.5, 1.3)
    return np.asarray(warmth, np.float32)


def _nipples(rng: Generator, body: Body) -> Floats:
    outwards, down = rng.uniform(0.25, 0.55), rng.uniform(0.15, 0.5)
    coolness, areola = rng.uniform(0.6, 1.4), rng.uniform(1, 1.7)
    warmth = np.zeros(SHAPE, np.float32)
    for breast in body.breasts.values():
        nipple = _place(breast.point(outwards=outwards, down=down + rng.normal(0, 0.04)))
        warmth -= coolness * (_spot(nipple, 0.45) + 0.4 * _spot(nipple, areola))
    return warmth


def _veins(rng: Generator, body: Body) -> Floats:
    """Draw veins from the arc of breastbone, collarbone and armpit, down into each breast."""
    each_side = rng.integers(5, 12)
    courses = (_vein_course(rng, each) for each in body.breasts.values() for _ in range(each_side))
    veins = np.tanh(_draw_vessels(rng, courses, width=rng.uniform(0.28, 0.5)))
    # A vessel's depth varies, so only parts of it show.
    shallowness = 0.6 + 0.4 * np.tanh(_smooth_noise(rng, grain=3))
    return np.asarray(rng.uniform(0.6, 1.5) * veins * shallowness, np.float32)


def _vein_course(rng: Generator, breast: Breast) -> tuple[complex, complex]:
    end = _place(breast.point(outwards=rng.uniform(-0.5, 0.8), down=rng.uniform(-0.5, 0.7)))
    direction = -cmath.pi / 2 + OUTWARDS[breast.side] * rng.uniform(-1, 1.5)
    return end + cmath.rect(rng.uniform(8, 18), direction), end


def _place(point: Point) -> complex:
    return complex(_unrolled(point), point.y)


def _spot(centre: complex, width: float, height: float | None = None) -> Floats:
    """Draw a Gaussian of peak 1 with these standard deviations."""
    across = np.exp(-(((ACROSS - centre.real) / width) ** 2) / 2)
    down = np.exp(-(((DOWN - centre.imag) / (height or width)) ** 2) / 2)
    return np.outer(down, across).astype(np.float32)


def _smooth_noise(rng: Generator, grain: float) -> Floats:
    """Draw smooth noise with a spread of about 1, in patches about ``grain`` wide."""
    coarse = rng.standard_normal([round(size * CELL / grain) for size in SHAPE], np.float32)
    return np.asarray(cv2.resize(coarse, SHAPE[::-1], interpolation=cv2.INTER_CUBIC))


def _draw_vessels(
    rng: Generator, courses: Iterable[tuple[complex, complex]], width: float
) -> Floats:
    """Draw branching vessels of peak about 1, each wandering from a start roughly to an end."""
    lines = np.zeros(SHAPE, np.uint8)
    for start, end in courses:
        for path, calibre in _branches(rng, start, end - start, calibre=1):
            cells = (np.array(path) - complex(ACROSS[0], DOWN[0])) / CELL
            corners = np.column_stack([cells.real, cells.imag]).round().astype(np.int32)
            cv2.polylines(lines, [corners], False, (255 * calibre,), lineType=cv2.LINE_AA)
    # Blurring a line one cell wide lowers its peak in proportion, which the gain undoes.
    sigma = width / CELL
    gain = 2 * sigma / 255
    return np.asarray(cv2.GaussianBlur(lines.astype(np.float32) * gain, (0, 0), sigma))


def _unrolled(skin: Point | Surface) -> Floats:
    return np.asarray(skin.x * np.exp(UNROLLING * (CHEST_Z - skin.z)), np.float32)


def _branches(
    rng: Generator, start: complex, course: complex, calibre: float
) -> Iterator[tuple[list[complex], float]]:
    length, direction = cmath.polar(course)
    path, turn = [start], 0.0
    for steps_left in range(round(length / VESSEL_STEP), 0, -1):
        turn = 0.85 * turn + rng.normal(0, TURN_SPREAD)
        path.append(path[-1] + cmath.rect(VESSEL_STEP, direction + turn))
        if rng.random() < BRANCH_CHANCE * calibre:
            fork = direction + turn + rng.choice((-1, 1)) * rng.uniform(0.5, 1.1)
            branch = cmath.rect(0.6 * steps_left * VESSEL_STEP, fork)
            yield from _branches(rng, path[-1], branch, 0.7 * calibre)
    yield path, calibre
