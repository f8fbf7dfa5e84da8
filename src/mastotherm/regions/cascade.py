"""A cascade of ridge regressions that learns a study's own circles in a second or so.

Each stage takes gradient histograms around a guess and moves it (Xiong and De la Torre's supervised
descent). A cascade knows the left breast only, and finds the right one in the mirror image.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, cast

import cv2
import numpy as np
lazy from sklearn.linear_model import Ridge

from mastotherm.core.kernels import kernel
from mastotherm.core.types import Circle, Doubles, Floats, Side, Thermogram
from mastotherm.regions.skin import hundredths, skin_threshold

_ROWS = 120
_CELLS, _CELL_SIZE, _DIRECTIONS = 6, 6, 8
_WINDOW = _CELLS * _CELL_SIZE
_REACHES = (1.5, 2.8)  # in radii: the breast, and the torso around it
_FAINT = 0.03
DESCRIPTOR_LENGTH = len(_REACHES) * _CELLS**2 * (_DIRECTIONS + 1)

STAGES = 4
_RIDGE = 0.01  # for each training sample
_SAMPLES = 3000  # guesses that a stage is fitted on
_MAX_SAMPLES_EACH = 40
_SPREAD = np.array([0.25, 0.25, 0.12])  # of the first guesses: x and y in radii, and log radius
_LONGEST_MOVE = np.array([2.0, 2.0, 0.7])  # keeps a picture of something else from running away
# Guesses start here and are averaged at the end, which steadies them.
_STARTS = np.vstack([np.zeros(3), np.diag(_SPREAD), -np.diag(_SPREAD)]) / 2
CASCADE_SHAPE = (STAGES + 1, DESCRIPTOR_LENGTH + 1, 3)


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """A small picture with the room at 0 and the warmest skin at 1, mirrored for a right breast.

    Its circles are (x, y, log radius) in its own pixels.
    """

    values: Floats
    shape: tuple[int, ...]  # of the thermogram
    side: Side

    @classmethod
    def of(cls, thermogram: Thermogram, side: Side) -> Self:
        """Make the thumbnail in which to find one breast."""
        rows, columns = shape = thermogram.values.shape
        size = (max(2, round(_ROWS * columns / rows)), _ROWS)
        facing = thermogram.values if side is Side.LEFT else cv2.flip(thermogram.values, 1)
        rounded = hundredths(cast(Floats, facing))
        small = cast(Floats, cv2.resize(rounded, size, interpolation=cv2.INTER_AREA))
        ordered = np.sort(small, axis=None)
        warm = ordered[ordered.size * 99 // 100]
        cold = max(ordered[0], np.float32(skin_threshold(small, thermogram.unit)))
        warmth: Floats = np.clip((small - cold) / max(warm - cold, np.float32(0.01)), 0, 1.2)
        return cls(warmth, shape, side)

    def torso(self) -> Doubles:
        """Return a circle with the skin's centre and area, where guesses start at any framing."""
        moments = cv2.moments((self.values > 0).view(np.uint8))
        area = max(moments["m00"], 1)
        return np.array([moments["m10"] / area, moments["m01"] / area, np.log(area / np.pi) / 2])

    def from_image(self, circle: Circle) -> Doubles:
        """Convert a circle in the thermogram to one in the thumbnail."""
        if self.side is Side.RIGHT:
            circle = circle.mirrored(self.shape[1])
        across, down = self._scales
        x, y = (circle.x + 0.5) / across - 0.5, (circle.y + 0.5) / down - 0.5
        return np.array([x, y, np.log(circle.radius / down)])

    def to_image(self, guess: Doubles) -> Circle:
        """Convert a circle in the thumbnail to one in the thermogram."""
        across, down = self._scales
        x, y = (guess[0] + 0.5) * across - 0.5, (guess[1] + 0.5) * down - 0.5
        circle = Circle(round(float(x), 1), round(float(y), 1), float(np.exp(guess[2]) * down))
        if self.side is Side.RIGHT:
            circle = circle.mirrored(self.shape[1])
        return Circle(round(circle.x, 1), circle.y, round(circle.radius, 1))

    @property
    def _scales(self) -> tuple[float, float]:
        return self.shape[1] / self.values.shape[1], self.shape[0] / _ROWS


def describe(thumbnail: Thumbnail, guesses: Doubles) -> Floats:
    """Return a row of `DESCRIPTOR_LENGTH` numbers for each guessed circle."""
    windows = np.empty((len(guesses), len(_REACHES), _WINDOW + 2, _WINDOW + 2), np.float32)
    for (x, y, log_radius), around in zip(guesses, windows, strict=True):
        for reach, window in zip(_REACHES, around, strict=True):
            step = 2 * reach * np.exp(log_radius) / _WINDOW
            half = step * (_WINDOW + 1) / 2
            cv2.warpAffine(
                thumbnail.values,
                np.array([[step, 0, x - half], [0, step, y - half]]),
                window.shape,
                window,
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
    cells = np.zeros((len(guesses) * len(_REACHES), _CELLS, _CELLS, _DIRECTIONS + 1), np.float32)
    _histograms(windows.reshape(-1, _WINDOW + 2, _WINDOW + 2), cells)
    cells /= _CELL_SIZE**2
    # Each cell's gradients are scaled alike, so that a faint fold counts as a strong one does.
    cells[..., :-1] /= 9 * (cells[..., :-1].sum(axis=-1, keepdims=True) + _FAINT)
    return np.sqrt(cells).reshape(len(guesses), DESCRIPTOR_LENGTH)


@kernel
def _histograms(windows: Floats, cells: Floats) -> None:
    """Each gradient is split between the two compass directions beside it, with no arctangent."""
    for n in range(len(windows)):
        window = windows[n]
        for row in range(_WINDOW):
            for column in range(_WINDOW):
                cell = cells[n, row // _CELL_SIZE, column // _CELL_SIZE]
                dx = window[row + 1, column + 2] - window[row + 1, column]
                dy = window[row + 2, column + 1] - window[row, column + 1]
                axis = (dx > 0) if abs(dx) > abs(dy) else 2 + (dy > 0)
                cell[axis] += abs(abs(dx) - abs(dy))
                cell[4 + 2 * (dx > 0) + (dy > 0)] += min(abs(dx), abs(dy)) * np.sqrt(2)
                cell[_DIRECTIONS] += window[row + 1, column + 1] / 16


def descend(cascade: Doubles, thumbnail: Thumbnail) -> Circle:
    """Return the breast's circle that a cascade finds in a thumbnail."""
    first, *stages = cascade
    guesses = _moved(_moved(thumbnail.torso(), first[-1]), _STARTS)
    for stage in stages:
        guesses = _moved(guesses, describe(thumbnail, guesses) @ stage[:-1] + stage[-1])
    return thumbnail.to_image(guesses.mean(axis=0))


def fit_cascade(examples: Sequence[tuple[Thumbnail, Circle]]) -> Doubles:
    """Fit a stack of linear maps from a descriptor to a move.

    The first has only its constant term: the usual way from the torso to the breast.
    """
    rng = np.random.default_rng(0)
    thumbnails = [thumbnail for thumbnail, _ in examples]
    truths = np.array([[thumbnail.from_image(circle)] for thumbnail, circle in examples])
    torsos = np.array([[thumbnail.torso()] for thumbnail in thumbnails])
    cascade = np.zeros(CASCADE_SHAPE)
    cascade[0, -1] = _move_between(torsos, truths).mean(axis=(0, 1))
    guesses = _moved(torsos, cascade[0, -1])
    each = min(_MAX_SAMPLES_EACH, math.ceil(_SAMPLES / len(examples)))
    jitters = rng.normal(size=(STAGES, len(examples), each, 3)) * _SPREAD
    for number, (stage, jitter) in enumerate(zip(cascade[1:], jitters, strict=True)):
        # Fresh jitter at each stage, because errors are larger on unseen patients.
        guesses = _moved(guesses, jitter / (1 + number))
        descriptors = np.array(list(map(describe, thumbnails, guesses, strict=True)))
        stage[:] = _ridge(descriptors, _move_between(guesses, truths))
        guesses = _moved(guesses, descriptors @ stage[:-1] + stage[-1])
    return cascade


def _ridge(descriptors: Floats, moves: Doubles) -> Doubles:
    samples = descriptors.reshape(-1, DESCRIPTOR_LENGTH).astype(np.float64)
    ridge = Ridge(alpha=_RIDGE * len(samples)).fit(samples, moves.reshape(-1, 3))
    return np.vstack([ridge.coef_.T, ridge.intercept_])


def _units(circles: Doubles) -> Doubles:
    """Return the units of a move: radii along x and y, so that it means the same at any size."""
    return np.exp(circles[..., 2:] * (1, 1, 0))


def _moved(circles: Doubles, moves: Doubles) -> Doubles:
    return circles + np.clip(moves, -_LONGEST_MOVE, _LONGEST_MOVE) * _units(circles)


def _move_between(starts: Doubles, ends: Doubles) -> Doubles:
    return (ends - starts) / _units(starts)
