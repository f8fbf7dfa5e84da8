"""How a visit's breasts rewarm after cooling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mastotherm.core.errors import ReadError, RegionError
from mastotherm.core.types import Side, Unit
from mastotherm.pipeline.measuring import Measurement, with_rewarming
from mastotherm.pipeline.scanning import read_image
from mastotherm.regions.patches import cut_patches
from mastotherm.regions.rewarming import LONGEST, Rewarming


class Curve(NamedTuple):
    """A breast's median temperature in each frame, and the medians of its fitted maps."""

    seconds: Sequence[float]
    values: Sequence[float]
    rise: float
    rate: float
    #: None if the skin does not clearly warm.
    time_constant: float | None


@dataclass(frozen=True, eq=False)
class Rewarmed:
    """The first usable sequence of a visit."""

    unit: Unit
    curves: Mapping[Side, Curve]
    #: Only while a picture is drawn from them.
    maps: Mapping[Side, Rewarming]

    @classmethod
    def of(cls, measurements: Sequence[Measurement]) -> Self | str | None:
        """Fit it, or say why that failed. Without a sequence, return None."""
        if not (each := next((m for m in measurements if m.series and m.is_sound), None)):
            return None
        try:
            reference = read_image(each.image)
            patches = with_rewarming(cut_patches(reference, each.circles), reference, each)
        except (ReadError, RegionError) as error:
            return " ".join(str(error).split())
        fits = {side: patch.rewarming for side, patch in patches.items() if patch.rewarming}
        return cls(reference.unit, {side: _curve(fit) for side, fit in fits.items()}, fits)

    def without_maps(self) -> Self:
        """Return a copy that is small enough to keep for many patients."""
        return replace(self, maps={})


def _curve(fit: Rewarming) -> Curve:
    maps = fit.rise(), fit.rate, fit.time_constant
    rise, rate, tau = (float(np.median(each[fit.mask])) for each in maps)
    return Curve(
        fit.seconds.tolist(), fit.curve.tolist(), rise, rate, tau if tau < LONGEST else None
    )
