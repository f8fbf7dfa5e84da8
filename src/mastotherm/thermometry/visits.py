"""A visit's temperatures, and how uncertain each difference is."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mastotherm.core.cache import Cache
from mastotherm.core.errors import ReadError, RegionError
from mastotherm.core.exams import Exam, Image
from mastotherm.core.options import ImagingProtocol
from mastotherm.core.types import Circle, Circles, Doubles, Side, Thermogram, Unit, View
from mastotherm.features.small_patch import PER_LEVEL, SmallPatch, as_levels, small_patches
from mastotherm.pipeline.measuring import Measured, Measurement, measure, reasons
from mastotherm.pipeline.scanning import read_image
from mastotherm.quality.policy import check_exams
from mastotherm.regions.locator import Locator
from mastotherm.regions.patches import cut_patches
from mastotherm.statistics.intervals import Z
from mastotherm.thermometry.breasts import SITES, Excess, nipple_of, site_temperatures

SPOT = "spot"

_MISPLACED = 0.08  # radii; about the standard deviation of a located circle's place and size
#: °C by which a difference varies between two frames that are taken one after the other.
_BETWEEN_FRAMES = 0.03
_MOST_FRAMES = 40
_SAME_PLACE = 0.4  # radii


class Difference(NamedTuple):
    """A difference, and the half-width of its 95 % interval."""

    value: float
    uncertainty: float

    @property
    def exceeds(self) -> bool:
        """Whether it is larger than its uncertainty."""
        return abs(self.value) > self.uncertainty


@dataclass(frozen=True)
class Spot:
    """The warmest spot that only one breast has."""

    side: Side
    #: Its diameter at half its height, as a share of the breast's.
    size: float
    #: From the centre of the breast's circle, in radii: to the right in the picture, and down.
    across: float
    down: float

    @property
    def clock(self) -> int:
        """Its position from 1 to 12 o'clock, as seen when facing her."""
        return round(math.atan2(self.across, -self.down) / math.tau * 12) % 12 or 12

    def is_near(self, other: Spot) -> bool:
        """Tell whether another visit's spot is in the same place."""
        apart = math.hypot(self.across - other.across, self.down - other.down)
        return self.side is other.side and apart < _SAME_PLACE


@dataclass(frozen=True, kw_only=True)
class Temperatures:
    """What a visit's frontal images show, in °C or else in grey levels."""

    unit: Unit | None = None
    frames: int = 0
    #: By side and then by site, where it has skin.
    breasts: Mapping[Side, Mapping[str, float]] = field(default_factory=dict)
    #: By site, left less right. That of `SPOT` is the spot less its mirrored site.
    differences: Mapping[str, Difference] = field(default_factory=dict)
    spot: Spot | None = None
    #: In the first frame, from each circle's centre in radii: to the right, and down.
    nipples: Mapping[Side, tuple[float, float]] = field(default_factory=dict)
    #: Why something is missing.
    reason: str | None = None

    def comparable(self, other: Temperatures) -> list[str]:
        """Return the sites that two visits both have, and at the same place."""
        apart = (math.dist(own, other.nipples.get(side, own)) for side, own in self.nipples.items())
        has_moved = {
            "nipple": max(apart, default=0) > _SAME_PLACE / 2,
            SPOT: not (self.spot and other.spot and self.spot.is_near(other.spot)),
        }
        return [s for s in self.differences if s in other.differences and not has_moved.get(s)]


def locate(exams: Sequence[Exam], *, cache: Cache, jobs: int | None) -> Measured:
    """Check exams and find their breasts, without any model."""
    return measure(check_exams(exams), lambda _: Locator(), None, cache=cache, jobs=jobs)


def frontal_frames(measurements: Sequence[Measurement]) -> list[Measurement]:
    """Return the frames that give a visit's temperatures: in °C and at rest, if there are such."""

    def kind(each: Measurement) -> tuple[bool, ...]:
        is_cooled = each.image.protocol is ImagingProtocol.DYNAMIC
        return each.image.scan.unit != Unit.CELSIUS, is_cooled, len(each.circles) < len(Side)

    frontal = [m for m in measurements if m.image.view is View.FRONTAL and m.is_sound and m.circles]
    best = [each for each in frontal if kind(each) == min(map(kind, frontal))]
    best = [each for each in best if each.series] or best  # of a sequence, its reference
    return best[:: 1 + len(best) // (_MOST_FRAMES + 1)]


def temperatures_of(
    measurements: Sequence[Measurement], read: Callable[[Image], Thermogram] = read_image
) -> Temperatures:
    """Average a visit's frontal frames."""
    frames: list[dict[Side, SmallPatch]] = []
    why = reasons(measurements) or "there is no frontal image."
    for each in frontal_frames(measurements):
        try:
            breasts = small_patches(cut_patches(thermogram := read(each.image), each.circles))
        except (ReadError, RegionError) as error:
            why = " ".join(str(error).split())
            continue
        if not frames:
            unit, misplaced = thermogram.unit, list(_misplaced(thermogram, each.circles))
        frames.append(breasts)
    if not frames:
        return Temperatures(reason=why)
    sites = np.array([list(map(site_temperatures, each.values())) for each in frames])
    means = sites.mean(axis=0) if unit is Unit.CELSIUS else as_levels(sites.mean(axis=0))
    found = Temperatures(
        unit=unit,
        frames=len(frames),
        nipples={side: nipple_of(patch, side) for side, patch in frames[0].items()},
        breasts={side: _by_site(own) for side, own in zip(frames[0], means, strict=True)},
    )
    if len(frames[0]) < len(Side):
        return replace(found, reason="she has one breast, so there is no difference.")
    gaps = np.column_stack([sites[:, 0] - sites[:, 1], np.full(len(frames), np.nan)])
    shifts = np.full((len(misplaced), len(SITES) + 1), np.nan)
    for shift, (side, patch) in zip(shifts, misplaced, strict=True):
        shift[:-1] = site_temperatures(patch) - sites[0, list(Side).index(side)]
    excesses = list(map(Excess.of, frames))
    mean = Excess(
        *(np.mean(own, axis=0) for own in zip(*(vars(e).values() for e in excesses), strict=True))
    )
    if place := mean.warmest_spot():
        found = replace(found, spot=Spot(place.side, mean.width(place), *mean.position(place)))
        gaps[:, -1] = [each.heights(place)[1] for each in excesses]
        shifts[:, -1] = [
            Excess.of({**frames[0], s: p}).heights(place)[1] - gaps[0, -1] for s, p in misplaced
        ]
        # What was given back for the smoothing is an estimate, and may be wrong by all of it.
        restored = np.ptp(mean.heights(place))
        shifts = np.vstack([shifts, [*np.zeros(len(SITES)), restored / Z]])
    scale = 1 if unit is Unit.CELSIUS else 1 / PER_LEVEL
    values, reaches = scale * gaps.mean(axis=0), scale * _uncertainty(gaps, shifts)
    differences = zip(
        (*SITES, SPOT), map(Difference, values.tolist(), reaches.tolist(), strict=True), strict=True
    )
    return replace(found, differences={n: d for n, d in differences if math.isfinite(d.value)})


def _misplaced(thermogram: Thermogram, circles: Circles) -> Iterator[tuple[Side, SmallPatch]]:
    """Each breast with its circle moved outwards, moved down, and enlarged."""
    for side, circle in circles.items():
        (x, y, radius), step = (circle.x, circle.y, circle.radius), _MISPLACED * circle.radius
        outwards = step if side is Side.LEFT else -step
        for own in ((x + outwards, y, radius), (x, y + step, radius), (x, y, radius + step)):
            with suppress(RegionError):
                yield side, small_patches(cut_patches(thermogram, {side: Circle(*own)}))[side]


def _uncertainty(frames: Doubles, shifts: Doubles) -> Doubles:
    """Add the variance of the frames' mean to that from the circles. Both have a row each."""
    # As if two more frames had varied as usual, since a few frames may agree by chance.
    squares = np.square(frames - frames.mean(axis=0)).sum(axis=0) + 2 * _BETWEEN_FRAMES**2
    between = squares / (len(frames) + 1) / len(frames)
    # Sorted, so that a mirror image adds the same numbers in the same order.
    return np.asarray(Z * np.sqrt(between + np.nansum(np.sort(np.square(shifts), axis=0), axis=0)))


def _by_site(values: Doubles) -> dict[str, float]:
    return {
        site: value
        for site, value in zip(SITES, values.tolist(), strict=True)
        if math.isfinite(value)
    }


def change(before: Difference, after: Difference) -> Difference:
    """Return how a difference has changed between two visits."""
    return Difference(after.value - before.value, math.hypot(before.uncertainty, after.uncertainty))
