"""The shipped locator on patients that it has not seen: ``python -m benchmarks.locator``."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.data import reference_data
from benchmarks.timing import seconds
from mastotherm import Circle, Side, Thermogram, View, cut_patches, read_thermogram
from mastotherm.core.types import Unit
from mastotherm.features import PaperFeatures
from mastotherm.regions.detector import Detector, shipped
from training.examples import patient_folds


def pictures(data: Path) -> Iterator[tuple[str, Thermogram, View, Detector]]:
    """Each with the one network that never saw its patient."""
    fold_of = patient_folds(data / "dmr-ir")
    for path in sorted([*data.glob("dmr-ir/frontal/*/*"), *data.glob("dmr-ir/side/*/*")]):
        name, thermogram = path.relative_to(data / "dmr-ir").as_posix(), read_thermogram(path)
        member = shipped().members[fold_of[path.parent.name]]
        view = View(path.stem[-6:]) if name.startswith("side") else View.FRONTAL
        yield name, thermogram, view, Detector([member])


def scores(data: Path) -> dict[str, list[float]]:
    """Dice for each breast, and for each picture whether its view was right."""
    dmr, reference = data / "dmr-ir", defaultdict(dict)
    for folder in ("frontal", "side"):
        for image, side, *circle in pl.read_csv(dmr / f"circles-{folder}.csv").rows():
            reference[f"{folder}/{image}"][Side(side)] = Circle(*circle)
    flawed, found = set(pl.read_csv(dmr / "flaws.csv")["image"]), defaultdict(list)
    for name, thermogram, view, network in pictures(data):
        kind, detection, values = (
            name.partition("/")[0],
            network.detect(thermogram),
            thermogram.values,
        )
        if name not in flawed:
            circles = detection.circles(view)
            found[f"{kind} Dice"] += [
                circles[side].dice(each) for side, each in reference[name].items()
            ]
        if view is View.FRONTAL:
            grey = (
                np.interp(values, np.percentile(values, (0.5, 99.9)), (0, 255)).round().astype("f4")
            )
            other, its_view, label = Thermogram(grey, Unit.GREY), view, "frontal view, grey"
        else:
            other, its_view, label = (
                replace(thermogram, values=values[:, ::-1]),
                view.mirrored,
                "side view, mirrored",
            )
        found[f"{kind} view"].append(detection.torso and detection.view is view)
        second = network.detect(other)
        found[label].append(second.torso and second.view is its_view)
    return found


def main() -> None:
    data = reference_data() or sys.exit("Set MASTOTHERM_DATA.")
    for name, values in scores(data).items():
        tail = f", 5th percentile {np.percentile(values, 5):.3f}" if "Dice" in name else ""
        print(f"{name:20} mean {np.mean(values):.3f} of {len(values)}{tail}")
    new = Thermogram(read_thermogram(min(data.glob("dmr-ir/frontal/*/*"))).values + np.float32(0.1))
    circles = shipped().detect(new).circles(View.FRONTAL)
    locating = seconds(partial(shipped().look, new))
    extracting = seconds(lambda: PaperFeatures().extract(cut_patches(new, circles)))
    print(
        f"A new picture: {locating * 1000:.1f} ms to locate, {extracting * 1000:.1f} ms to extract"
    )


if __name__ == "__main__":
    main()
