"""Finding the same picture again, also when it was re-saved, resized, shifted or mirrored."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from mastotherm.regions.skin import skin_threshold
from mastotherm.thermogram import Floats, Thermogram

SAME_PICTURE = 0.65  # correlation of two signatures

_ROWS, _COLUMNS = 48, 64
_BLOCK = 512  # signatures compared at a time, which bounds memory


def signature(thermogram: Thermogram) -> bytes:
    """A thumbnail of the skin's fine pattern. Silhouettes are left out: many people's are alike."""
    small = cast(
        Floats, cv2.resize(thermogram.values, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    )
    skin = (small > skin_threshold(small, thermogram.unit)).view(np.uint8)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 1)) * cv2.erode(
        skin, np.ones((5, 5), np.uint8)
    )
    # Clipped, so that a few strong folds do not outweigh all the rest.
    strong = max(np.percentile(abs(detail[detail != 0]), 65) if detail.any() else 0, 1e-6)
    return bytes(np.rint(np.clip(detail / strong, -1, 1) * 127).astype(np.int8).tobytes())


def patterns_of(signatures: Sequence[bytes]) -> Floats:
    """A row for each, such that the product of two is their correlation."""
    unit = np.frombuffer(b"".join(signatures), np.int8).reshape(-1, _ROWS * _COLUMNS).astype("f4")
    unit -= unit.mean(axis=1, keepdims=True)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1)
    return unit


def mirrored(patterns: Floats) -> Floats:
    return patterns.reshape(-1, _ROWS, _COLUMNS)[..., ::-1].reshape(patterns.shape)


def similar_pairs(signatures: Sequence[bytes], owners: Sequence[str]) -> list[tuple[int, int]]:
    """(earlier, later): each picture's best match among each earlier owner's, if the same."""
    unit = patterns_of(signatures)
    matches: list[tuple[float, int, int]] = []
    for start in range(0, len(unit), _BLOCK):
        block = unit[start : start + _BLOCK]
        for version in (block, mirrored(block)):
            correlations = version @ unit[: start + _BLOCK].T
            for row, earlier in np.argwhere(correlations > SAME_PICTURE).tolist():
                if earlier < start + row and owners[earlier] != owners[start + row]:
                    matches.append((correlations[row, earlier], earlier, start + row))
    best = {(owners[earlier], later): (earlier, later) for _, earlier, later in sorted(matches)}
    return sorted(best.values())
