"""From a picture's colours to grey levels that rise with temperature."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from mastotherm.core.errors import ReadError
from mastotherm.core.types import Floats, Mask, Thermogram, Unit
from mastotherm.io.images import overlays
from mastotherm.io.images.colour_tables import NAMES, RAINBOWS, Palette, known_palettes, palette
from mastotherm.io.images.overlays import Bytes

_COLOURED = 12  # between a pixel's highest and lowest channel; JPEG's noise stays below
_MAX_COLOURED = 0.03  # of a grey picture's pixels: room for a logo or a marker
_SAMPLE = 1000
# Distances are in Y, Cr and Cb. Colour counts half, because JPEG keeps it less well.
_TO_YCC = np.array([[0.299, 0.25, -0.084], [0.587, -0.209, -0.166], [0.114, -0.041, 0.25]], "f4")
_FAR = 18  # a colour further than this from the palette was drawn over the picture
_MIX = np.float32(0.25)  # of a step in hue, by which the mix of its sides may miss the palette
_SPECK = 20  # levels from the median of a pixel's neighbours
_AROUND = np.ones((3, 3), np.uint8)
_BLACK = 40  # a pixel whose channels are all below this has no hue


class _Fit(NamedTuple):
    """How well a picture's colours follow a palette."""

    palette: Palette
    #: Three quarters of the colours are nearer than this.
    distance: float
    #: How many sixteenths of the palette they use.
    used: int

    @property
    def is_good(self) -> bool:
        # A photograph's few hues may lie near a palette, but not a long run of them.
        return self.used >= 4 and self.distance <= min(1.25 * self.used, 11)


def read_render(pixels: Bytes, format: str, carried: Sequence[Palette] = ()) -> Thermogram:
    """Return a grey, RGB or RGBA picture as levels 0 to 255, without its overlays.

    ``carried`` are the palettes in the file's metadata. False colours are no luminance.
    """
    colours = np.ascontiguousarray(np.atleast_3d(pixels)[..., :3])
    sample = colours.reshape(-1, colours.shape[2])[:: max(1, colours[..., 0].size // _SAMPLE) | 1]
    coloured = sample[np.ptp(sample, axis=1) > _COLOURED]
    if len(coloured) <= _MAX_COLOURED * len(sample):
        return Thermogram(overlays.without_grey_overlays(colours), Unit.GREY, format=format)
    notes = []
    # The bar comes last: it is narrow, so its colours are rough, and its warm end is a guess.
    if found := _best(coloured, [*carried, *known_palettes()]) or _best(coloured, _bars(colours)):
        name, table = found.palette
        levels, distances = _look_up(colours, table)
    elif (found := _best(_hues(coloured), _rainbow_hues())) and found.distance < 4:
        name, table = found.palette
        levels, distances = _look_up(_hues(colours), table)
        is_black = colours.max(axis=2) < _BLACK
        levels[is_black] = distances[is_black] = 0
        notes = ["its brightness was edited, so only its hues were read."]
    else:
        raise ReadError(
            "it has no temperatures and no usable colour bar, and its colours follow no known "
            f"palette ({', '.join(NAMES)}).\nExport it with its temperatures, or in grey."
        )
    levels = overlays.without_overlays(colours, levels, *_misfits(colours, levels, distances))
    return Thermogram(levels, Unit.GREY, format=format, dialect=name, notes=notes)


def grey_levels(pixels: Bytes) -> Floats:
    """Return only the levels of `read_render`."""
    return read_render(pixels, "").values


def _best(colours: Bytes, palettes: Iterable[Palette]) -> _Fit | None:
    """Return the palette that the colours follow best, if they do follow it."""
    fits = [(each, *_nearest(colours, each[1])) for each in palettes]
    if not fits:
        return None
    best, levels, distances = min(fits, key=lambda fit: np.minimum(fit[2], _FAR).mean())
    distance = float(np.percentile(distances, 75))
    counts = np.bincount(levels[distances < _FAR / 2].astype(np.intp) // 16)
    fit = _Fit(best, distance, int((counts > len(colours) / 200).sum()))
    return fit if fit.is_good else None


def _misfits(colours: Bytes, levels: Floats, distances: Floats) -> tuple[Mask, Mask]:
    """Return the pixels that were drawn over, and those that JPEG's blur of hues has spoilt."""
    _, cr, cb = cv2.split(cv2.cvtColor(colours, cv2.COLOR_RGB2YCrCb))
    blur = np.maximum(*(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _AROUND) for each in (cr, cb)))
    specks = (abs(levels - cv2.medianBlur(levels, 3)) > _SPECK) & (distances > _FAR / 4)
    return distances > _FAR + _MIX * blur, (distances > _FAR) | specks


def _bars(colours: Bytes) -> list[Palette]:
    return [palette("colour bar", colours[bar.line]) for bar in overlays.colour_bars(colours)]


def _hues(colours: Bytes | Floats) -> Bytes:
    """Return colours at their full brightness."""
    gain = 255 / colours.max(axis=-1, keepdims=True).clip(1)
    return cast(Bytes, np.rint(colours * gain).astype(np.uint8))


def _rainbow_hues() -> list[Palette]:
    """Return the palettes whose hue alone gives the level."""
    rainbows = (each for each in known_palettes() if each[0] in RAINBOWS)
    return [palette(f"{name}, edited", _hues(table)) for name, table in rainbows]


def _look_up(colours: Bytes, table: Floats) -> tuple[Floats, Floats]:
    """Like `_nearest`, for a picture. It repeats its colours, so each is looked up once."""
    distinct, where = np.unique(
        cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA).view(np.uint32), return_inverse=True
    )
    levels, distances = _nearest(distinct[:, None].view(np.uint8)[:, :3], table)
    where = where.reshape(colours.shape[:2])
    return levels[where], distances[where]


def _nearest(colours: Bytes, table: Floats) -> tuple[Floats, Floats]:
    """Return each colour's level in the palette, and its distance from that level's colour."""
    distances, levels = cv2.batchDistance(
        colours @ _TO_YCC, table @ _TO_YCC, cv2.CV_32F, normType=cv2.NORM_L2, K=1
    )
    return levels.ravel().astype(np.float32), cast(Floats, distances.ravel())
