"""Who is in a synthetic cohort, and which pictures each patient has."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from numbers import Integral
from statistics import NormalDist

import numpy as np
from numpy.random import Generator, SeedSequence

from mastotherm.core.options import ImagingProtocol
from mastotherm.core.types import Circles, Side, Thermogram, View
from mastotherm.synthetic.anatomy import random_body
from mastotherm.synthetic.camera import TWO_SENSORS, Sensor, photograph, random_shot, retake
from mastotherm.synthetic.rewarming import rewarming_frames
from mastotherm.synthetic.skin import random_skin, tumour_heat

FIRST_VISIT = datetime.date(2024, 1, 1)
RECRUITMENT_DAYS = 365
COOLING = 2.0  # °C
MIN_PIXELS = 32  # along each edge
TYPICAL_AGE, AGE_SPREAD, YOUNGEST, OLDEST = 52, 10, 18, 95


class Stream(IntEnum):
    """Separate random streams, so that a diagnosis can change nothing but the tumour."""

    DIAGNOSES = auto()
    DATE = auto()
    BODY = auto()
    TUMOUR_SIDE = auto()
    TUMOUR = auto()
    PICTURE = auto()
    CAMERA = auto()
    AGE = auto()
    FOCUS = auto()
    NOISE = auto()
    PROTOCOL = auto()
    SEQUENCE = auto()


@dataclass(frozen=True, kw_only=True)
class SyntheticImage:
    """One rendered thermogram, with its view and its true circles."""

    view: View
    frame: int  # counted from 0 within the view
    thermogram: Thermogram
    circles: Circles  # the true ones, for ``view.sides``; in a sequence, those at rest
    protocol: ImagingProtocol = ImagingProtocol.STATIC


@dataclass(frozen=True, kw_only=True)
class SyntheticPatient:
    """The recipe for one patient: small enough to send to a worker, which renders her there."""

    cohort: SyntheticCohort
    number: int
    sick: bool

    @property
    def id(self) -> str:
        return f"{self.cohort.prefix}-{self.number:03}"

    @property
    def date(self) -> datetime.date:
        normal = NormalDist()
        fair = (self._rng(Stream.DATE).integers(RECRUITMENT_DAYS) + 0.5) / RECRUITMENT_DAYS
        share = normal.cdf(normal.inv_cdf(float(fair)) + self._shift(self.cohort.date_bias))
        days = min(int(share * RECRUITMENT_DAYS), RECRUITMENT_DAYS - 1)
        return FIRST_VISIT + datetime.timedelta(days)

    @property
    def age(self) -> int:
        mean = TYPICAL_AGE + self._shift(self.cohort.age_bias)
        return min(max(round(self._rng(Stream.AGE).normal(mean, AGE_SPREAD)), YOUNGEST), OLDEST)

    @property
    def camera(self) -> str | None:
        """The name of her camera, if the cohort has two."""
        return self._sensor().name

    @property
    def protocol(self) -> ImagingProtocol:
        is_cooled = self._has(Stream.PROTOCOL, self.cohort.protocol_bias)
        return ImagingProtocol.DYNAMIC if is_cooled else ImagingProtocol.STATIC

    @property
    def tumour_side(self) -> Side | None:
        if not self.sick:
            return None
        return Side.LEFT if self._rng(Stream.TUMOUR_SIDE).random() < 0.5 else Side.RIGHT

    def images(self) -> Iterator[SyntheticImage]:
        """Render the frontal frames, then one picture of each side view."""
        rng = self._rng(Stream.BODY)
        body = random_body(rng)
        years_older = self.age - TYPICAL_AGE if self.cohort.age_bias else 0
        skin = random_skin(rng, body, years_older=years_older)
        setup, sensor = random_shot(rng, self.cohort.shape), self._sensor()
        if side := self.tumour_side:
            strength = np.float32(self.cohort.tumour_strength)
            heat = tumour_heat(self._rng(Stream.TUMOUR), body.breasts[side])
            skin = replace(skin, pattern=skin.pattern + strength * heat)
        if self.protocol is ImagingProtocol.DYNAMIC:
            setup = replace(setup, cooling=COOLING)

        for index, view in enumerate(View):
            for frame in range(self.cohort.frames(view)):
                rng = self._rng(Stream.PICTURE, index, frame)
                shot = retake(rng, setup, view, frame)
                thermogram = photograph(rng, skin, shot, sensor)
                circles = {side: shot.circle(body.breasts[side]) for side in view.sides}
                image = SyntheticImage(
                    view=view,
                    frame=frame,
                    thermogram=thermogram,
                    circles=circles,
                    protocol=self.protocol,
                )
                yield image
                if view is View.FRONTAL and not frame:
                    yield from self._sequence(image)

    def _sequence(self, at_rest: SyntheticImage) -> Iterator[SyntheticImage]:
        cohort = self.cohort
        frames = rewarming_frames(
            at_rest.thermogram,
            at_rest.circles,
            self._rng(Stream.SEQUENCE),
            frames=cohort.sequence_frames - cohort.frames_bias * self.sick,
            lesion=self.tumour_side,
            speed_up=cohort.rewarming_speed,
            sway=cohort.sway * (1 + cohort.sway_bias * self.sick),
        )
        for number, each in enumerate(frames if cohort.sequence_frames else ()):
            yield replace(at_rest, frame=number, thermogram=each, protocol=ImagingProtocol.DYNAMIC)

    def _sensor(self) -> Sensor:
        """Return her camera's errors on the day of her visit."""
        cohort, sensor = self.cohort, Sensor()
        if cohort.camera_bias:
            sensor = TWO_SENSORS[self._has(Stream.CAMERA, cohort.camera_bias)]
        if self._has(Stream.FOCUS, cohort.focus_bias):
            sensor = replace(sensor, blur=2 * sensor.blur)
        if self._has(Stream.NOISE, cohort.noise_bias):
            sensor = replace(sensor, noise=3 * sensor.noise)
        elapsed = (self.date - FIRST_VISIT).days / (RECRUITMENT_DAYS - 1)
        return replace(
            sensor,
            offset=sensor.offset + cohort.drift * (elapsed - 0.5),
            noise=sensor.noise * (1 + cohort.noise_drift * elapsed),
        )

    def _has(self, flaw: Stream, bias: float) -> bool:
        """Tell whether she is in the half of the cohort that has a flaw, if there is that flaw."""
        return bool(bias and self._rng(flaw).random() < 0.5 + self._shift(bias))

    def _shift(self, bias: float) -> float:
        """Return half of ``bias``: added for the sick, and subtracted for the healthy."""
        return bias / 2 if self.sick else -bias / 2

    def _rng(self, stream: Stream, *key: int) -> Generator:
        return _generator(self.cohort.seed, stream, self.number, *key)


@dataclass(frozen=True, kw_only=True)
class SyntheticCohort:
    """Invented patients, of whom ``round(patients * sick_share)`` have a tumour.

    ``tumour_strength`` is a typical tumour's peak rise in °C; at 0, only a planted flaw tells
    the sick from the healthy. A patient's body follows from ``seed`` and her number alone, so two
    cohorts hold different people only if their seeds differ.
    """

    patients: int = 60
    sick_share: float = 0.5
    frontal_frames: int = 3
    side_views: bool = True
    tumour_strength: float = 2.0
    shape: tuple[int, int] = (240, 320)
    seed: int = 0
    prefix: str = "synthetic"
    #: Frames of the dynamic protocol, 15 s apart, besides the static images.
    sequence_frames: int = 0
    #: How many times as fast the skin over a tumour rewarms.
    rewarming_speed: float = 2.0
    #: How far she moves between those frames, as a standard deviation in breast radii.
    sway: float = 0.03

    # Flaws in the study's design, for an audit to find.
    #: The sick come later, so that the date alone has an AUC of Φ(bias / √2).
    date_bias: float = 0
    #: °C by which the camera reads warmer on the last day than on the first.
    drift: float = 0
    #: How its noise grows meanwhile: 1 doubles it.
    noise_drift: float = 0
    #: Above 0 there is a second camera, warmer and noisier, for 0.5 + bias / 2 of the sick and
    #: 0.5 − bias / 2 of the healthy.
    camera_bias: float = 0
    #: Years by which the sick are older. Unless it is 0, age cools the breasts and fades the veins.
    age_bias: float = 0
    #: Shares as in `camera_bias`, but no file names these: twice the blur; three times the noise.
    focus_bias: float = 0
    noise_bias: float = 0
    #: The same for the dynamic protocol, in which the skin is cooled.
    protocol_bias: float = 0
    #: How much more the sick sway, where 1 is twice as much; and how many frames fewer they have.
    sway_bias: float = 0
    frames_bias: int = 0

    def __post_init__(self) -> None:
        for name, least in {
            "patients": 1,
            "frontal_frames": 1,
            "seed": 0,
            "sequence_frames": 0,
        }.items():
            whole = _is_count(getattr(self, name), least)
            self._require(name, whole, f"a whole number, {least} or more")
        for name in ("sick_share", "camera_bias", "focus_bias", "noise_bias", "protocol_bias"):
            self._require(name, 0 <= getattr(self, name) <= 1, "between 0 and 1")
        for name in ("date_bias", "drift", "age_bias"):
            self._require(name, math.isfinite(getattr(self, name)), "a finite number")
        self._require("rewarming_speed", 0 < self.rewarming_speed < math.inf, "above 0")
        self._require("noise_drift", -1 <= self.noise_drift < math.inf, "−1 or more")
        self._require("tumour_strength", 0 <= self.tumour_strength < math.inf, "0 °C or more")
        valid = np.shape(self.shape) == (2,) and all(_is_count(n, MIN_PIXELS) for n in self.shape)
        self._require("shape", valid, f"(rows, columns), each {MIN_PIXELS} or more")
        self._require("prefix", bool(self.prefix.strip()), "a name")

    def __len__(self) -> int:
        return self.patients

    def __iter__(self) -> Iterator[SyntheticPatient]:
        sick = round(self.patients * self.sick_share)
        ranks = _generator(self.seed, Stream.DIAGNOSES).permutation(self.patients)
        for number, rank in enumerate(ranks, start=1):
            yield SyntheticPatient(cohort=self, number=number, sick=bool(rank < sick))

    def frames(self, view: View) -> int:
        """Return how many pictures each patient has in this view."""
        return self.frontal_frames if view is View.FRONTAL else int(self.side_views)

    def _require(self, name: str, valid: bool, expected: str) -> None:
        if not valid:
            raise ValueError(f"{name} must be {expected}, not {getattr(self, name)!r}")


def _is_count(value: int, least: int) -> bool:
    return isinstance(value, Integral) and value >= least


def _generator(seed: int, *key: int) -> Generator:
    return np.random.default_rng(SeedSequence(seed, spawn_key=key))
