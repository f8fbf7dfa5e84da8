"""pyfeats with SciPy's filters. It is handed the patches and masks, ready cut."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyfeats
from scipy import ndimage

FAMILIES = {
    "fos": pyfeats.fos,
    "ngtdm": pyfeats.ngtdm_features,
    "sfm": pyfeats.sfm_features,
    "fdta": pyfeats.fdta,
    "fps": pyfeats.fps,
    "glszm": pyfeats.glszm_features,
    "lbp": pyfeats.lbp_features,
    "dwt": partial(pyfeats.dwt_features, wavelet="haar"),
}


def calls(case: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    mask = case["mask"].astype(np.uint8)
    found = {name: partial(family, case["grey"], mask) for name, family in FAMILIES.items()}
    if "patches" in case:
        found["image"] = partial(_image, case["patches"], case["masks"])
    return found


def _image(patches: Any, masks: Any) -> None:
    for patch, mask in zip(patches, masks, strict=True):
        for version in (
            patch,
            ndimage.laplace(patch),
            ndimage.gaussian_gradient_magnitude(patch, 2),
            np.fft.ifft2(ndimage.fourier_gaussian(np.fft.fft2(patch), 2)).real,
            ndimage.minimum_filter(patch, 5),
        ):
            low, high = np.percentile(version[mask], (1, 99))
            grey = np.clip((version - low) / (high - low) * 256, 0, 255).astype(np.uint8)
            for family in FAMILIES.values():
                family(grey, mask.astype(np.uint8))
