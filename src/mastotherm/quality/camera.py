"""A camera's noise and focus, measured where no disease of the breasts can move them."""

from dataclasses import replace

import numpy as np

from mastotherm.core.detection import Detection
from mastotherm.core.types import Floats, Thermogram
from mastotherm.quality.images import pixel_noise

_CLEARANCE = 1.4  # radii
_ROWS, _FEWEST_ROWS = 60, 8
_REACH = 6  # pixels; wider than any edge that is still usable


def noise_and_focus(thermogram: Thermogram, detection: Detection) -> tuple[float, float]:
    """Measure both above and below the breasts, or everywhere if these fill the picture."""
    values = thermogram.values
    clear = np.ones(len(values), bool)
    for circle in detection.circles(detection.view).values():
        clear &= abs(np.arange(len(values)) - circle.y) > _CLEARANCE * circle.radius
    rows = np.flatnonzero(clear | (clear.sum() < _FEWEST_ROWS))
    sample = values[rows[:: max(1, len(rows) // _ROWS)]]
    return pixel_noise(replace(thermogram, values=sample))[0], _focus(sample)


def _focus(rows: Floats) -> float:
    """The share of the silhouette's step that its steepest pixel takes. It needs no temperature."""
    if rows.shape[1] <= _REACH:
        return 0
    steps = abs(rows[:, _REACH:] - rows[:, :-_REACH])
    edges = np.take_along_axis(rows, steps.argmax(axis=1)[:, None] + np.arange(_REACH + 1), axis=1)
    heights = steps.max(axis=1)
    strong = heights >= np.maximum(np.median(heights), 1e-6)
    shares = abs(np.diff(edges[strong])).max(axis=1) / heights[strong]
    return float(np.median(shares)) if strong.any() else 0
