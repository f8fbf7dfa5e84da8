"""From a FLIR sensor's counts to temperatures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError
from mastotherm.core.types import Floats
from mastotherm.io.images.common import KELVIN


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The scene as the camera was told it (kelvin, metres), and the camera's own constants."""

    emissivity: float
    distance: float
    reflected: float
    air: float
    window: float
    window_transmission: float
    humidity: float
    planck_r1: float
    planck_r2: float
    planck_b: float
    planck_f: float
    planck_o: float
    alpha1: float
    alpha2: float
    beta1: float
    beta2: float
    x: float

    def celsius(self, counts: NDArray[np.uint16]) -> Floats:
        """Take away what the surroundings, the air and any window add, and invert Planck's law."""
        with np.errstate(all="ignore"):
            through_air, through_window = self._air_transmission(), self.window_transmission or 1
            reflection = (1 - self.emissivity) * self._signal(self.reflected)
            stray = through_air * reflection + (1 - through_air) * self._signal(self.air)
            if through_window < 1:
                stray = through_window * stray + (1 - through_window) * self._signal(self.window)
            levels = np.arange(counts.min(), int(counts.max()) + 1) + self.planck_o
            signal = (levels - stray) / (self.emissivity * through_air * through_window)
            ratio = self.planck_r1 / (self.planck_r2 * np.maximum(signal, 1))  # dead pixels read 0
            table = (self.planck_b / np.log(ratio + self.planck_f) - KELVIN).astype(np.float32)
        if not (0 < self.emissivity <= 1 and ((table > -KELVIN) & (table < 5000)).all()):
            raise ReadError("its FLIR calibration is damaged, and gives no temperatures.")
        celsius: Floats = table[counts - counts.min()]
        return celsius

    def _signal(self, kelvin: float) -> np.float64:
        """A black body's counts, without the sensor's offset."""
        exponential = np.exp(np.divide(self.planck_b, kelvin))
        return np.float64(self.planck_r1 / (self.planck_r2 * (exponential - self.planck_f)))

    def _air_transmission(self) -> np.float64:
        """Over the whole distance as one path, which is what FLIR's own software computes."""
        humidity = self.humidity / 100 if self.humidity > 2 else self.humidity  # some store percent
        saturation = np.exp(
            np.polyval((6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587), self.air - KELVIN)
        )
        water, path = np.sqrt(humidity * saturation), np.sqrt(self.distance)
        first = np.exp(-path * (self.alpha1 + self.beta1 * water))
        second = np.exp(-path * (self.alpha2 + self.beta2 * water))
        return np.float64(self.x * first + (1 - self.x) * second)
