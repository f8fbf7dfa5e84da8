"""Lays one breast over the other, making up for circles that are a little off."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from mastotherm.core.types import Doubles, Floats, Mask, Side
from mastotherm.features.sketch import DOWN, OUTWARDS, Sketch, resized, sketches
from mastotherm.regions.patches import Patches

_COARSE = 25  # pixels across, while fitting
_STEPS = 4
_FURTHEST = 0.1  # radii that each breast may move, and the share by which it may grow
_MISMATCH = 0.4  # °C; far beyond this a difference is the patient's own, and hardly pulls
_STIFFNESS = 0.05  # (°C per radius)²; keeps featureless breasts where they are

_DOWN, _OUTWARDS = resized(DOWN, _COARSE), resized(OUTWARDS, _COARSE)


@dataclass(frozen=True, eq=False)
class Overlay:
    """One breast and the other, each moved half-way to meet."""

    move: Doubles  # of this breast: outwards, down, growth
    own: Floats  # °C above its own median
    other: Floats  # °C above the same
    mask: Mask  # the skin that both have
    core: Mask


def overlays(breasts: Mapping[Side, Sketch]) -> dict[Side, Overlay]:
    left, right = breasts[Side.LEFT], breasts[Side.RIGHT]
    move, gap = _fit(left, right), np.float32(left.median - right.median)
    on_left, on_right = moved(left.broad, move), moved(right.broad, -move)
    mask = _shared(left.mask, right.mask, move)
    core = _shared(left.core, right.core, move)
    return {
        Side.LEFT: Overlay(move, on_left, on_right - gap, mask, core),
        Side.RIGHT: Overlay(-move, on_right, on_left + gap, mask, core),
    }


def difference_map(patches: Patches) -> tuple[Floats, Mask]:
    """Left − right in °C, aligned and smoothed, and the skin that both breasts have.

    Both are a patch's size, with the breastbone to the left.
    """
    if len(patches) < len(Side):
        raise ValueError(f"a difference needs both breasts, not {[*map(str, patches)]}")
    left, right = overlays(sketches(patches)).values()
    size = len(patches[Side.LEFT].values)
    # Equal but for rounding. Their mean changes exactly its sign when the breasts swap.
    difference = np.asarray((left.own - left.other) - (right.own - right.other)) / 2
    return resized(difference, size), resized(left.mask.astype(np.float32), size) > 0.5


def moved(values: Floats, move: Doubles) -> Floats:
    outwards, down, growth = move
    radius = len(values) / 2
    corner = -growth * (radius - 0.5)
    source = [[1 + growth, 0, corner + outwards * radius], [0, 1 + growth, corner + down * radius]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(
        values, np.array(source), values.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return cast(Floats, warped)


def _shared(left: Mask, right: Mask, move: Doubles) -> Mask:
    return (moved(left.astype(np.float32), move) > 0.5) & (
        moved(right.astype(np.float32), -move) > 0.5
    )


def _fit(left: Sketch, right: Sketch) -> Doubles:
    """Robust Gauss–Newton steps. Swapping the breasts changes only signs, so no digit differs."""
    lefts, rights = resized(left.broad, _COARSE), resized(right.broad, _COARSE)
    skin = resized((left.mask & right.mask).astype(np.float32), _COARSE).ravel()
    fit = np.zeros(4)  # the move, and a difference in temperature
    damping = _STIFFNESS * (skin.sum() + 1) * np.diag([1, 1, 1, 1e-3])
    for _ in range(_STEPS):
        on_left, on_right = moved(lefts, fit[:3]), moved(rights, -fit[:3])
        across, down = (
            cv2.Sobel(on_left + on_right, -1, dx, 1 - dx, scale=_COARSE / 16) for dx in (1, 0)
        )
        growth = across * _OUTWARDS + down * _DOWN
        slopes = np.array([across, down, growth, np.ones_like(down)]).reshape(len(fit), -1)
        mismatch = (on_left - on_right).ravel() + fit[3]
        weighted = slopes * (skin / (1 + (mismatch / _MISMATCH) ** 2))
        fit -= np.linalg.solve(weighted @ slopes.T + damping, weighted @ mismatch + damping @ fit)
        fit[:3] = fit[:3].clip(-_FURTHEST, _FURTHEST)
    return fit[:3]
