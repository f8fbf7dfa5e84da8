"""The reference cohort, for benchmarks and tests."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mastotherm import Circle, Side, Thermogram, read_thermogram
from mastotherm.io.annotations import read_annotations

Marked = tuple[Thermogram, dict[Side, Circle]]


def reference_data() -> Path | None:
    return Path(folder) if (folder := os.environ.get("MASTOTHERM_DATA")) else None


def marked_images(data: Path, *, every: int = 1) -> Iterator[Marked]:
    """The DMR-IR frontal images that have reference circles, with those."""
    circles: dict[str, dict[Side, Circle]] = defaultdict(dict)
    for mark in read_annotations(data / "dmr-ir/circles-frontal.csv"):
        circles[mark.image][mark.side] = mark.circle
    for name in list(circles)[::every]:
        yield read_thermogram(data / "dmr-ir/frontal" / name), circles[name]
