"""Endless variations of the examples, and pictures of no torso."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator

from mastotherm import View
from mastotherm.core.types import Floats
from mastotherm.regions.detector import COLUMNS, NO_TORSO, ROWS, prepare
from training.examples import SIZE, Example

Sample = tuple[Floats, int, Floats, float]  # frame, class, marks, whether a breast is amiss

_VIEWS = list(View)
_PHOTOGRAPHS = (
    "astronaut",
    "camera",
    "chelsea",
    "coffee",
    "coins",
    "rocket",
    "moon",
    "grass",
    "page",
)


def vary(example: Example, rng: Generator) -> Sample:
    """Another framing, aspect, contrast and noise; mirrored half of the time."""
    values, marks, incomplete = (
        _unit_range(example.values),
        example.marks.copy(),
        example.incomplete,
    )
    if example.view is View.FRONTAL and not np.isnan(marks[0]).any() and rng.random() < 0.1:
        values, incomplete = _hide(values, marks[0, rng.integers(2)], rng), True
    if not np.isnan(marks[:2]).all() and rng.random() < 0.2:
        values = _lower_arms(values, marks[:2], rng)
    wide = rng.random() < 0.25
    zoom = np.exp(rng.uniform(-0.7, 0.3) if wide else rng.normal(0, 0.12))
    width, height = _other_shape(rng) if wide else SIZE
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 4), zoom)[:, :2]
    turn = turn * np.exp(rng.normal(0, 0.06) * np.array([1, -1]))
    shift = np.array([width, height]) / 2 - turn @ SIZE / 2 + rng.normal(0, 10, 2)
    border = cv2.BORDER_REPLICATE if rng.random() < 0.7 else cv2.BORDER_CONSTANT
    warped = cv2.warpAffine(
        values, np.column_stack([turn, shift]), (width, height), borderMode=border
    )
    frame, scale = prepare(_retouch(warped, rng))
    centred = marks[..., :2] @ turn.T + shift - (np.array([width, height]) - 1) / 2
    marks[..., :2] = centred / scale + (np.array([COLUMNS, ROWS]) - 1) / 2
    marks[..., 2] *= zoom / scale
    view = example.view
    if rng.random() < 0.5:
        frame, marks, view = frame[:, ::-1], marks[:, ::-1], view.mirrored
        marks[..., 0] = COLUMNS - 1 - marks[..., 0]
    return frame, _VIEWS.index(view), marks, float(incomplete)


def no_torso(examples: Sequence[Example], rng: Generator) -> Sample:
    """A photograph, a warm blob, a face, or a torso that is on its side or far too close."""
    kind, torso = rng.integers(11), _unit_range(examples[rng.integers(len(examples))].values)
    if kind < 2:
        values = _photograph(rng)
    elif kind < 6:
        blob = _smooth_noise(rng.integers(2, 9), rng) + rng.uniform(0, 3) * _bump(rng)
        inside = cv2.GaussianBlur(
            (blob > np.quantile(blob, rng.uniform(0.2, 0.9))).astype("f4"), (0, 0), 1
        )
        texture = (
            _photograph(rng) if rng.random() < 0.6 else _smooth_noise(rng.integers(4, 60), rng) / 3
        )
        values = inside * (1 + rng.uniform(0.2, 1) * texture)
    elif kind < 9:
        values = _face(rng)
    elif kind < 10:
        values = np.rot90(torso, rng.choice([1, 3]))
    else:
        values = _crop(torso, rng.uniform(0.15, 0.3), rng)
    frame, _ = prepare(_retouch(_unit_range(values), rng))
    return frame, NO_TORSO, np.full_like(examples[0].marks, np.nan), np.nan


def _unit_range(values: Floats) -> Floats:
    return cv2.normalize(np.ascontiguousarray(values, np.float32), None, 0, 1, cv2.NORM_MINMAX)


def _other_shape(rng: Generator) -> tuple[int, int]:
    aspect = np.exp(rng.uniform(-0.4, 0.6))
    return round(SIZE[1] * aspect), SIZE[1]


def _retouch(values: Floats, rng: Generator) -> Floats:
    """As other rooms, cameras and renderers would show it."""
    floor = rng.uniform(0, 0.5) if rng.random() < 0.4 else 0
    values = (np.maximum(values - floor, 0) / (1 - floor)) ** np.exp(rng.normal(0, 0.3))
    values = values + rng.uniform(0, 0.05) * _smooth_noise(6, rng, values.shape[::-1])
    values = values + rng.uniform(0, 0.02) * _smooth_noise(60, rng, values.shape[::-1])
    if rng.random() < 0.25:  # a marker, or a renderer's lettering
        top, left = rng.integers(values.shape)
        values[top : top + rng.integers(3, 14), left : left + rng.integers(3, 24)] = rng.random()
    return values.astype(np.float32)


def _hide(values: Floats, circle: Floats, rng: Generator) -> Floats:
    """Cover a breast with a dressing, or flatten it."""
    x, y, radius = circle
    down, across = np.indices(values.shape, np.float32)
    if rng.random() < 0.4:
        cover = np.maximum(abs(across - x), abs(down - y)) < radius * rng.uniform(0.5, 1)
        return np.where(cover, values * np.float32(rng.uniform(0.2, 0.7)), values)
    skin = (values > 0.4).astype(np.float32)
    flat = cv2.GaussianBlur(values * skin, (0, 0), 12) / (cv2.GaussianBlur(skin, (0, 0), 12) + 1e-3)
    share = skin * np.clip((1.4 - np.hypot(across - x, down - y) / radius) * 4, 0, 1)
    return (values + share * (flat + 0.02 * _smooth_noise(30, rng) - values)).astype(np.float32)


def _lower_arms(values: Floats, breasts: Floats, rng: Generator) -> Floats:
    """Hang a warm bar beside the body, and perhaps cut off the raised arms, as few examples do."""
    down, across = np.indices(values.shape, np.float32)
    x, y, radius = breasts.reshape(-1, 3).T
    shoulder, size = np.nanmean(y - 2 * radius), np.nanmean(radius)
    for side, edge in ((-1, np.nanmin(x - radius)), (1, np.nanmax(x + radius))):
        width = size * rng.uniform(0.6, 1)
        outwards = side * (across - edge) - rng.uniform(0, 0.2) * (down - shoulder)
        if rng.random() < 0.7:
            values = np.where(side * (across - edge) > 0, np.float32(0.05), values)
        within = np.minimum(np.minimum(outwards + 2, width - outwards), down - shoulder)
        arm = np.clip(within / 3, 0, 1) * (rng.uniform(0.6, 0.9) + 0.04 * _smooth_noise(20, rng))
        values = np.maximum(values, arm)
    return values.astype(np.float32)


def _face(rng: Generator) -> Floats:
    """A portrait as a warm head before a cold room, with cool hair here and there."""
    portrait = cv2.resize(
        _faces()[rng.integers(len(_faces()))], (96, 96), interpolation=cv2.INTER_CUBIC
    )
    hair = np.clip(_smooth_noise(4, rng, (96, 96)) - 0.3, 0, 1) * rng.uniform(0, 0.6)
    portrait = (
        1 - rng.uniform(0.3, 1) * (1 - portrait) - hair * (1 + _smooth_noise(50, rng, (96, 96)))
    )
    oval = np.clip((52 - np.hypot(*(np.indices((96, 96)) - 47.5))) / 3, 0, 1)
    place = cv2.getRotationMatrix2D((48, 48), rng.normal(0, 12), rng.uniform(0.8, 2))
    place[0, :2] *= 0.75
    place[:, 2] = np.array(SIZE) / 2 - place[:, :2] @ (48, 48) + rng.normal(0, 14, 2)
    return cv2.warpAffine(np.clip(portrait, 0, 1) * oval, place, SIZE)


@cache
def _faces() -> Floats:
    return skimage.data.lfw_subset()[:100]  # the rest of it shows no faces


def _smooth_noise(cells: int, rng: Generator, size: tuple[int, ...] = SIZE) -> Floats:
    return cv2.resize(
        rng.standard_normal((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC
    )


def _bump(rng: Generator) -> Floats:
    down, across = np.indices(SIZE[::-1], np.float32)
    x, y = np.array(SIZE) / 2 + rng.normal(0, 20, 2)
    return -np.hypot((across - x) / rng.uniform(20, 60), (down - y) / rng.uniform(20, 60))


def _crop(values: Floats, share: float, rng: Generator) -> Floats:
    rows, columns = (round(share * length) for length in values.shape)
    top, left = rng.integers(np.subtract(values.shape, (rows, columns)) + 1)
    return cv2.resize(
        values[top : top + rows, left : left + columns], SIZE, interpolation=cv2.INTER_AREA
    )


def _photograph(rng: Generator) -> Floats:
    photographs = _photographs()
    values = _unit_range(
        _crop(photographs[rng.integers(len(photographs))], rng.uniform(0.15, 1), rng)
    )
    return 1 - values if rng.random() < 0.3 else values


@cache
def _photographs() -> list[Floats]:
    pictures = (np.atleast_3d(getattr(skimage.data, name)()).mean(axis=2) for name in _PHOTOGRAPHS)
    return [_unit_range(picture) for picture in pictures]
