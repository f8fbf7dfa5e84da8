"""Finding a picture again after it was cropped, zoomed or stretched.

The skin's pattern is taken where the detector sees the breasts, and at their scale, so a crop
hardly moves it. Hashes name a few candidates, and each is then aligned and correlated.
"""

from collections.abc import Callable, Iterator
from dataclasses import astuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.detection import Detection
from mastotherm.core.exams import BREAST_SIGNATURE_SHAPE
from mastotherm.core.types import Floats, Thermogram
from mastotherm.quality.hashing import WORDS, Hashes, bits_apart, hashed
from mastotherm.regions.skin import skin_threshold

SAME_BREASTS = 0.75  # correlation once aligned; different women reach about 0.55

_ROWS, _COLUMNS = BREAST_SIGNATURE_SHAPE
_PIXEL, _RAISED = 0.075, 0.3  # radii; the pattern reaches further above the breasts than below
_APART = 2.5  # radii between the breasts of a frontal view, as a rule
_FINE, _COARSE, _AROUND = 0.6, 1.1, 1.2  # the Gaussians' widths, in pixels of the pattern
_CLIP = 1.5
_MIN_SKIN = 0.25  # of the pattern; with less, a match may be chance
_CANDIDATES = 3  # aligned for each picture, so that this work is linear
MAX_DIFFERENT = 192  # bits; a correlation of 0.38
# A warp moves the centre in x and y, and the edges outwards in x and y, in pixels. These undo the
# detector's usual errors where the frame cuts off the breasts: below, or at either side.
_ERRORS = np.array([(0, 1.2, 0, -1.3), (1.2, 0, 2.25, 1.5), (-1.2, 0, 2.25, 1.5)], np.float32)
_STARTS = np.vstack([np.zeros(4, np.float32), _ERRORS, -_ERRORS])  # either one may be the crop
_OUTWARDS = np.array(np.meshgrid(*(np.linspace(-1, 1, n) for n in (_COLUMNS, _ROWS))), np.float32)
_STEPS, _SETTLED = 4, 0.1  # an alignment ends after so many steps, or one of so few pixels
_LINEAR = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def breast_signature(thermogram: Thermogram, detection: Detection) -> bytes:
    """Return a thumbnail of the skin's fine pattern on the breasts, or nothing if there is none."""
    circles = np.array([astuple(each) for each in detection.circles(detection.view).values()])
    x, y, radius = circles.mean(axis=0)
    if len(circles) > 1:  # a crop moves the distance between the breasts less than their size
        radius = max(np.ptp(circles[:, 0]) / _APART, radius / 2)
    values, y, pixel = thermogram.values, y - _RAISED * radius, _PIXEL * radius
    while pixel > 2:
        values, x, y, pixel = np.asarray(cv2.pyrDown(values)), x / 2, y / 2, pixel / 2
    left, top = x - pixel * (_COLUMNS - 1) / 2, y - pixel * (_ROWS - 1) / 2
    window = np.array([[pixel, 0, left], [0, pixel, top]])
    is_skin = (values > skin_threshold(values, thermogram.unit)).view(np.uint8)
    small, skin = (
        cv2.warpAffine(v, window, (_COLUMNS, _ROWS), flags=_LINEAR) for v in (values, is_skin)
    )
    skin = cv2.erode(skin, np.ones((3, 3), np.uint8)).astype(np.float32)
    if skin.mean() < _MIN_SKIN:
        return b""

    def smoothed(layer: Floats, width: float) -> Floats:
        total, weight = (cv2.GaussianBlur(each, (0, 0), width) for each in (layer * skin, skin))
        return np.asarray(total / np.maximum(weight, np.float32(1e-6)))

    small = (small - np.median(small)).astype(np.float32)
    detail = (smoothed(small, _FINE) - smoothed(small, _COARSE)) * skin
    # Equally strong everywhere, or the folds that all women share would outweigh her vessels.
    detail /= np.sqrt(smoothed(detail**2, _AROUND) + np.float32(1e-8))
    return bytes(np.rint(np.clip(detail / _CLIP, -1, 1) * 127).astype(np.int8).tobytes())


def versions_of(patterns: Floats) -> Hashes:
    """Hash each pattern and its mirror image at every start: (patterns, versions, words)."""
    turned = map(_both_ways, patterns)
    versions = [_warped(each, start) for both in turned for start in _STARTS for each in both]
    return hashed(np.array(versions)).reshape(len(patterns), -1, WORDS)


def aligned_to_nearest(
    pattern: Floats,
    versions: Hashes,
    hashes: Hashes,
    templates: Callable[[NDArray[np.intp]], Floats],
    among: NDArray[np.intp] | None = None,
) -> Iterator[tuple[int, Floats]]:
    """Yield the few hashed pictures that are most like a pattern, and it aligned to each.

    ``templates`` returns the patterns of some pictures. Only those ``among`` are compared.
    """
    if not versions.any():  # a blank one is like no other
        return
    among = np.flatnonzero(hashes.any(axis=1)) if among is None else among
    different = bits_apart(hashes[among], versions)
    fewest = different.min(axis=0)
    near = np.flatnonzero(fewest <= MAX_DIFFERENT)
    near = near[np.argsort(fewest[near], kind="stable")[:_CANDIDATES]]
    both = _both_ways(pattern)
    for index, template in zip(near.tolist(), templates(among[near]), strict=True):
        version = different[:, index].argmin()
        yield int(among[index]), _aligned(both[version % 2], template, _STARTS[version // 2])


def _both_ways(pattern: Floats) -> tuple[Floats, Floats]:
    return pattern, pattern[:, ::-1].copy()


def _aligned(pattern: Floats, template: Floats, warp: Floats) -> Floats:
    """The pattern at length 1, warped by Gauss-Newton steps to correlate best with the template."""
    aligned = _warped(pattern, warp)
    for _ in range(_STEPS):
        slopes = [cv2.Sobel(aligned, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0)]
        basis = np.array([aligned, *slopes, *(slopes * _OUTWARDS)]).reshape(1 + len(warp), -1)
        _, fit = cv2.solve(basis @ basis.T, basis @ template.reshape(-1, 1))
        if fit[0, 0] <= 0:  # nothing alike is in reach
            break
        warp = warp + (step := fit[1:, 0] / fit[0, 0])
        aligned = _warped(pattern, warp)
        if abs(step).max() < _SETTLED:
            break
    return np.asarray(cv2.normalize(aligned, aligned))


def _warped(pattern: Floats, warp: Floats) -> Floats:
    x, y, wider, taller = warp.tolist()
    window = np.array(
        [
            [1 + 2 * wider / (_COLUMNS - 1), 0, x - wider],
            [0, 1 + 2 * taller / (_ROWS - 1), y - taller],
        ]
    )
    return np.asarray(cv2.warpAffine(pattern, window, (_COLUMNS, _ROWS), flags=_LINEAR))
