"""From a picture's colours to grey levels that rise with temperature."""

from functools import cache
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError
from mastotherm.core.types import Floats

_MATPLOTLIB = ("jet", "turbo", "rainbow", "inferno", "magma", "plasma", "viridis", "hot", "afmhot")
# Evenly spaced colours of FLIR's Iron, which cameras render with either of two contrasts.
_IRON = (
    "001f25 2c0d76 60099a 8e11a1 b1218f cb396c e05745 ec7622 f3950b f4b30b f1cf2c eae271 e1efee",
    "001118 210074 5c009e 9102a6 b91593 d8316b ef533f fe7717 ff9c00 ffbe00 ffde25 fdf573 f3ffff",
)
_COLOURED = 12  # between a pixel's highest and lowest channel; JPEG's noise stays below
_MAX_COLOURED = 0.03  # of a grey picture's pixels: room for a logo or a marker
_NEAR = 14  # in RGB, from the palette; three quarters of the coloured pixels must be
_MIN_SPAN = 48  # levels; a photograph's one hue may lie on a palette, but not a range of them
_SAMPLE = 1000


def grey_levels(pixels: NDArray[np.uint8]) -> Floats:
    """Return levels 0 to 255 of a grey, RGB or RGBA picture. False colours are no luminance."""
    if pixels.ndim == 2:
        return pixels.astype(np.float32)
    colours = np.ascontiguousarray(pixels[..., :3])
    sample = colours.reshape(-1, 3)[:: max(1, colours.size // 3 // _SAMPLE) | 1]
    coloured = sample[np.ptp(sample, axis=1) > _COLOURED]
    if len(coloured) <= _MAX_COLOURED * len(sample):
        return colours[..., 1].astype(np.float32)
    # A picture repeats its colours, so each is looked up once.
    distinct, where = np.unique(
        cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA).view(np.uint32), return_inverse=True
    )
    levels, _ = _nearest(distinct[:, None].view(np.uint8)[:, :3], _palette_of(coloured))
    return levels[where].reshape(colours.shape[:2])


def _palette_of(colours: NDArray[np.uint8]) -> Floats:
    fits = [(palette, *_nearest(colours, palette)) for palette in _palettes()]
    palette, levels, distances = min(fits, key=lambda fit: np.percentile(fit[2], 75))
    if np.percentile(distances, 75) > _NEAR or np.ptp(np.percentile(levels, (1, 99))) < _MIN_SPAN:
        raise ReadError(
            "it has no temperatures, and its colours follow no known palette "
            f"(iron, {', '.join(_MATPLOTLIB)}).\nExport it with its temperatures, or in grey."
        )
    return palette


def _nearest(colours: NDArray[np.uint8], palette: Floats) -> tuple[Floats, Floats]:
    """Return each colour's level in the palette, and its distance from that level's colour."""
    distances, levels = cv2.batchDistance(
        colours.astype(np.float32), palette, cv2.CV_32F, normType=cv2.NORM_L2, K=1
    )
    return levels.ravel().astype(np.float32), cast(Floats, distances.ravel())


@cache
def _palettes() -> list[Floats]:
    from matplotlib import colormaps  # slow to import, and most cohorts have no false colours

    steps = np.linspace(0, 1, 256)
    palettes: list[NDArray[Any]] = [colormaps[name](steps)[:, :3] * 255 for name in _MATPLOTLIB]
    for iron in _IRON:
        stops = np.frombuffer(bytes.fromhex(iron), np.uint8).reshape(-1, 3)
        at = np.linspace(0, 1, len(stops))
        palettes.append(np.column_stack([np.interp(steps, at, channel) for channel in stops.T]))
    for opencv in (cv2.COLORMAP_JET, cv2.COLORMAP_HOT):  # which differ from Matplotlib's
        palettes.append(cv2.applyColorMap(np.arange(256).astype(np.uint8), opencv)[:, 0, ::-1])
    return [np.ascontiguousarray(palette, np.float32) for palette in palettes]
