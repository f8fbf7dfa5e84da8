"""scikit-image's LBP and PyWavelets' DWT, with the least code that makes them features."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pywt
from skimage.feature import local_binary_pattern


def calls(case: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    image, mask = case["image"], case["mask"]

    def lbp() -> Any:
        codes = (local_binary_pattern(image, 8 * r, r, "uniform") for r in (1, 2, 3))
        return [np.bincount(each[mask].astype(int)) for each in codes]

    def dwt() -> Any:
        _, *levels = pywt.wavedec2(np.where(mask, image, np.nan), "haar", level=3)
        inside = (abs(band[~np.isnan(band)]) for level in levels for band in level)
        return [(band.mean(), band.std()) for band in inside]

    return {"lbp": lbp, "dwt": dwt}
