"""The paper's four filters: `scipy.ndimage`'s definitions, at OpenCV's speed."""

from collections.abc import Callable
from typing import cast

import cv2
import numpy as np

from mastotherm.core.types import Floats

SIGMA = 2.0  # pixels
MINIMUM_SIZE = 5

_LAGS = np.arange(-4 * SIGMA, 4 * SIGMA + 1)
_GAUSSIAN = cv2.getGaussianKernel(len(_LAGS), SIGMA).ravel()
_DERIVATIVE = _GAUSSIAN * _LAGS / SIGMA**2
_SQUARE = np.ones((MINIMUM_SIZE, MINIMUM_SIZE), np.uint8)


def laplace(image: Floats) -> Floats:
    """Return the sum of second differences along rows and columns."""
    return cast(Floats, cv2.Laplacian(image, -1, borderType=cv2.BORDER_REFLECT))


def gradient(image: Floats) -> Floats:
    """Return the gradient's magnitude, from derivatives of a Gaussian."""
    across = cv2.sepFilter2D(image, -1, _DERIVATIVE, _GAUSSIAN, borderType=cv2.BORDER_REFLECT)
    down = cv2.sepFilter2D(image, -1, _GAUSSIAN, _DERIVATIVE, borderType=cv2.BORDER_REFLECT)
    return cast(Floats, cv2.magnitude(across, down))


def gaussian(image: Floats) -> Floats:
    """Apply the Fourier Gaussian filter as a convolution, which does not wrap at the edges."""
    blurred = cv2.sepFilter2D(image, -1, _GAUSSIAN, _GAUSSIAN, borderType=cv2.BORDER_REFLECT)
    return cast(Floats, blurred)


def minimum(image: Floats) -> Floats:
    """Return the lowest value in a square around each pixel."""
    return cast(Floats, cv2.erode(image, _SQUARE, borderType=cv2.BORDER_REFLECT))


#: The five versions of a patch that are measured.
VERSIONS: dict[str, Callable[[Floats], Floats]] = {
    "original": lambda image: image,
    "laplace": laplace,
    "gradient": gradient,
    "gaussian": gaussian,
    "minimum": minimum,
}
