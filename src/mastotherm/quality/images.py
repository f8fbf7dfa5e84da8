"""Checks on one image."""

import numpy as np

from mastotherm.thermogram import Thermogram

SKIN_RANGE = (25.0, 43.0)  # °C
LEAST_SIDE = 32  # pixels


def implausibility(thermogram: Thermogram) -> str | None:
    """Why this cannot be a thermogram of a person, or None if it can."""
    rows, columns = thermogram.values.shape
    if min(rows, columns) < LEAST_SIDE:
        return f"it has {rows} × {columns} values, too few to show a breast."
    coldest, warm = np.percentile(thermogram.values[::4, ::4], (5, 95))
    if not SKIN_RANGE[0] <= warm <= SKIN_RANGE[1]:
        return (
            f"its warm parts read {warm:.4g}, and skin is between {SKIN_RANGE[0]:g} and "
            f"{SKIN_RANGE[1]:g} °C. The values must be temperatures in °C."
        )
    if warm == coldest:
        return f"it reads {warm:.4g} nearly everywhere, so it shows no one."
    return None
