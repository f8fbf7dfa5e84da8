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
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Floats, Mask, Thermogram
from mastotherm.quality.hashing import WORDS, Hashes, differences, hashed
from mastotherm.regions.skin import skin_threshold

SAME_BREASTS = 0.75  # correlation once aligned; different women reach about 0.55

_ROWS, _COLUMNS = BREAST_SIGNATURE_SHAPE
_PIXEL, _RAISED = 0.075, 0.3  # radii; the pattern reaches further above the breasts than below
_APART = 2.5  # radii between the breasts of a frontal view, as a rule
_FINE, _COARSE, _AROUND = 0.6, 1.1, 1.2  # the Gaussians' widths, in pixels of the pattern
_CLIP = 1.5
_MIN_SKIN = 0.25  # of the pattern; with less, a match may be chance
_CANDIDATES = 3  # aligned for each picture, so that this work is linear
_MAX_DIFFERENT = 192  # bits; a correlation of 0.38
# A warp moves the centre in x and y, and the edges outwards in x and y, in pixels. These undo the
# detector's usual errors where the frame cuts off the breasts: below, or at either side.
_ERRORS = np.array([(0, 1.2, 0, -1.3), (1.2, 0, 2.25, 1.5), (-1.2, 0, 2.25, 1.5)], np.float32)
_STARTS = np.vstack([np.zeros(4, np.float32), _ERRORS, -_ERRORS])  # either one may be the crop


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
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    is_skin = (values > skin_threshold(values, thermogram.unit)).view(np.uint8)
    small, skin = (
        cv2.warpAffine(v, window, (_COLUMNS, _ROWS), flags=flags) for v in (values, is_skin)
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
    words: Hashes,
    allowed: Mask,
    templates: Callable[[NDArray[np.intp]], Floats],
) -> Iterator[tuple[int, Floats]]:
    """Yield the few ``allowed`` pictures that are most like a pattern, and it aligned to each.

    ``words`` has the pictures' hashes as columns, and ``templates`` returns some of their patterns.
    """
    if not versions.any():  # a blank one is like no other
        return
    different = differences(words, versions, len(allowed))
    near = np.flatnonzero((different <= _MAX_DIFFERENT) & allowed)
    near = near[np.argsort(different[near], kind="stable")[:_CANDIDATES]]
    closest = np.bitwise_count(words.T[near, None] ^ versions).sum(axis=-1).argmin(axis=1)
    both = _both_ways(pattern)
    for index, template, version in zip(near.tolist(), templates(near), closest, strict=True):
        own = _aligned(both[version % 2], template, _STARTS[version // 2])
        yield index, own / np.linalg.norm(own)


def _both_ways(pattern: Floats) -> tuple[Floats, Floats]:
    return pattern, pattern[:, ::-1].copy()


@kernel
def _aligned(pattern: Floats, template: Floats, start: Floats) -> Floats:
    """The pattern, warped to correlate best with the template, by ever smaller steps."""
    warp, best = start.copy(), _correlation(_warped(pattern, start), template)
    for step in (2.0, 2.0, 1.0, 1.0, 0.5, 0.5, 0.25):
        for axis in range(len(warp)):
            for change in (step, -step):
                warp[axis] += change
                correlation = _correlation(_warped(pattern, warp), template)
                if correlation > best:
                    best = correlation
                    break
                warp[axis] -= change
    return _warped(pattern, warp)


@kernel
def _correlation(pattern: Floats, template: Floats) -> float:
    product, power = np.float32(0), np.float32(1e-9)
    for row in range(_ROWS):
        for column in range(_COLUMNS):
            product += pattern[row, column] * template[row, column]
            power += pattern[row, column] ** 2
    return float(product / np.sqrt(power))


@kernel
def _warped(pattern: Floats, warp: Floats) -> Floats:
    """Resample along one axis at a time, so that the inner loops run over whole rows."""
    across = _resampled(pattern.T.copy(), warp[0], warp[2])
    return _resampled(across.T.copy(), warp[1], warp[3])


@kernel
def _resampled(rows: Floats, shift: float, stretch: float) -> Floats:
    moved, last = np.zeros(rows.shape, np.float32), len(rows) - 1
    for row in range(len(rows)):
        source = row + shift + stretch * (2 * row / last - 1)
        if 0 <= source <= last:
            above = min(int(source), last - 1)
            share = np.float32(source - above)
            for column in range(rows.shape[1]):
                upper = rows[above, column]
                moved[row, column] = upper + share * (rows[above + 1, column] - upper)
    return moved
