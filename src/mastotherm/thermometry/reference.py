"""Where a difference lies among those of healthy women."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from mastotherm.core.types import Unit
from mastotherm.thermometry.breasts import SITES, WHOLE
from mastotherm.thermometry.visits import SPOT, Temperatures

FEWEST_HEALTHY = 20
SHIPPED = Path(__file__).with_name("dmr-ir.json")

_PERCENTS = (*range(0, 95, 5), 95, 97.5, 100)


@dataclass(frozen=True)
class Reference:
    """The sizes of the differences in a cohort of healthy women."""

    name: str
    women: int
    #: By site, the size in °C at each of some fixed percentiles.
    sizes: Mapping[str, Sequence[float]]

    @classmethod
    def of(cls, name: str, healthy: Iterable[Temperatures]) -> Self | None:
        """Summarise one visit of each woman, or return None if too few have temperatures."""
        usable = [own for own in healthy if own.unit is Unit.CELSIUS and WHOLE in own.differences]
        if len(usable) < FEWEST_HEALTHY:
            return None
        sizes = {
            site: [abs(own.differences[site].value) for own in usable if site in own.differences]
            for site in (*SITES, SPOT)
        }
        sizes[SPOT] += [0] * (len(usable) - len(sizes[SPOT]))  # those who have none
        quantiles = {
            s: np.percentile(own, _PERCENTS).round(3).tolist() for s, own in sizes.items() if own
        }
        return cls(name, len(usable), quantiles)

    def percentile(self, visit: Temperatures, site: str) -> int | None:
        """Return the share of these women, in percent, whose difference at a site is smaller."""
        if (
            visit.unit is not Unit.CELSIUS
            or site not in visit.differences
            or site not in self.sizes
        ):
            return None
        return round(
            float(np.interp(abs(visit.differences[site].value), self.sizes[site], _PERCENTS))
        )

    def __str__(self) -> str:
        return f"{self.women:,} healthy women of {self.name}"


@cache
def shipped_reference() -> Reference:
    """Return the figures of DMR-IR. ``python -m benchmarks.thermometry --write`` makes them."""
    return msgspec.json.decode(SHIPPED.read_bytes(), type=Reference)
