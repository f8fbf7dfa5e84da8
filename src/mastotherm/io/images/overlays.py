"""Finding what a camera draws over its picture: logos, text, cross-hairs and the colour bar."""

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.types import Floats, Mask
from mastotherm.io.images.common import nearest_fill

Bytes = NDArray[np.uint8]

_SMALLEST = 48  # pixels; a smaller picture has no room for an overlay
_STROKE = 60  # strokes of text are thinner than the picture's height over this
_INK = 90  # levels by which a stroke differs from both its sides
_FAINT_INK = 40  # the same for pure white, which can stand only so far above warm skin
_PURE_WHITE, _WHITE, _BLACK = 240, 200, 40
_TINT = 40  # between the highest and lowest channel, above which a pixel is not grey
_BACKDROP = 0.03  # of the picture; a plain area this large is no overlay
_MARGIN = 0.2  # of the picture, in which a colour bar lies
_RIM = 0.05  # of the picture, in which no breast is measured
_BAR_LENGTH, _BAR_WIDTH = 0.35, 0.1  # of the picture: at least, and at most
_BAR_RANGE = 130  # that a bar's levels cross, and one of its channels
_DIFFERENT = 20  # in some channel, between two colours
_BAR_ROWS = 240  # are enough to find a bar and to read its colours


class Bar(NamedTuple):
    """A colour bar."""

    #: The rows and columns of its strip, which goes from edge to edge to take in the labels.
    strip: tuple[slice, slice]
    #: The pixels along its middle, from the bottom or the left, which is taken to be the cold end.
    line: tuple[Any, Any]


def without_grey_overlays(colours: Bytes) -> Floats:
    """Return the levels of a grey picture with one or three channels."""
    grey = np.ascontiguousarray(colours[..., colours.shape[2] // 2])
    levels = grey.astype(np.float32)
    if min(grey.shape) < _SMALLEST:
        return levels
    above = _stands_out(grey, cv2.MORPH_TOPHAT)
    ink = (
        _strokes(grey > _WHITE, above > _INK)
        | _strokes(grey > _PURE_WHITE, above > _FAINT_INK)
        | _strokes(grey < _BLACK, _stands_out(grey, cv2.MORPH_BLACKHAT) > _INK)
        | (_tint(colours) > _TINT)
    )
    return _filled(levels, _joined(ink) | _bars(colours, grey))


def without_overlays(colours: Bytes, levels: Floats, foreign: Mask, unsure: Mask) -> Floats:
    """Return the levels of a false-colour picture. A plain backdrop becomes the coldest.

    ``foreign`` colours are not the palette's, and ``unsure`` ones may be a mix of two that are.
    """
    if min(levels.shape) < _SMALLEST:
        return levels
    neutral = _tint(colours) <= _TINT
    plain = _morph(foreign & neutral, cv2.MORPH_OPEN, _stroke(levels))
    labels, areas = _shapes(plain)
    backdrop = plain & (areas > _BACKDROP * levels.size)[labels]
    # Many palettes have white and black, so only its thinness gives such ink away.
    whiteness = reduce(np.minimum, cv2.split(colours))
    thin = _stands_out(whiteness, cv2.MORPH_TOPHAT) > _INK
    thin |= _stands_out(levels, cv2.MORPH_TOPHAT, strokes=3) > _INK  # a logo is bold
    thin |= _stands_out(levels, cv2.MORPH_BLACKHAT) > _INK
    drawn = _joined((foreign | (neutral & thin)) & ~backdrop) | _bars(colours, levels)
    return _filled(np.where(backdrop, np.float32(0), levels), drawn | (unsure & ~backdrop))


def colour_bars(colours: Bytes) -> Iterator[Bar]:
    """Yield the upright and the lying colour bars near the picture's edges."""
    if min(colours.shape[:2]) >= _SMALLEST:
        for across, along, x in _upright_bars(colours):
            yield Bar((slice(None), across), (along[::-1], x))
        for across, along, y in _upright_bars(colours.swapaxes(0, 1)):
            yield Bar((across, slice(None)), (y, along))


def _bars(colours: Bytes, levels: NDArray[Any]) -> Mask:
    """Return the strips of the bars. A body's outline may look like one, but is no even ramp."""
    strips, (rows, columns) = np.zeros(levels.shape, np.bool_), levels.shape
    for bar in colour_bars(colours):
        ramp, y, x = levels[bar.line], np.mean(bar.line[0]) / rows, np.mean(bar.line[1]) / columns
        slope, start = np.polyfit(at := np.linspace(0, 1, len(ramp)), ramp, 1)
        is_even = np.median(abs(start + slope * at - ramp)) < abs(slope) / 30
        if abs(slope) > _BAR_RANGE and (is_even or min(x, y, 1 - x, 1 - y) < _RIM):
            strips[bar.strip] = True
    return strips


def _upright_bars(colours: Bytes) -> Iterator[tuple[slice, NDArray[np.intp], int]]:
    """Yield the columns, the rows and the middle column of each ramp between straight edges."""
    stride = 1 + (len(colours) - 1) // _BAR_ROWS
    rows, columns, _ = (colours := colours[::stride]).shape
    margin, frame = int(_MARGIN * columns), max(3, columns // 100)
    for start in (0, columns - margin):
        first, last = _longest_ramps(colours[:, start : start + margin])
        is_long = np.r_[False, last - first >= _BAR_LENGTH * rows, False]
        for left, right in np.flatnonzero(np.diff(is_long)).reshape(-1, 2):
            lengths = (last - first)[left:right]
            longest = left + np.flatnonzero(lengths >= 0.9 * lengths.max())
            x = int(longest[len(longest) // 2])
            beside, along, x = colours[first[x] : last[x]], np.arange(first[x], last[x]), start + x
            if _is_palette(beside[:, x]):
                low, high = _edge(beside, x, -1), _edge(beside, x, 1)
                if low is not None and high is not None:
                    yield slice(max(0, low - frame), high + frame + 1), along * stride, x


def _is_palette(ramp: Bytes) -> bool:
    """Tell whether a line of colours goes far, and never comes back to one of them."""
    stops = ramp[np.linspace(0, len(ramp) - 1, 16).astype(np.intp)].astype(np.int16)
    apart = abs(stops[:, None] - stops).max(axis=2)
    return bool(apart.max() > _BAR_RANGE and apart[np.triu_indices(16, 4)].min() > _DIFFERENT)


def _longest_ramps(side: Bytes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each column's longest run without a jump or a standstill starts and ends."""
    channels, rows = side.transpose(2, 0, 1).astype(np.int16, order="C"), len(side)
    at, step = np.arange(rows, dtype=np.int16), rows // 16

    def change(before: int, after: int) -> Any:
        ends = (channels[:, (at + shift).clip(0, rows - 1)] for shift in (-before, after))
        return abs(np.subtract(*ends)).max(axis=0)

    breaks = (change(1, 0) > 5000 / rows) | (change(step, step) < 8)
    lengths = at[:, None] - np.maximum.accumulate(np.where(breaks, at[:, None], -1))
    last = lengths.argmax(axis=0) + 1
    return last - lengths.max(axis=0), last


def _edge(colours: Bytes, x: int, way: int) -> int | None:
    """Return the column where the picture stops being like column x, if that is straight."""
    columns = colours.shape[1]
    xs = (x + way * np.arange(1, int(_BAR_WIDTH * columns / 2) + 2)).clip(0, columns - 1)
    sample = colours[:: 1 + len(colours) // 50]
    differs = abs(sample[:, xs].astype(np.int16) - sample[:, [x]]).max(axis=2) > _DIFFERENT
    shares = np.r_[0, 0, differs.mean(axis=0)]
    sudden = np.flatnonzero(shares[2:] - shares[:-2] > 0.65)
    if sudden.size:
        return int(xs[sudden[0]])
    return int(xs[-1]) if xs[-1] in (0, columns - 1) and shares.max() < 0.1 else None


def _filled(levels: Floats, drawn: Mask) -> Floats:
    """Fill the overlays smoothly from the pixels around them."""
    if drawn.all() or not drawn.any():
        return levels
    around = cv2.blur(nearest_fill(levels, ~drawn), (_stroke(levels),) * 2)
    return np.where(drawn, around.round(), levels)  # fractions would betray that there was one


def _strokes(extreme: Mask, thin: Mask) -> Mask:
    """Return the white or black shapes that are mostly thin. A crease opens into a wide one."""
    if not (ink := extreme & thin).any():
        return ink
    labels, areas = _shapes(extreme)
    inked = np.bincount(labels[ink], minlength=len(areas))
    is_stroke = (inked > areas / 2) & (inked >= _stroke(ink))
    return cast(Mask, is_stroke[labels])


def _shapes(mask: Mask) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the label of each pixel's connected shape, and the area of each label."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return labels, stats[:, cv2.CC_STAT_AREA]


def _tint(colours: Bytes) -> Bytes:
    return cast(Bytes, np.ptp(cv2.split(colours), axis=0))  # NumPy is slow along a short last axis


def _stroke(picture: NDArray[Any]) -> int:
    """Return an odd width in pixels that no stroke reaches."""
    return max(3, min(picture.shape[:2]) // _STROKE) | 1


def _stands_out(levels: NDArray[Any], way: int, strokes: int = 1) -> NDArray[Any]:
    """Return how far thin shapes lie above (top hat) or below (black hat) what is around them."""
    side = strokes * _stroke(levels)
    return cv2.morphologyEx(levels, way, np.ones((side, side), np.uint8))


def _joined(ink: Mask) -> Mask:
    """Join letters into words, and take in the halo that JPEG puts around them."""
    words = _morph(ink, cv2.MORPH_CLOSE, _stroke(ink) + 2)
    return _morph(words, cv2.MORPH_DILATE, max(3, _stroke(ink) // 2 | 1))


def _morph(mask: Mask, how: int, side: int) -> Mask:
    square = np.ones((side, side), np.uint8)
    return cv2.morphologyEx(mask.view(np.uint8), how, square).view(np.bool_)
