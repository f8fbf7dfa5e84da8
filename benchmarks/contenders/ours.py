"""mastotherm, through its public calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mastotherm import Circle, Side, Thermogram, cut_patches
from mastotherm.features import FAMILIES, PaperFeatures

ON_LEVELS = ("ngtdm", "glszm", "sfm")


def calls(case: dict[str, Any]) -> dict[str, Callable[[], Any]]:
    found: dict[str, Callable[[], Any]] = {
        family.name: partial(
            family, case["grey" if family.name in ON_LEVELS else "image"], case["mask"]
        )
        for family in FAMILIES
    }
    if "temperatures" in case:
        thermogram, features = Thermogram(case["temperatures"]), PaperFeatures(levels=256)
        circles = {
            side: Circle(*row) for side, row in zip(Side, case["circles"].tolist(), strict=True)
        }
        found["image"] = lambda: features.extract(cut_patches(thermogram, circles))
    return found


def values(calls: dict[str, Callable[[], Any]]) -> dict[str, float]:
    return {
        f"{family}_{name}": value
        for family in ("fos", "ngtdm", "glszm")
        for name, value in calls[family]().items()
    }
