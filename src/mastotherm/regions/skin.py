"""Telling the patient from the room."""

import math

import cv2
import numpy as np
import xxhash

from mastotherm.core.fingerprints import fingerprint
from mastotherm.core.types import Floats, Thermogram, Unit

# A room is further below skin than this, and the cooler half of a close-up is not.
_MIN_CONTRAST = {Unit.CELSIUS: 3.5, Unit.GREY: 35}
_SAMPLED_ROWS = 60
HOT = 10  # °C above the middle of the picture; beyond this nothing is skin
COLDEST_SKIN = 26  # °C; with less in its middle, a picture does not show where the body is


def hundredths(values: Floats) -> Floats:
    """Round to 0.01 °C, so that a file's number of decimals says nothing."""
    rounded: Floats = np.rint(values * np.float32(100))
    rounded /= np.float32(100)
    return rounded


def digest(thermogram: Thermogram) -> str:
    """Return a hash that is equal for equal pixels, whatever file they came from."""
    values = np.ascontiguousarray(hundredths(thermogram.values))
    return fingerprint(xxhash.xxh3_128_hexdigest(values.data), values.shape, thermogram.unit)


def skin_threshold(values: Floats, unit: Unit) -> float:
    """Return the value above which a pixel is skin (Otsu's), or −∞ if no room is in view."""
    # Whole rows, so that a mirror image has the same sample.
    sample = hundredths(values[:: max(1, len(values) // _SAMPLED_ROWS)])
    if unit is Unit.CELSIUS:  # a heater must not take the place of the patient
        sample = np.minimum(sample, np.float32(max(body_level(sample), COLDEST_SKIN) + HOT))
    low, high, _, _ = cv2.minMaxLoc(sample)
    if high - low < _MIN_CONTRAST[unit]:
        return -math.inf
    per_degree = 255 / (high - low)
    levels = cv2.convertScaleAbs(sample, alpha=per_degree, beta=-low * per_degree)
    _, warm = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    skin, room = cv2.mean(sample, warm)[0], cv2.mean(sample, np.subtract(1, warm))[0]
    return (skin + room) / 2 if skin - room >= _MIN_CONTRAST[unit] else -math.inf


def body_level(values: Floats) -> float:
    """The warmer skin in the middle of the picture, where the patient is and a heater is not."""
    rows, columns = values.shape
    middle = values[rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4]
    ordered = np.sort(middle[:: 1 + rows // 16], axis=None)
    return float(ordered[len(ordered) * 4 // 5])


def skin_and_room(thermogram: Thermogram) -> tuple[float | None, float | None]:
    """Return the median temperatures of the skin and of the room, where the picture has them."""
    if thermogram.unit is not Unit.CELSIUS:
        return None, None
    sample = hundredths(thermogram.values[::8, ::8])
    is_skin = sample > skin_threshold(sample, thermogram.unit)
    skin, room = (
        round(float(np.median(part)), 2) if part.size else None
        for part in (sample[is_skin], sample[~is_skin])
    )
    return skin, room
