"""Laying a sequence's frames over one of them, against sway and breathing."""

from typing import cast

import cv2
import numpy as np

from mastotherm.core.types import Circles, Doubles, Floats, Mask, Thermogram
from mastotherm.regions.skin import skin_threshold

_RADIUS = 48  # about so many pixels has a breast's radius while it is aligned
_MARGIN = 1.9  # radii around the breasts
_COARSE, _FINE = 2.0, 0.5  # pixels; the widths of the detail in each fit
_EDGE = np.ones((7, 7), np.uint8)
_STOP = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 25, 1e-4)  # 1e-2 costs correct sides
_POOREST, _POOREST_IN_SKIN = 0.5, 0.15  # correlations; the finest detail is mostly noise


class Registration:
    """Finds where the reference frame's breasts are in another frame, by OpenCV's ECC.

    The silhouette gives a first, rigid fit. Warming moves that edge a little, so the second fit
    takes only the fine pattern within the skin.
    """

    def __init__(self, reference: Thermogram, circles: Circles) -> None:
        radius = max(circle.radius for circle in circles.values())
        centres = np.array([(circle.x, circle.y) for circle in circles.values()])
        corners = centres.min(axis=0) - _MARGIN * radius, centres.max(axis=0) + _MARGIN * radius
        self._box, self._unit = np.maximum(corners, 0), reference.unit
        self._level = max(0, round(np.log2(radius / _RADIUS)))
        fine, coarse = self._pyramid(reference.values)
        self._fine, self._coarse = _detail(fine, _FINE), _detail(coarse, _COARSE)

    def find(self, frame: Floats) -> Doubles | None:
        """Return the 2 × 3 affine map from the reference's pixels to a frame's, or None."""
        fine, coarse = self._pyramid(frame)
        rough = self._fit(self._coarse, _detail(coarse, _COARSE), self._level + 2, np.eye(2, 3))
        if rough is None:
            return None
        skin = cv2.erode((fine > skin_threshold(fine, self._unit)).view(np.uint8), _EDGE)
        exact = self._fit(self._fine, _detail(fine, _FINE), self._level, rough, skin.view(np.bool_))
        return rough if exact is None else exact  # skin without any pattern gives no second fit

    def _fit(
        self, template: Floats, detail: Floats, level: int, start: Doubles, skin: Mask | None = None
    ) -> Doubles | None:
        (left, top), (right, bottom) = corner, _ = (self._box / 2**level).astype(int)
        warp = np.c_[start[:, :2], start[:, :2] @ corner + start[:, 2] / 2**level]
        motion = cv2.MOTION_EUCLIDEAN if skin is None else cv2.MOTION_AFFINE
        mask = np.ones(detail.shape, np.uint8) if skin is None else skin.view(np.uint8)
        try:
            correlation, found = cv2.findTransformECC(
                template[top:bottom, left:right], detail, warp.astype("f4"), motion, _STOP, mask, 1
            )
        except cv2.error:
            return None
        warp = np.c_[found[:, :2], (found[:, 2] - found[:, :2] @ corner) * 2**level]
        return (
            warp.astype(float)
            if correlation >= (_POOREST if skin is None else _POOREST_IN_SKIN)
            else None
        )

    def _pyramid(self, values: Floats) -> tuple[Floats, Floats]:
        """The picture at the working size, and at a quarter of that."""
        for _ in range(self._level):
            values = cast(Floats, cv2.pyrDown(values))
        return values, cast(Floats, cv2.pyrDown(cv2.pyrDown(values)))


def _detail(values: Floats, sigma: float) -> Floats:
    """The finest detail. The warming itself is smooth, and so does not pass."""
    detail = cv2.Laplacian(cv2.GaussianBlur(values, (0, 0), sigma), -1)
    # The square root keeps a few strong folds from outweighing the vessels.
    return np.asarray(detail / np.sqrt(abs(detail) + abs(detail).mean() / 4 + 1e-9), np.float32)
