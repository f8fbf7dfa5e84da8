"""Who is in a synthetic cohort, and which pictures each patient has."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from numbers import Integral

import numpy as np
from numpy.random import Generator, SeedSequence

from mastotherm.synthetic.anatomy import random_body
from mastotherm.synthetic.camera import photograph, random_shot, retake
from mastotherm.synthetic.skin import random_skin, tumour_heat
from mastotherm.thermogram import Circles, Side, Thermogram, View

FIRST_VISIT = datetime.date(2024, 1, 1)
RECRUITMENT_DAYS = 365
FEWEST_PIXELS = 32  # along each edge


class Stream(IntEnum):
    """Each has random numbers of its own, so that a diagnosis can change nothing but the tumour."""

    DIAGNOSES = auto()
    DATE = auto()
    BODY = auto()
    TUMOUR_SIDE = auto()
    TUMOUR = auto()
    PICTURE = auto()


@dataclass(frozen=True, kw_only=True)
class SyntheticImage:
    view: View
    frame: int  # counted from 0 within the view
    thermogram: Thermogram
    circles: Circles  # the true ones, for ``view.sides``


@dataclass(frozen=True, kw_only=True)
class SyntheticPatient:
    """The recipe for one patient: small enough to send to a worker, which renders her there."""

    cohort: "SyntheticCohort"
    number: int
    sick: bool

    @property
    def id(self) -> str:
        return f"{self.cohort.prefix}-{self.number:03}"

    @property
    def date(self) -> datetime.date:
        days = int(self._rng(Stream.DATE).integers(RECRUITMENT_DAYS))
        return FIRST_VISIT + datetime.timedelta(days)

    @property
    def tumour_side(self) -> Side | None:
        if not self.sick:
            return None
        return Side.LEFT if self._rng(Stream.TUMOUR_SIDE).random() < 0.5 else Side.RIGHT

    def images(self) -> Iterator[SyntheticImage]:
        """Render the frontal frames, then one picture of each side view."""
        rng = self._rng(Stream.BODY)
        body = random_body(rng)
        skin = random_skin(rng, body)
        setup = random_shot(rng, self.cohort.shape)
        if side := self.tumour_side:
            heat = tumour_heat(self._rng(Stream.TUMOUR), body.breasts[side])
            skin = skin.warmed(np.float32(self.cohort.tumour_strength) * heat)

        for index, view in enumerate(View):
            for frame in range(self.cohort.frames(view)):
                rng = self._rng(Stream.PICTURE, index, frame)
                shot = retake(rng, setup, view, frame)
                yield SyntheticImage(
                    view=view,
                    frame=frame,
                    thermogram=photograph(rng, skin, shot),
                    circles={side: shot.circle(body.breasts[side]) for side in view.sides},
                )

    def _rng(self, stream: Stream, *key: int) -> Generator:
        return _generator(self.cohort.seed, stream, self.number, *key)


@dataclass(frozen=True, kw_only=True)
class SyntheticCohort:
    """Invented patients, of whom ``round(patients * sick_share)`` have a tumour.

    ``tumour_strength`` is a typical tumour's peak rise in °C; at 0, nothing tells the sick from
    the healthy. A patient's body follows from ``seed`` and her number alone, so two cohorts hold
    different people only if their seeds differ.
    """

    patients: int = 60
    sick_share: float = 0.5
    frontal_frames: int = 3
    side_views: bool = True
    tumour_strength: float = 2.0
    shape: tuple[int, int] = (240, 320)
    seed: int = 0
    prefix: str = "synthetic"

    def __post_init__(self) -> None:
        for name, least in {"patients": 1, "frontal_frames": 1, "seed": 0}.items():
            whole = _is_count(getattr(self, name), least)
            self._require(name, whole, f"a whole number, {least} or more")
        self._require("sick_share", 0 <= self.sick_share <= 1, "between 0 and 1")
        self._require("tumour_strength", 0 <= self.tumour_strength < math.inf, "0 °C or more")
        self._require(
            "shape",
            np.shape(self.shape) == (2,) and all(_is_count(n, FEWEST_PIXELS) for n in self.shape),
            f"(rows, columns), each {FEWEST_PIXELS} or more",
        )
        self._require("prefix", bool(self.prefix.strip()), "a name")

    def __len__(self) -> int:
        return self.patients

    def __iter__(self) -> Iterator[SyntheticPatient]:
        sick = round(self.patients * self.sick_share)
        ranks = _generator(self.seed, Stream.DIAGNOSES).permutation(self.patients)
        for number, rank in enumerate(ranks, start=1):
            yield SyntheticPatient(cohort=self, number=number, sick=bool(rank < sick))

    def frames(self, view: View) -> int:
        """How many pictures each patient has in this view."""
        return self.frontal_frames if view is View.FRONTAL else int(self.side_views)

    def _require(self, name: str, valid: bool, expected: str) -> None:
        if not valid:
            raise ValueError(f"{name} must be {expected}, not {getattr(self, name)!r}")


def _is_count(value: int, least: int) -> bool:
    return isinstance(value, Integral) and value >= least


def _generator(seed: int, *key: int) -> Generator:
    return np.random.default_rng(SeedSequence(seed, spawn_key=key))
