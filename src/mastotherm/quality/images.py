"""Measures of one picture's quality."""

from itertools import permutations
from typing import cast

import cv2
import numpy as np

from mastotherm.core.ranks import percentiles
from mastotherm.core.types import Floats, Thermogram, Unit
from mastotherm.io.images import irb
from mastotherm.io.images.common import MIN_SIDE
from mastotherm.io.images.flir import is_radiometric
from mastotherm.io.images.units import DEGREES

SKIN_RANGE = (25.0, 43.0)  # °C
#: Sharpness below which an image is set aside, and below which it is only mentioned.
BLURRED, SOFT = 0.02, 0.045

_COLDEST_ROOM = -10.0  # °C
_LIKE_CELSIUS = (10.0, 60.0)
_MIN_GREY_LEVELS = 16
_SHARPNESS_ROWS = 480
_REMOVE = "Remove it from the folder."


def implausibility(thermogram: Thermogram) -> str | None:
    """Say why this cannot be a thermogram of a person, or return None."""
    rows, columns = thermogram.values.shape
    if min(rows, columns) < MIN_SIDE:
        return (
            f"it has {rows} × {columns} values, too few to show a breast. "
            "Export it at the camera's own size, or remove it from the folder."
        )
    sample = thermogram.values[::4, ::4]
    cold, warm = percentiles(sample, 5, 95)
    if warm == cold:
        advice = _advice(thermogram, warm) if is_radiometric(thermogram) else _REMOVE
        return f"it reads {warm:.4g} nearly everywhere, so it shows no one. {advice}"
    if thermogram.unit is Unit.GREY:
        if len(np.unique(sample)) < _MIN_GREY_LEVELS:
            return f"it has only a few grey levels, like a mask or a drawing. {_REMOVE}"
        left, *_, middle, _, _, _, right = map(np.median, np.array_split(sample, 8, axis=1))
        if min(left, right) - middle > (warm - cold) / 3:
            return (
                "its middle is darker than its sides. Warm must be bright, "
                "so invert it, or export it again with white for hot."
            )
    elif not SKIN_RANGE[0] <= warm <= SKIN_RANGE[1] or cold < _COLDEST_ROOM:
        return (
            f"it reads from {cold:.4g} to {warm:.4g}, "
            f"and skin is {SKIN_RANGE[0]:g} to {SKIN_RANGE[1]:g} °C. {_advice(thermogram, warm)}"
        )
    return None


def _advice(thermogram: Thermogram, warm: float) -> str:
    """Name what would bring a picture's warm parts to the temperature of skin."""
    if is_radiometric(thermogram):
        return (
            "If it shows a patient, the camera's settings are wrong. Give the true ones, "
            "as in --emissivity 0.98 --reflected 22 --distance 1 --window-transmission 1."
        )
    if SKIN_RANGE[0] <= warm <= SKIN_RANGE[1]:
        return "If the lowest value marks the background, write NaN in its place."
    if thermogram.format == irb.FORMAT:
        return "If it shows a patient, correct the emissivity in IRBIS, and save it again."
    if _LIKE_CELSIUS[0] < warm < _LIKE_CELSIUS[1]:
        return "If it shows a patient, check the camera's emissivity, and --scale if you gave it."
    for (_, (zero, step)), (unit, (true_zero, true_step)) in permutations(DEGREES.items(), 2):
        celsius = (warm * step + zero - true_zero) / true_step
        if SKIN_RANGE[0] <= celsius <= SKIN_RANGE[1]:
            return f"It may need --unit {unit}, or --unit grey if it is a picture."
    return "If these are counts, give their --scale and --unit. If it is a picture, --unit grey."


def sharpness(thermogram: Thermogram) -> float:
    """Return how much of the picture's range its steepest edges cross in a pixel.

    The 99.5th percentile of the gradient lies on the silhouette. The usual measure, the
    Laplacian's variance, would follow the sensor's noise instead.
    """
    values = thermogram.values
    shrink = min(1, _SHARPNESS_ROWS / min(values.shape))
    small = cv2.resize(values, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    slopes = cv2.magnitude(*(cv2.Sobel(small, -1, dx, 1 - dx)[::4] for dx in (1, 0)))
    cold, warm = percentiles(cast(Floats, small[::4, ::4]), 1, 99)
    return percentiles(cast(Floats, slopes), 99.5)[0] / 8 / max(warm - cold, 1e-6)


def pixel_noise(thermogram: Thermogram) -> tuple[float, float]:
    """Return the size of the noise on the skin, and its grain. A tumour is too smooth to move them.

    The size is the typical second difference between neighbours. The grain is its ratio to that
    over two pixels: about 0.9 for a sensor's own noise, and less once the picture is blurred.
    """
    rows = thermogram.values[:: max(1, len(thermogram.values) // 30)]
    skin = rows[:, 2:-2] >= rows.mean()
    if not skin.any():
        return 0, 0
    middle = 2 * rows[:, 2:-2]
    steps = (rows[:, 1:-3] + rows[:, 3:-1] - middle, rows[:, :-4] + rows[:, 4:] - middle)
    # A mean without the edges, because a median would stick to the file's rounding.
    near, far = (np.sort(abs(each[skin]))[: 1 + skin.sum() * 3 // 4].mean() for each in steps)
    return float(near), float(near / max(far, 1e-6))


def quantisation_step(thermogram: Thermogram) -> float:
    """Return the smallest difference between neighbours on the skin, or 0 if there is no step.

    The gaps between sorted values would not do, as they grow with the skin's range.
    """
    rows = thermogram.values[:: max(1, len(thermogram.values) // 30)]
    steps = abs(np.diff(rows))[rows[:, 1:] >= rows.mean()]
    steps = steps[steps > 0]
    return round(float(steps.min()), 3) if steps.size else 0
