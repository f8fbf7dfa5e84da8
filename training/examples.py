"""The pictures that the locator learns from. No diagnosis is read."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import polars as pl

from mastotherm import Side, View, read_thermogram
from mastotherm.core.types import Floats
from mastotherm.synthetic import SyntheticCohort

FOLDS = 5
SIZE = (192, 144)  # twice the network's, so that warping loses little
#: What is located, each for the left and the right side. Only the first is shipped.
TARGETS = ("circle", "breast", "nipple", "armpit")
_INCOMPLETE = "mastectomy|absent|dressing"


@dataclass(frozen=True, kw_only=True, eq=False)
class Example:
    values: Floats
    view: View
    #: (targets, sides, [x, y, radius]) in the pixels of ``values``; NaN where not known.
    marks: Floats
    incomplete: bool = False
    name: str = ""
    fold: int = -1


def patient_folds(dmr: Path) -> dict[str, int]:
    """For each patient, the number of the one network that never sees her."""
    marked = {name.split("/")[0] for name in pl.read_csv(dmr / "circles-frontal.csv")["image"]}
    patients = {path.name for folder in ("frontal", "side") for path in (dmr / folder).iterdir()}
    # Patients with reference circles come first, so that they are dealt out evenly.
    in_order = sorted(patients, key=lambda patient: (patient not in marked, patient))
    return {patient: number % FOLDS for number, patient in enumerate(in_order)}


def real_examples(data: Path) -> list[Example]:
    dmr = data / "dmr-ir"
    marks = defaultdict(lambda: np.full((len(TARGETS), 2, 3), np.nan, np.float32))
    for folder in ("frontal", "side"):
        for image, side, *circle in pl.read_csv(dmr / f"circles-{folder}.csv").rows():
            marks[f"{folder}/{image}"][0, list(Side).index(side)] = circle
    for image, part, side, x, y, width, height in pl.read_csv(dmr / "landmarks.csv").rows():
        marks[image][TARGETS.index(part), list(Side).index(side)] = (
            x,
            y,
            (width * height) ** 0.5 / 2,
        )
    flaws = pl.read_csv(dmr / "flaws.csv", columns=["image", "flaw"])
    incomplete = set(flaws.filter(pl.col("flaw").str.contains(_INCOMPLETE))["image"])
    paths = sorted([*dmr.glob("frontal/*/*"), *dmr.glob("side/*/*")])
    fold_of, examples = patient_folds(dmr), []
    for path in paths:
        name, thermogram = path.relative_to(dmr).as_posix(), read_thermogram(path)
        shrink = SIZE[0] / thermogram.values.shape[1]
        examples.append(
            Example(
                values=cv2.resize(thermogram.values, SIZE, interpolation=cv2.INTER_AREA),
                view=View(path.stem[-6:]) if name.startswith("side") else View.FRONTAL,
                marks=(marks[name] + (0.5, 0.5, 0)) * shrink - (0.5, 0.5, 0),
                incomplete=name in incomplete,
                name=name,
                fold=fold_of[path.parent.name],
            )
        )
    return examples


def synthetic_examples() -> list[Example]:
    examples = []
    for patient in SyntheticCohort(patients=120, frontal_frames=1, shape=SIZE[::-1], seed=2027):
        for image in patient.images():
            marks = np.full((len(TARGETS), 2, 3), np.nan, np.float32)
            for side, circle in image.circles.items():
                marks[0, list(Side).index(side)] = circle.x, circle.y, circle.radius
            examples.append(Example(values=image.thermogram.values, view=image.view, marks=marks))
    return examples
