"""How well a picture is focused, by a measure that no tumour moves."""

import numpy as np

from mastotherm.core.types import Thermogram

_ROWS = 60
_REACH = 8  # pixels; wider than any edge that is still usable


def focus(thermogram: Thermogram) -> float:
    """Return the share of the silhouette's step that its steepest pixel takes: at most about 1.

    It is the median over rows, each at its strongest edge. A ratio needs no temperature.
    """
    rows = thermogram.values[:: max(1, len(thermogram.values) // _ROWS)]
    if rows.shape[1] <= _REACH:
        return 0
    steps = abs(rows[:, _REACH:] - rows[:, :-_REACH])
    edges = np.take_along_axis(rows, steps.argmax(axis=1)[:, None] + np.arange(_REACH + 1), axis=1)
    heights = steps.max(axis=1)
    strong = heights >= max(np.median(heights), 1e-6)
    shares = abs(np.diff(edges[strong])).max(axis=1) / heights[strong]
    return float(np.median(shares)) if strong.any() else 0
