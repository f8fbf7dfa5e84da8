"""A flat chart of the skin, and brushes to paint warmth on it.

Every view reads the same chart, so a vessel stays where it is when the patient turns. A place on
the chart is a complex number in centimetres: real to her left, imaginary down.
"""

import cmath
from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.random import Generator

from mastotherm.core.types import Floats
from mastotherm.synthetic.solids import Point, Surface

CELL = 0.2  # centimetres
ACROSS = np.arange(-36, 36, CELL, dtype=np.float32)
DOWN = np.arange(-16, 46, CELL, dtype=np.float32)
SHAPE = (len(DOWN), len(ACROSS))

# The chart is a frontal view that widens with distance behind the chest, which unrolls the flanks.
CHEST_Z = 13.0
UNROLLING = 0.035  # per centimetre

VESSEL_STEP = 0.5  # centimetres
MEANDER = 0.3  # radians a step
BRANCH_CHANCE = 0.09  # a step


def place(point: Point) -> complex:
    return complex(_unrolled(point), point.y)


def read(chart: Floats, surface: Surface) -> Floats:
    """The chart's value at each point of a surface."""
    column = (_unrolled(surface) - ACROSS[0]) / CELL
    row = np.broadcast_to((surface.y - DOWN[0]) / CELL, column.shape)
    return np.asarray(
        cv2.remap(chart, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    )


def spot(centre: complex, width: float, height: float | None = None) -> Floats:
    """A Gaussian of peak 1 with these standard deviations."""
    across = np.exp(-(((ACROSS - centre.real) / width) ** 2) / 2)
    down = np.exp(-(((DOWN - centre.imag) / (height or width)) ** 2) / 2)
    return np.outer(down, across).astype(np.float32)


def mottle(rng: Generator, grain: float) -> Floats:
    """Smooth noise with a spread of about 1, in patches about ``grain`` wide."""
    coarse = rng.standard_normal([round(size * CELL / grain) for size in SHAPE], np.float32)
    return np.asarray(cv2.resize(coarse, SHAPE[::-1], interpolation=cv2.INTER_CUBIC))


def vessels(rng: Generator, courses: Iterable[tuple[complex, complex]], width: float) -> Floats:
    """Branching vessels of peak about 1, each wandering from a start roughly to an end."""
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
    length, bearing = cmath.polar(course)
    path, veer = [start], 0.0
    for steps_left in range(round(length / VESSEL_STEP), 0, -1):
        veer = 0.85 * veer + rng.normal(0, MEANDER)
        path.append(path[-1] + cmath.rect(VESSEL_STEP, bearing + veer))
        if rng.random() < BRANCH_CHANCE * calibre:
            fork = bearing + veer + rng.choice((-1, 1)) * rng.uniform(0.5, 1.1)
            twig = cmath.rect(0.6 * steps_left * VESSEL_STEP, fork)
            yield from _branches(rng, path[-1], twig, 0.7 * calibre)
    yield path, calibre
