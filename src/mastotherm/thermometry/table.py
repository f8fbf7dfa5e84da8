"""The temperatures of many visits, and their table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from mastotherm.core.display import Facts, Summarised
from mastotherm.core.exams import Exam
from mastotherm.core.types import Side, Unit
from mastotherm.pipeline.measuring import Measurement, has_lone_breast, noticed
from mastotherm.thermometry.breasts import SITES, WHOLE
from mastotherm.thermometry.reference import Reference
from mastotherm.thermometry.rewarming import Rewarmed
from mastotherm.thermometry.visits import SPOT, Difference, Temperatures, change

_OF_A_SITE = ("left_c", "right_c", "difference_c", "uncertainty_c", "percentile")
_CHANGES = ("change_c", "change_uncertainty_c", "change_exceeds")


def _column(site: str, name: str) -> str:
    return name if site == WHOLE else f"{site}_{name}"


COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("patient", "visit"), str),
    **{_column(site, n): int if n == "percentile" else float for site in SITES for n in _OF_A_SITE},
    **{"spot_side": str, "spot_c": float, "spot_uncertainty_c": float, "spot_percentile": int},
    **{"spot_size": float, "spot_clock": int, "warmer_side": str},
    **{_column(s, n): bool if "exceeds" in n else float for s in (*SITES, SPOT) for n in _CHANGES},
    **dict.fromkeys(("left_grey", "right_grey", "difference_grey", "uncertainty_grey"), float),
    **{"date": pl.Date, "frames": int},
    **dict.fromkeys(("unit", "reference", "reason", "warnings"), str),
    **{
        f"{side}_{name}": float for name in ("rise_c", "rate_c", "time_constant_s") for side in Side
    },
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeasuredVisit(Summarised):
    """One visit's temperatures, beside those of her visit before."""

    exam: Exam
    measurements: Sequence[Measurement]
    temperatures: Temperatures
    reference: Reference
    #: Of her last earlier visit that has differences in °C.
    previous: Temperatures | None = None
    rewarmed: Rewarmed | None = None

    def _facts(self) -> Facts:
        row = self.row()
        return {
            name: row[name]
            for name in ("patient", "visit", "left_c", "right_c", "difference_c", "reason")
        }

    @cached_property
    def changes(self) -> dict[str, Difference]:
        """How each difference has changed. A spot or a nipple must be in the same place."""
        now, before = self.temperatures, self.previous
        if not before or now.unit is not Unit.CELSIUS:
            return {}
        return {
            s: change(before.differences[s], now.differences[s]) for s in now.comparable(before)
        }

    @cached_property
    def lone_breast(self) -> bool:
        """Whether a breast seems absent, so that healthy women with two are no reference."""
        return has_lone_breast(self.measurements)

    @property
    def warmer_side(self) -> Side | None:
        whole = self.temperatures.differences.get(WHOLE)
        return (Side.LEFT if whole.value > 0 else Side.RIGHT) if whole and whole.value else None

    @property
    def warnings(self) -> list[str]:
        return noticed(self.measurements) if self.temperatures.frames else []

    def percentile(self, site: str) -> int | None:
        """Return the share of the reference's women, in percent, with a smaller difference."""
        return None if self.lone_breast else self.reference.percentile(self.temperatures, site)

    def row(self) -> dict[str, Any]:
        """Return the `COLUMNS` that it has. Grey levels are never under a name in °C."""
        own, row = self.temperatures, dict[str, Any]()
        unit = "c" if own.unit is Unit.CELSIUS else "grey"
        for side, sites in own.breasts.items():
            row |= {_column(site, f"{side}_{unit}"): value for site, value in sites.items()}
        for site, (value, uncertainty) in own.differences.items():
            row[f"spot_{unit}" if site == SPOT else _column(site, f"difference_{unit}")] = value
            row[_column(site, f"uncertainty_{unit}")] = uncertainty
            row[_column(site, "percentile")] = self.percentile(site)
        for site, each in self.changes.items():
            row |= zip(
                (_column(site, name) for name in _CHANGES), (*each, each.exceeds), strict=True
            )
        for side, curve in self.rewarmed.curves.items() if self.rewarmed else ():
            row[f"{side}_time_constant_s"] = curve.time_constant
            if self.rewarmed and self.rewarmed.unit is Unit.CELSIUS:
                row |= {f"{side}_rise_c": curve.rise, f"{side}_rate_c": curve.rate}
        if spot := own.spot:
            row |= {"spot_side": str(spot.side), "spot_size": spot.size, "spot_clock": spot.clock}
        row |= {
            "patient": self.exam.patient,
            "visit": self.exam.visit,
            "warmer_side": self.warmer_side and str(self.warmer_side),
            "date": self.exam.date,
            "frames": own.frames,
            "unit": own.unit and str(own.unit),
            "reference": None if self.percentile(WHOLE) is None else str(self.reference),
            "reason": own.reason,
            "warnings": " ".join(self.warnings) or None,
        }
        return {
            name: round(v, 3) if isinstance(v := row.get(name), float) else v for name in COLUMNS
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Measurements(Summarised):
    """What `measure` returns."""

    visits: Sequence[MeasuredVisit]
    reference: Reference
    synthetic: bool

    def _facts(self) -> Facts:
        return {
            "visits": f"{len(self.visits):,}",
            "reference": self.reference,
            "data": "synthetic" if self.synthetic else None,
        }

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each visit, as in ``measurements.csv``."""
        return pl.DataFrame([visit.row() for visit in self.visits], schema=COLUMNS)
