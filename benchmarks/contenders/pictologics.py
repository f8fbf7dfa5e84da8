"""pictologics, which takes volumes, and grey levels counted from 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pictologics.features import intensity, texture
from pictologics.preprocessing import discretise_image


def calls(case: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    image, mask = case["image"], case["mask"]
    # Of the layouts and types that it takes, these are its fastest.
    levels, inside = case["grey"][None].astype(np.int32) + 1, mask[None].astype(np.uint8)

    def fos() -> Any:
        """Entropy and uniformity are among its histogram features, which need grey levels."""
        samples = image[mask]
        grey = discretise_image(samples, "FBN", n_bins=64)
        statistics = intensity.calculate_intensity_features(samples)
        return statistics | intensity.calculate_intensity_histogram_features(grey)

    return {
        "fos": fos,
        "ngtdm": lambda: texture.calculate_ngtdm_features(levels, inside, 256),
        "glszm": lambda: texture.calculate_glszm_features(levels, inside, 256),
    }
