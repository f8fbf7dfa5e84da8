"""Changes to a picture that probe a model: a planted lesion, and what another camera would do."""

import cmath
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from mastotherm.core.types import Circle, Circles, Doubles, Floats, Thermogram, Unit

LESION, REWARMING = LESIONS = "lesion", "rewarming"
LESION_PEAK = 2.0  # °C
_SPREAD = 0.6  # °C; the usual standard deviation in the middle of a breast
_COOLING, _TIME_CONSTANT = 1.0, 150.0  # °C and seconds, about as in DMR-IR
_HEATER = 70.0  # °C
_PER_DEGREE = {Unit.CELSIUS: 1, Unit.GREY: 15}

#: A picture and its drawn circles, which move with it.
Scene = tuple[Thermogram, Circles]


def plant_lesion(
    thermogram: Thermogram, breast: Circle, rng: Generator, peak: float = LESION_PEAK
) -> Thermogram:
    """Add a round warm spot, of 0.15 to 0.3 radii, within half a radius of a breast's centre."""
    width = rng.uniform(0.15, 0.3) * breast.radius
    offset = cmath.rect(breast.radius * math.sqrt(rng.random()) / 2, rng.uniform(0, math.tau))
    centre = breast.y + offset.imag, breast.x + offset.real
    down, across = (
        np.exp(-(((np.arange(size) - middle) / width) ** 2) / 2, dtype=np.float32)
        for size, middle in zip(thermogram.values.shape, centre, strict=True)
    )
    if thermogram.unit is Unit.GREY:  # its window is unknown, so the breast's contrast is the ruler
        top, left = (max(0, round(middle - breast.radius / 2)) for middle in (breast.y, breast.x))
        reach = math.ceil(breast.radius)
        peak *= float(thermogram.values[top : top + reach, left : left + reach].std()) / _SPREAD
    return _with(thermogram, thermogram.values + np.outer(peak * down, across))


def lead_of_lesion(seconds: float) -> float:
    """Return by how many °C skin is ahead that recovers from the cooling three times as fast."""
    return _COOLING * (
        math.exp(-seconds / _TIME_CONSTANT) - math.exp(-3 * seconds / _TIME_CONSTANT)
    )


def blur(scene: Scene, rng: Generator, sigma: float = 0.6) -> Scene:
    """Blur by so many pixels."""
    return _with(scene[0], cv2.GaussianBlur(scene[0].values, (0, 0), sigma)), scene[1]


def noise(scene: Scene, rng: Generator, sigma: float = 0.08) -> Scene:
    """Add noise of so many °C."""
    return _plus(scene[0], sigma * rng.standard_normal(scene[0].values.shape, np.float32)), scene[1]


def rounding(scene: Scene, rng: Generator, step: float = 0.1) -> Scene:
    """Round to steps of so many °C."""
    step *= _PER_DEGREE[scene[0].unit]
    return _with(scene[0], np.rint(scene[0].values / step) * step), scene[1]


def offset(scene: Scene, rng: Generator, degrees: float = 1) -> Scene:
    """Let the camera read so many °C too warm."""
    return _plus(scene[0], degrees), scene[1]


def resize(scene: Scene, rng: Generator, share: float = 0.8) -> Scene:
    """Shrink to a share of the size."""
    values = cv2.resize(scene[0].values, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
    return _with(scene[0], values), _moved(scene[1], share, (share - 1) / 2)


def shift(scene: Scene, rng: Generator, share: float = 15 / 480) -> Scene:
    """Move the picture to the right by a share of its height."""
    pixels = round(share * len(scene[0].values))
    values = cv2.copyMakeBorder(scene[0].values, 0, 0, pixels, 0, cv2.BORDER_REPLICATE)
    circles = {side: replace(circle, x=circle.x + pixels) for side, circle in scene[1].items()}
    return _with(scene[0], values[:, : scene[0].values.shape[1]].copy()), circles


def heater(scene: Scene, rng: Generator, degrees: float = _HEATER) -> Scene:
    """Put a hot object into a corner. In a grey picture, it is as bright as the warmest skin."""
    values = scene[0].values.copy()
    size = len(values) // 10
    values[-size:, :size] = degrees if scene[0].unit is Unit.CELSIUS else values.max()
    return _with(scene[0], values), scene[1]


#: By name: what the report calls each change, and the function that makes it.
CAMERA_CHANGES: dict[str, tuple[str, Callable[[Scene, Generator], Scene]]] = {
    "blur": ("a blur of 0.6 pixels", blur),
    "noise": ("noise of 0.08 °C", noise),
    "rounding": ("rounding to 0.1 °C", rounding),
    "size": ("80 % of the size", resize),
    "offset": ("an offset of 1 °C", offset),
    "shift": ("a shift by 3 % of the height", shift),
    "heater": ("a hot object in the room", heater),
}
#: The changes that move the breasts in the picture.
MOVING = ("size", "shift")


def _with(thermogram: Thermogram, values: Any) -> Thermogram:
    return replace(thermogram, values=np.asarray(values, np.float32))


def _plus(thermogram: Thermogram, degrees: Floats | Doubles | float) -> Thermogram:
    return _with(thermogram, thermogram.values + degrees * _PER_DEGREE[thermogram.unit])


def _moved(circles: Circles, zoom: float, by: float) -> Circles:
    return {
        s: Circle(c.x * zoom + by, c.y * zoom + by, c.radius * zoom) for s, c in circles.items()
    }
