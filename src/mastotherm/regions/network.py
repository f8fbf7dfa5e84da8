"""The shipped locator's small convolutional network, run with NumPy."""

from typing import cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mastotherm.core.types import Floats, View
from mastotherm.io.archive import Arrays

ROWS, COLUMNS = 72, 96
#: Each 3 × 3 convolution's channels, stride and dilation.
LAYERS = ((16, 2, 1), (32, 2, 1), (32, 1, 1), (64, 2, 1), (64, 1, 1), (64, 1, 2), (64, 1, 1))
CELL = 8  # pixels that one cell of the last layer stands for
USUAL_RADIUS = 14  # pixels
#: The whole picture's outputs: each view, then these two.
NO_TORSO, INCOMPLETE = len(View), len(View) + 1

_ROW, _COLUMN = np.indices((ROWS // CELL, COLUMNS // CELL), np.float32)
CELL_CENTRES = (np.stack([_COLUMN, _ROW], axis=-1).reshape(-1, 2) + 0.5) * CELL - 0.5


def prepare(values: Floats) -> tuple[Floats, float]:
    """The picture centred on the network's frame, and how many of its pixels make one there.

    One channel is its warmth from 0 to 1, and one its fine detail, so no unit or range matters.
    """
    scale = max(values.shape[0] / ROWS, values.shape[1] / COLUMNS)
    top, left = (
        min(round((whole - own / scale) / 2), whole // 2 - 1)
        for own, whole in zip(values.shape, (ROWS, COLUMNS), strict=True)
    )
    size = (COLUMNS - 2 * left, ROWS - 2 * top)
    small = cast(Floats, cv2.resize(values, size, interpolation=cv2.INTER_AREA))
    ordered = np.sort(small, axis=None)
    cold, warm = ordered[ordered.size // 50], ordered[-1 - ordered.size // 100]
    warmth = np.clip((small - cold) / max(warm - cold, np.float32(1e-6)), 0, 1.2)
    detail = warmth - cv2.GaussianBlur(warmth, (0, 0), 2)
    usual = np.median(abs(detail[warmth >= warmth.mean()])) + np.float32(0.002)
    frame = np.zeros((ROWS, COLUMNS, 2), np.float32)
    frame[top : ROWS - top, left : COLUMNS - left] = np.dstack(
        [warmth, np.tanh(detail / (4 * usual))]
    )
    return frame, scale


def forward(weights: Arrays, frames: Floats) -> tuple[Floats, Floats]:
    """For each frame, its logits, and the left and the right breast as (x, y, log radius)."""
    maps = frames
    for number, (_, stride, dilation) in enumerate(LAYERS):
        filtered = _convolve(maps, weights[f"kernel{number}"], stride, dilation)
        filtered += weights[f"bias{number}"]
        np.maximum(filtered, 0, out=filtered)
        maps = maps + filtered if maps.shape == filtered.shape else filtered
    cells = maps.reshape(len(frames), -1, maps.shape[-1])
    pooled = np.concatenate([cells.mean(axis=1), cells.max(axis=1)], axis=1)
    # Every cell proposes a circle for each breast, and says how much it should count.
    votes = (cells @ weights["votes"] + weights["votes_bias"]).reshape(*cells.shape[:2], 2, 4)
    centres = CELL_CENTRES[:, None] + CELL * votes[..., 1:3]
    proposals = np.concatenate([centres, votes[..., 3:] + np.log(USUAL_RADIUS)], axis=-1)
    circles = (softmax(votes[..., :1], axis=1) * proposals).sum(axis=1)
    return pooled @ weights["logits"] + weights["logits_bias"], circles


def softmax(logits: Floats, axis: int) -> Floats:
    shares: Floats = np.exp(logits - logits.max(axis=axis, keepdims=True))
    shares /= shares.sum(axis=axis, keepdims=True)
    return shares


def _convolve(maps: Floats, kernel: Floats, stride: int, dilation: int) -> Floats:
    """As one matrix product; the kernel's rows run over (row, column, channel)."""
    frames, rows, columns, channels = maps.shape
    padded = np.zeros((frames, rows + 2 * dilation, columns + 2 * dilation, channels), np.float32)
    padded[:, dilation:-dilation, dilation:-dilation] = maps
    windows = sliding_window_view(padded, (2 * dilation + 1, 2 * dilation + 1, channels), (1, 2, 3))
    taken = windows[:, ::stride, ::stride, 0, ::dilation, ::dilation]
    return cast(Floats, (taken.reshape(-1, len(kernel)) @ kernel).reshape(*taken.shape[:3], -1))
