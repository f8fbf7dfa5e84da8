"""Laying a sequence's frames over one of them, against sway and breathing."""

import math
from typing import cast

import cv2
import numpy as np

from mastotherm.core.types import Circles, Doubles, Floats

_RADIUS = 24  # pixels that a breast's radius has, at least, while it is aligned
_MARGIN = 1.9  # radii; so that the silhouette helps
_STOP = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 25, 1e-4)
_POOREST = 0.6  # correlation


class Registration:
    """Finds where the reference frame's breasts are in another frame.

    It compares only fine detail, at an even contrast, since the warming changes all the rest.
    """

    def __init__(self, reference: Floats, circles: Circles) -> None:
        radius = max(circle.radius for circle in circles.values())
        self._halvings = max(0, math.floor(math.log2(radius / _RADIUS + 1e-9) + 0.5))
        centres = np.array([(circle.x, circle.y) for circle in circles.values()])
        self._corner = np.maximum(centres.min(axis=0) - _MARGIN * radius, 0)
        self._far = centres.max(axis=0) + _MARGIN * radius
        self._templates = [
            (detail[box[1] : box[3], box[0] : box[2]].copy(), box[:2])
            for level, detail in self._details(reference)
            for box in [(np.r_[self._corner, self._far] / 2**level).astype(int)]
        ]

    def find(self, frame: Floats) -> Doubles | None:
        """Return the 2 × 3 affine map from the reference's pixels to a frame's, or None."""
        warp, correlation = np.eye(2, 3), 0.0
        steps = zip(
            self._details(frame),
            self._templates,
            (cv2.MOTION_EUCLIDEAN, cv2.MOTION_AFFINE),
            strict=True,
        )
        for (level, detail), (template, corner), motion in steps:
            own = np.c_[warp[:, :2], warp[:, :2] @ corner + warp[:, 2] / 2**level].astype(
                np.float32
            )
            try:
                correlation, found = cv2.findTransformECC(
                    template, detail, own, motion, _STOP, None, 1
                )  # type: ignore[call-overload]
            except cv2.error:
                return None
            warp = np.c_[found[:, :2], (found[:, 2] - found[:, :2] @ corner) * 2**level].astype(
                float
            )
        return warp if correlation >= _POOREST else None

    def _details(self, values: Floats) -> list[tuple[int, Floats]]:
        """The detail at half the working size, which reaches further, and at that size."""
        for _ in range(self._halvings):
            values = cast(Floats, cv2.pyrDown(values))
        coarse = cast(Floats, cv2.pyrDown(values))
        return [(self._halvings + 1, _detail(coarse, 1.5)), (self._halvings, _detail(values, 0.8))]


def _detail(values: Floats, sigma: float) -> Floats:
    detail = cv2.GaussianBlur(values, (0, 0), sigma) - cv2.GaussianBlur(values, (0, 0), 2.5 * sigma)
    # The square root keeps the silhouette's strong edge from outweighing the vessels.
    return np.asarray(detail / np.sqrt(abs(detail) + abs(detail).mean() / 4 + 1e-9), np.float32)
