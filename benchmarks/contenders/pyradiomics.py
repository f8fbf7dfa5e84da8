"""pyradiomics: a peer for speed, and the reference that values are compared with."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import radiomics
import SimpleITK
from radiomics import firstorder, glszm, ngtdm

radiomics.setVerbosity(logging.ERROR)

OUR_NAMES = {
    "fos": {
        "Mean": "mean",
        "Variance": "variance",
        "Skewness": "skewness",
        "Kurtosis": "kurtosis",
        "Minimum": "minimum",
        "10Percentile": "p10",
        "Median": "median",
        "90Percentile": "p90",
        "Maximum": "maximum",
        "InterquartileRange": "interquartile_range",
        "Range": "range",
        "MeanAbsoluteDeviation": "mean_absolute_deviation",
        "RobustMeanAbsoluteDeviation": "robust_mean_absolute_deviation",
        "Energy": "energy",
        "RootMeanSquared": "root_mean_square",
    },
    "ngtdm": {
        name: name.lower()
        for name in ("Coarseness", "Contrast", "Busyness", "Complexity", "Strength")
    },
    "glszm": {
        "SmallAreaEmphasis": "small_zone_emphasis",
        "LargeAreaEmphasis": "large_zone_emphasis",
        "LowGrayLevelZoneEmphasis": "low_grey_level_emphasis",
        "HighGrayLevelZoneEmphasis": "high_grey_level_emphasis",
        "SmallAreaLowGrayLevelEmphasis": "small_zone_low_grey_level_emphasis",
        "SmallAreaHighGrayLevelEmphasis": "small_zone_high_grey_level_emphasis",
        "LargeAreaLowGrayLevelEmphasis": "large_zone_low_grey_level_emphasis",
        "LargeAreaHighGrayLevelEmphasis": "large_zone_high_grey_level_emphasis",
        "GrayLevelNonUniformity": "grey_level_non_uniformity",
        "GrayLevelNonUniformityNormalized": "grey_level_non_uniformity_normalised",
        "SizeZoneNonUniformity": "zone_size_non_uniformity",
        "SizeZoneNonUniformityNormalized": "zone_size_non_uniformity_normalised",
        "ZonePercentage": "zone_percentage",
        "GrayLevelVariance": "grey_level_variance",
        "ZoneVariance": "zone_size_variance",
        "ZoneEntropy": "zone_size_entropy",
    },
}


def calls(case: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    image, grey, mask = (
        SimpleITK.GetImageFromArray(array)
        for array in (
            case["image"].astype(float),
            case["grey"] + 1.0,
            case["mask"].astype(np.uint8),
        )
    )
    return {
        "fos": lambda: firstorder.RadiomicsFirstOrder(image, mask, binWidth=1).execute(),
        "ngtdm": lambda: ngtdm.RadiomicsNGTDM(grey, mask, binWidth=1).execute(),
        "glszm": lambda: glszm.RadiomicsGLSZM(grey, mask, binWidth=1).execute(),
    }


def values(calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    found = {
        f"{family}_{names[theirs]}": float(value)
        for family, names in OUR_NAMES.items()
        for theirs, value in calls[family]().items()
        if theirs in names
    }
    found["fos_kurtosis"] -= 3  # IBSI's is the excess
    return found
