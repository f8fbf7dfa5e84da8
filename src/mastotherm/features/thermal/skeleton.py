"""Thin bands to lines one pixel wide, and measure those.

Each question about a pixel depends on its eight neighbours alone, so it is a table of 256 answers.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Mask

_BIT_OF_NEIGHBOUR = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)
_RING = (np.arange(256) >> np.arange(8)[:, None]) & 1 == 1  # clockwise from the north
_N, _NE, _E, _SE, _S, _SW, _W, _NW = _RING
_COUNT = _RING.sum(axis=0)
_ARMS = (~_RING & np.roll(_RING, -1, axis=0)).sum(axis=0)

_IS_END = (_COUNT <= 3) & (_ARMS == 1)
_ON_EDGE = (_COUNT >= 3) & (_COUNT <= 6) & (_ARMS == 1)
_REMOVABLE = (_ON_EDGE & ~(_E & _S & (_N | _W)), _ON_EDGE & ~(_N & _W & (_E | _S)))


def thin(bands: Mask) -> Mask:
    """Thin by Zhang and Suen's method (1984), with Lü and Wang's rule that keeps diagonals."""
    lines = bands.copy()
    while True:
        before = np.count_nonzero(lines)
        for removable in _REMOVABLE:
            lines &= ~removable.take(_neighbours(lines))
        if np.count_nonzero(lines) == before:
            return lines


def trim(lines: Mask, pixels: int) -> Mask:
    """Shorten every loose end, which removes spurs."""
    for _ in range(pixels):
        lines = lines & ~_IS_END.take(_neighbours(lines))
    return lines


def length(lines: Mask) -> float:
    """Return the length in pixels: half that of the contours, simplified to remove pixel steps."""
    outlines, _ = cv2.findContours(lines.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return math.fsum(cv2.arcLength(cv2.approxPolyDP(o, 1, True), True) for o in outlines) / 2


def forks(lines: Mask, *, shortest: int) -> int:
    """Count the places where three lines meet, each longer than ``shortest`` pixels."""
    lines = trim(lines, shortest)
    return int(np.count_nonzero(_ARMS.take(_neighbours(lines)[lines]) >= 3))


def _neighbours(lines: Mask) -> NDArray[np.uint8]:
    codes = cv2.filter2D(
        lines.view(np.uint8), -1, _BIT_OF_NEIGHBOUR, borderType=cv2.BORDER_CONSTANT
    )
    return np.asarray(codes, np.uint8)
