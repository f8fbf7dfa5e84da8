"""Removing what is no part of the patient before she is measured: stuck pixels and hot objects."""

from dataclasses import replace

import cv2
import numpy as np

from mastotherm.core.types import Mask, Thermogram, Unit
from mastotherm.io.images.common import MAX_DEAD, nearest_fill
from mastotherm.regions.skin import COLDEST_SKIN, HOT, body_level, skin_threshold

_WARM = 4.5  # °C above the middle of the picture; only beyond this can anything be a hot object
_FEVER = 39  # °C; a lesion stays below this
_JUMP = 4  # °C between a stuck pixel and every one of its neighbours
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_HALO = np.ones((5, 5), np.uint8)


def repaired(thermogram: Thermogram) -> Thermogram:
    """Return temperatures without stuck pixels and hot objects. Its notes say what was done."""
    is_celsius = thermogram.unit is Unit.CELSIUS
    return _without_hot_objects(_without_stuck_pixels(thermogram)) if is_celsius else thermogram


def _without_stuck_pixels(thermogram: Thermogram) -> Thermogram:
    values = np.ascontiguousarray(thermogram.values)
    plausible = np.clip(values, cv2.erode(values, _RING) - _JUMP, cv2.dilate(values, _RING) + _JUMP)
    if not 0 < np.count_nonzero(stuck := plausible != values) <= MAX_DEAD * values.size:
        return thermogram
    notes = (*thermogram.notes, "a few pixels were stuck, and took their neighbours' values.")
    return replace(thermogram, values=nearest_fill(values, ~stuck), notes=notes)


def _without_hot_objects(thermogram: Thermogram) -> Thermogram:
    """A hot object gets the room's temperature, or the skin's if skin encloses it."""
    values = thermogram.values
    if values.max() < (level := body_level(values)) + _WARM:
        return thermogram
    # Capped, or a large object would be taken for the patient, and she for the room.
    warm = values > skin_threshold(np.minimum(values, np.float32(level)), thermogram.unit)
    if warm.all() or level < COLDEST_SKIN:
        return thermogram
    _, labels, stats, _ = cv2.connectedComponentsWithStats(warm.view(np.uint8))
    body, room = labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax(), _grown(~warm)
    room[:, [0, -1]] = room[0] = True  # an object may hide all of the room on its side
    apart = np.isin(labels, labels[(values > level + _WARM) & ~body])
    feverish, no_skin = values > max(level + _WARM, _FEVER), values > level + HOT
    in_room = _grown(apart | _touching(feverish, room) | _touching(no_skin, room))
    if not (in_room | no_skin).any():
        return thermogram
    cooled = np.where(in_room, np.median(values[~warm]), nearest_fill(values, ~_grown(no_skin)))
    notes = (*thermogram.notes, "a hot object in the picture was ignored.")
    return replace(thermogram, values=cooled, notes=notes)


def _grown(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _HALO).view(np.bool_)


def _touching(mask: Mask, other: Mask) -> Mask:
    """The connected parts of a mask that reach into another."""
    _, labels = cv2.connectedComponents(mask.view(np.uint8))
    return np.isin(labels, labels[mask & other])
