"""Poses a patient, and photographs her with a slightly imperfect thermal camera."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from mastotherm.core.types import Circle, Floats, Thermogram, View
from mastotherm.synthetic.anatomy import Breast, cast_rays
from mastotherm.synthetic.skin import Skin

TURN_DEGREES = {
    View.FRONTAL: 0,
    View.LEFT45: 45,
    View.RIGHT45: -45,
    View.LEFT90: 90,
    View.RIGHT90: -90,
}
AIM_Z = 4.0  # the camera follows the front of the chest as she turns, not her spine
RIM_WIDTH = 1.3  # centimetres of silhouette seen at a grazing angle, which read cool
RIM_COOLING = 1.9  # °C


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """A camera's errors, in °C."""

    name: str | None = None
    offset: float = 0.0
    noise: float = 0.04
    blur: float = 0.8  # pixels


TWO_SENSORS = (Sensor(name="Synthetic A"), Sensor(name="Synthetic B", offset=0.8, noise=0.12))


@dataclass(frozen=True, kw_only=True)
class Shot:
    """All that differs between two pictures of one patient. Lengths are in centimetres."""

    shape: tuple[int, int]
    field_height: float
    aim_across: float
    aim_y: float
    turn: float  # radians; positive shows her left side
    lean: float  # sideways shift per unit of height
    room: float  # °C
    drift: float  # °C by which the skin has warmed since she undressed
    cooling: float = 0  # °C by which a fan has cooled it

    @property
    def pixel(self) -> float:
        """The size of a pixel in centimetres."""
        return self.field_height / self.shape[0]

    def circle(self, breast: Breast) -> Circle:
        """Return the breast's true circle in this picture, in pixels."""
        x, y, z = breast.centre
        rows, columns = self.shape
        across = x * math.cos(self.turn) - z * math.sin(self.turn) - self._axis(y)
        return Circle(
            x=float((columns - 1) / 2 + across / self.pixel),
            y=(rows - 1) / 2 + (y - self.aim_y) / self.pixel,
            radius=breast.radius / self.pixel,
        )

    def rays(self) -> tuple[Floats, Floats]:
        """Return each pixel's place across the view, and each row's level."""
        down, across = (
            (np.arange(size, dtype=np.float32) - (size - 1) / 2) * self.pixel for size in self.shape
        )
        y = down[:, None] + np.float32(self.aim_y)
        return across + self._axis(y), y

    def _axis(self, y: float | Floats) -> Floats:
        """Return the place that the picture's middle column looks at, at this level."""
        aim = self.aim_across - AIM_Z * math.sin(self.turn)
        return np.asarray(aim + self.lean * (y - self.aim_y), np.float32)


def random_shot(rng: Generator, shape: tuple[int, int]) -> Shot:
    """Return a random set-up for a visit, with the patient facing the camera."""
    return Shot(
        shape=shape,
        field_height=rng.uniform(37, 47),
        aim_across=rng.uniform(-2.5, 2.5),
        aim_y=rng.uniform(13, 16),
        turn=rng.normal(0, 0.04),
        lean=rng.normal(0, 0.02),
        room=rng.uniform(20.5, 23.5),
        drift=rng.uniform(-0.3, 0.5),
    )


def retake(rng: Generator, shot: Shot, view: View, frame: int) -> Shot:
    """Return the shot for one frame: she turns, moves a little, and her skin warms or cools."""
    return replace(
        shot,
        field_height=shot.field_height * rng.normal(1, 0.005),
        aim_across=shot.aim_across + rng.normal(0, 0.35),
        aim_y=shot.aim_y + rng.normal(0, 0.2),
        turn=shot.turn + math.radians(TURN_DEGREES[view] + rng.normal(0, 1)),
        lean=shot.lean + rng.normal(0, 0.006),
        drift=shot.drift * (1 - math.exp(-frame / 4)),
    )


def photograph(rng: Generator, skin: Skin, shot: Shot, sensor: Sensor) -> Thermogram:
    """Render a thermogram, with the lens's blur and the sensor's offset and noise."""
    across, y = shot.rays()
    surface = cast_rays(skin.body.solids, across, y, shot.turn)
    coverage = np.clip(0.5 + surface.inset / shot.pixel, 0, 1)
    rim = 2 * (1 - _blur(coverage, RIM_WIDTH / shot.pixel))
    body = skin.temperatures(surface) + shot.drift - shot.cooling - RIM_COOLING * rim**2
    room = shot.room - 0.01 * (y - shot.aim_y)  # warm air rises
    scene = _blur(room + coverage * (body - room), sensor.blur)
    noise = sensor.noise * rng.standard_normal(shot.shape, np.float32)
    return Thermogram(np.asarray(scene + sensor.offset + noise, np.float32), camera=sensor.name)


def _blur(values: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma))
