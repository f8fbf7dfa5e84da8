"""What each method responds to, on both real cohorts: ``python -m benchmarks.robustness``.

Every DMR-IR patient's picture is changed and saved. A model that never saw her scores that file.
"""

import math
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl

import mastotherm
from benchmarks.data import reference_data
from mastotherm import Circle, Model, Side, Study, Thermogram
from mastotherm.evaluation.splits import Plan
from mastotherm.models.patients import labels_of
from mastotherm.pipeline import changes
from mastotherm.statistics.metrics import auc

METHODS = ("paper", "blend:paper+thermal", "default")
OPTIONS = {"repeats": 5, "seed": 2027}


def dead_pixels(scene: changes.Scene, rng: np.random.Generator) -> changes.Scene:
    values = scene[0].values
    return Thermogram(np.where(rng.random(values.shape) < 1e-4, np.nan, values)), {}


CAMERAS = {
    **{f"blur {s} px": partial(changes.blur, sigma=s) for s in (0.6, 1.2)},
    **{f"noise {s} °C": partial(changes.noise, sigma=s) for s in (0.03, 0.08)},
    "rounding": changes.rounding,
    **{f"size {s:.0%}": partial(changes.resize, share=s) for s in (0.8, 0.5)},
    **{f"offset {d:+} °C": partial(changes.offset, degrees=d) for d in (1, -1)},
    "shift 15 px": changes.shift,
    "hot object": changes.heater,
    "dead pixels": dead_pixels,
}


def ellipse(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    return np.exp(-((along / 0.3) ** 2 + (across / 0.17) ** 2) / 2)


def deep_source(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The skin's warming above a point source at a depth of 0.25 radii."""
    return 1 / (1 + (along**2 + across**2) / 0.25**2)


def plateau(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    return 1 / (1 + ((along**2 + across**2) / 0.3**2) ** 4)


def cone(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    return np.clip(1 - np.hypot(along, across) / 0.5, 0, 1)


def twin(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    return np.exp(-((abs(along) - 0.2) ** 2 + across**2) / (2 * 0.14**2))


def plant(shape: Callable, picture: Thermogram, breast: Circle, rng) -> Thermogram:
    """Add a lesion of 2 °C within half a radius of the centre, turned at random."""
    y, x = np.indices(picture.values.shape, np.float32, sparse=True)
    place, turn = np.exp(1j * rng.uniform(0, math.tau, 2)).astype(np.complex64)
    plane = (x - breast.x + 1j * (y - breast.y)) / breast.radius - place * rng.random() ** 0.5 / 2
    plane *= turn
    return Thermogram((picture.values + 2 * shape(plane.real, plane.imag)).astype(np.float32))


#: No method trains on lesions. The default's prior was chosen by looking at all but the last two.
LESIONS = {
    "round lesion": changes.plant_lesion,
    **{
        f"{s.__name__} lesion": partial(plant, s)
        for s in (ellipse, deep_source, plateau, cone, twin)
    },
}


def real_studies(data: Path, folder: Path) -> tuple[Study, Study]:
    """Import DMR-IR, and Cali with its circles."""
    dmr, cali = Study(folder / "dmr-ir"), Study(folder / "cali")
    dmr.import_images(data / "dmr-ir/frontal", labels=data / "dmr-ir/clinical.csv")
    cali.import_images(
        data / "cali/frontal", labels=data / "cali/diagnoses.csv", circles=data / "cali/circles.csv"
    )
    return dmr, cali


def changed_exams(study: Study, names: Sequence[str], folder: Path) -> tuple[dict, dict]:
    """Return the exams under each change, and the side of each healthy woman's lesions."""
    rng, sides = np.random.default_rng(2027), {}
    paths = {image.name: image.path for exam in study.exams() for image in exam.images}
    circles = {(i, s): Circle(*c) for i, s, *c in study.circles(located=True)[:, :5].rows()}
    for patient in study.cohort("paper").voters:
        image = patient.frames[0].image
        picture = mastotherm.read_thermogram(paths[image])
        versions = {"unchanged": picture}
        versions |= {n: CAMERAS[n]((picture, {}), rng)[0] for n in names if n in CAMERAS}
        if not patient.label:
            sides[patient.id] = side = list(Side)[rng.integers(2)]
            breast = circles[image, side]
            versions |= {n: LESIONS[n](picture, breast, rng) for n in names if n in LESIONS}
        for name, each in versions.items():
            (own := folder / name / patient.id).mkdir(parents=True)
            np.save(own / "frontal.npy", each.values)
    return {name: mastotherm.read_exams(folder / name) for name in ("unchanged", *names)}, sides


def responses(study: Study, method: str, exams: dict, sides: dict, cache: dict) -> pl.DataFrame:
    """Return what each change did to the patients who had a score before it."""
    whole, patients = study.train(method, **OPTIONS), study.cohort(method).voters
    (folds,), tables = Plan(repeats=1, seed=OPTIONS["seed"]).deal(patients), []
    for fold in np.unique(folds):
        held_out = {patient.id for patient in compress(patients, folds == fold)}
        fit = Model.fit(whole.method, list(compress(patients, folds != fold)), seed=0)
        model = replace(whole, method=fit.method, distribution=fit.distribution)
        for name, everyone in exams.items():
            own = [exam for exam in everyone if exam.patient in held_out]
            scored = model.predict(own, jobs=1, cache=cache).patients
            tables.append(scored.with_columns(change=pl.lit(name)))
    table, score = pl.concat(tables), pl.col("probability")
    before = table.filter(score.is_not_null(), change="unchanged")
    planted = pl.col("patient").replace_strict({p: str(s) for p, s in sides.items()}, default=None)
    flipped, was_clear = pl.col("decision") != pl.col("decision_0"), pl.col("decision_0") == 0
    return (
        table.join(before, "patient", suffix="_0", maintain_order="left")
        .group_by("change", maintain_order=True)
        .agg(
            patients=pl.len(),
            declined=score.is_null().sum() / pl.len(),
            flipped=flipped.sum() / pl.len(),
            raised=(score > pl.col("probability_0")).sum() / pl.len(),
            side=(pl.col("side") == planted).sum() / pl.len(),
            turned=(flipped & was_clear).sum() / was_clear.sum(),
        )
    )


def transfer(source: Study, target: Study) -> float:
    """The default's AUC on the other cohort, as if grey levels were nominal °C."""
    fit = mastotherm.make_method("default").fit(source.cohort().voters, seed=0)
    (group,) = fit.learnt
    patients = [
        replace(patient, frames=[replace(frame, group=group) for frame in patient.frames])
        for patient in target.cohort().voters
    ]
    scores = [each.probability for each in fit.score(patients)]
    return auc(labels_of(patients), np.array(scores)).value


def main(folder: Path) -> None:
    dmr, cali = real_studies(reference_data() or sys.exit("Set MASTOTHERM_DATA."), folder)
    exams, sides = changed_exams(dmr, [*CAMERAS, *LESIONS], folder / "changed")
    cache: dict = {}
    for method in METHODS:
        for study in (dmr, cali):
            found = study.evaluate(method, **OPTIONS).to_json()
            print(method, study.folder.name, found["patients"], found["probes"]["sentence"])
            print(f"  {found['audit']['sentence']}")
            for name in ("auc", "accuracy", "sensitivity", "specificity", "side", "warmer_side"):
                print(f"  {name} {found.get(name)}")
        with pl.Config(tbl_rows=-1, float_precision=3):
            print(responses(dmr, method, exams, sides, cache), flush=True)
    print(f"DMR-IR to Cali {transfer(dmr, cali):.3f}, Cali to DMR-IR {transfer(cali, dmr):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
