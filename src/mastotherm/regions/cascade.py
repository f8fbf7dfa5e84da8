"""A cascade of ridge regressions that learns a study's own circles in a second or so.

Each stage looks around the current guess and moves it (Xiong and De la Torre's supervised descent).
A cascade knows the left breast only, and finds the right one in the mirror image.
"""

import math
from collections.abc import Sequence

import numpy as np

from mastotherm.core.types import Circle, Doubles, Floats
from mastotherm.regions.descriptor import DESCRIPTOR_LENGTH, Thumbnail, describe

STAGES = 4
_RIDGE = 0.01  # for each training sample
_SAMPLES = 3000  # guesses that a stage learns from
_MOST_SAMPLES_EACH = 40
_SPREAD = np.array([0.25, 0.25, 0.12])  # of the first guesses: x and y in radii, and log radius
_LONGEST_MOVE = np.array([2.0, 2.0, 0.7])  # keeps a picture of something else from running away
# Guesses start here and are averaged at the end, which steadies them.
_STARTS = np.vstack([np.zeros(3), np.diag(_SPREAD), -np.diag(_SPREAD)]) / 2
_CASCADE_SHAPE = (STAGES + 1, DESCRIPTOR_LENGTH + 1, 3)


def check_cascade(cascade: Doubles) -> None:
    if cascade.shape != _CASCADE_SHAPE or not np.isfinite(cascade).all():
        raise ValueError(f"a cascade must be finite and of shape {_CASCADE_SHAPE}")


def descend(cascade: Doubles, thumbnail: Thumbnail) -> Circle:
    first, *stages = cascade
    guesses = _moved(_moved(thumbnail.torso(), first[-1]), _STARTS)
    for stage in stages:
        guesses = _moved(guesses, describe(thumbnail, guesses) @ stage[:-1] + stage[-1])
    return thumbnail.to_image(guesses.mean(axis=0))


def learn_cascade(examples: Sequence[tuple[Thumbnail, Circle]]) -> Doubles:
    """A stack of linear maps from a descriptor to a move.

    The first has only its constant term: the usual way from the torso to the breast.
    """
    rng = np.random.default_rng(0)
    thumbnails = [thumbnail for thumbnail, _ in examples]
    truths = np.array([[thumbnail.from_image(circle)] for thumbnail, circle in examples])
    torsos = np.array([[thumbnail.torso()] for thumbnail in thumbnails])
    cascade = np.zeros(_CASCADE_SHAPE)
    cascade[0, -1] = _move_between(torsos, truths).mean(axis=(0, 1))
    guesses = _moved(torsos, cascade[0, -1])
    each = min(_MOST_SAMPLES_EACH, math.ceil(_SAMPLES / len(examples)))
    jitters = rng.normal(size=(STAGES, len(examples), each, 3)) * _SPREAD
    for number, (stage, jitter) in enumerate(zip(cascade[1:], jitters, strict=True)):
        # Fresh jitter at each stage, for unseen patients are missed by more than those learnt.
        guesses = _moved(guesses, jitter / (1 + number))
        seen = np.array([describe(*pair) for pair in zip(thumbnails, guesses, strict=True)])
        stage[:] = _ridge(seen.reshape(-1, DESCRIPTOR_LENGTH), _move_between(guesses, truths))
        guesses = _moved(guesses, seen @ stage[:-1] + stage[-1])
    return cascade


def _ridge(descriptors: Floats, moves: Doubles) -> Doubles:
    from sklearn.linear_model import Ridge  # slow to import, and scoring does not need it

    ridge = Ridge(alpha=_RIDGE * len(descriptors))
    ridge.fit(descriptors.astype(np.float64), moves.reshape(-1, 3))
    return np.vstack([ridge.coef_.T, ridge.intercept_])


def _units(circles: Doubles) -> Doubles:
    """Moves are in radii along x and y, so they mean the same at any size."""
    return np.exp(circles[..., 2:] * (1, 1, 0))


def _moved(circles: Doubles, moves: Doubles) -> Doubles:
    return circles + np.clip(moves, -_LONGEST_MOVE, _LONGEST_MOVE) * _units(circles)


def _move_between(starts: Doubles, ends: Doubles) -> Doubles:
    return (ends - starts) / _units(starts)
