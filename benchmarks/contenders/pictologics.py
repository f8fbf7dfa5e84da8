"""pictologics, which takes volumes, and grey levels counted from 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pictologics.features import intensity, texture


def calls(case: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    image, mask = case["image"], case["mask"]
    # Of the layouts and types that it takes, these are its fastest.
    levels, inside = case["grey"][None].astype(np.int32) + 1, mask[None].astype(np.uint8)
    return {
        "fos": lambda: intensity.calculate_intensity_features(image[mask]),
        "ngtdm": lambda: texture.calculate_ngtdm_features(levels, inside, 256),
        "glszm": lambda: texture.calculate_glszm_features(levels, inside, 256),
    }
