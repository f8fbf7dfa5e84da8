"""Mask images. Each breast becomes the circle of the same centroid and area."""

import math
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import NotAnImageError, decoding
from mastotherm.core.types import Circle, Mask, Side
from mastotherm.io.annotations.annotation import Annotation
from mastotherm.io.images.common import check_shape, read_within_limit
from mastotherm.io.images.pictures import open_picture

SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"BM", b"II*\0", b"MM\0*")

_SIDES = {1: Side.RIGHT, 2: Side.LEFT}
_MAX_VALUES = 3  # the background, and one for each breast
_MIN_CRISP = 0.9  # of a blurred or compressed mask's pixels are near black or white
_SPECK = 0.1  # of the largest part's area
_AFFIX = re.compile(r"^mask[ _.-]|[ _.-](mask|seg|segmentation|label|roi)$", re.IGNORECASE)


def read(path: Path) -> list[Annotation]:
    """Read an annotation for each breast in a mask image."""
    values = _values(path)
    present = set(np.unique(values).tolist())
    if present == {0, *_SIDES}:
        circles = [(str(side), _circle(values == value)) for value, side in _SIDES.items()]
    else:
        border = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
        background = np.sort(border)[len(border) // 2]
        parts = (part for value in present - {background} for part in _parts(values == value))
        circles = [("", _circle(part)) for part in parts]
    image = str(path.resolve().parent / (_AFFIX.sub("", path.stem) + path.suffix))
    return [
        Annotation(where=path.name, image=image, circle=circle, label=label, shape=values.shape)
        for label, circle in circles
    ]


def _values(path: Path) -> NDArray[Any]:
    """Read a mask as a number for each pixel, with only a few different numbers."""
    data = read_within_limit(path)
    with decoding("picture"):
        picture = open_picture(data)
        check_shape(picture.height, picture.width)
        values = np.asarray(picture)
        if values.ndim == 3:
            values = np.asarray(picture.convert("RGBA")).view(np.uint32)[..., 0]
        if len(np.unique(values)) <= _MAX_VALUES:
            return values
        grey = np.asarray(picture.convert("L"))
    is_white = grey > 127
    if not is_white.any() or ((grey < 16) | (grey > 239)).mean() < _MIN_CRISP:
        raise NotAnImageError(
            "it is no mask.\nA mask is black and white, or has 1 for the patient's right breast "
            "and 2 for her left."
        )
    return is_white


def _parts(mask: Mask) -> list[Mask]:
    """Return the connected components of a mask, without specks."""
    _, numbered, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    # More than a few parts are refused later, and need not all be measured for that.
    large = np.flatnonzero(areas >= _SPECK * areas.max())[:_MAX_VALUES]
    return [numbered == index + 1 for index in large]


def _circle(mask: Mask) -> Circle:
    ys, xs = mask.nonzero()
    return Circle(float(xs.mean()), float(ys.mean()), math.sqrt(len(xs) / math.pi))
