"""The whole job at the paper's size, beside the usual stack: ``python -m benchmarks.study FOLDER``.

FOLDER keeps the cohort, 11 GB of text, for later runs.
"""

import shutil
import sys
import tempfile
import time
from itertools import compress, islice
from pathlib import Path
from statistics import fmean

import joblib
import numpy as np
from sklearn.ensemble import RandomForestClassifier

import mastotherm
from benchmarks import peers
from benchmarks.cases import whole_image
from benchmarks.jobs import cohort_in, cost, evaluating, importing
from benchmarks.timing import seconds
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.splits import Plan
from mastotherm.models.patients import Patient, labels_of, vote
from mastotherm.statistics.metrics import basic_metrics
from mastotherm.synthetic import SyntheticCohort

CORES = joblib.cpu_count()
SAMPLE = 3  # images for pyfeats


def main(folder: Path) -> None:
    cohort = cohort_in(folder, 400, (480, 640), "txt")
    with tempfile.TemporaryDirectory(dir=folder) as name:
        study = (scratch := Path(name)) / "study"
        compile_kernels(scratch / "small")
        imported = importing(cohort, study)
        untouched = shutil.copytree(study, scratch / "second")  # so that no job helps the other
        jobs = {
            "the default": imported + cost("evaluate", study, "--repeats", 1),
            "paper": importing(cohort, scratch / "third", "paper") + evaluating(scratch / "third"),
            "paper, not named early": imported + evaluating(untouched),
        }
        evaluating(untouched, "the same again")
        cost("train", study, "--repeats", 1, "--out", scratch / "model")
        scoring = ("predict", scratch / "model", min((cohort / "images").iterdir()))
        patient = cost(*scoring, "--out", scratch / "scores", label="predict, one patient")
        other_commands(cohort, study, scratch)

        patients = mastotherm.Study(untouched).cohort("paper").voters
        forests = compare_forests(patients)
        reading, breast = stack_seconds(sorted(cohort.glob("images/*/*.1.1.S.*")), scratch)
    frames = [frame for each in patients for frame in each.frames]
    breasts = sum(2 if frame.group == "frontal" else 1 for frame in frames)
    stack = (len(frames) * reading + breasts * breast) / CORES + forests
    print(f"\nThe stack, extrapolated: {stack:,.0f} s")
    for name, job in jobs.items():
        print(f"{f'The whole job, {name}':44}{job}, {stack / job.seconds:.0f} times as fast")
    print(f"One patient takes as long as pyfeats for {patient.seconds / breast / 2:.2f} images")


def compile_kernels(folder: Path) -> None:
    """They are compiled once after an install, which is no part of a study."""
    mastotherm.write_cohort(SyntheticCohort(patients=24, shape=(120, 160)), folder, marked=0)
    study = mastotherm.Study(folder / "study", jobs=1)
    study.import_images(folder / "images", labels=folder / "diagnoses.csv")
    study.evaluate("paper", folds=2, repeats=1)


def other_commands(cohort: Path, study: Path, scratch: Path) -> None:
    images = cohort / "images"
    cost("predict", scratch / "model", study, "--out", scratch / "all", label="predict, the study")
    cost("compare", study, "--repeats", 1, "--method", "default", label="compare with paper")
    cost("import", images, "--study", study, label="import again")
    cost("check", study)
    cost("features", study, "--out", scratch / "f.parquet", label="features, cached")
    cost("circles", study, "--out", scratch / "circles.csv")
    cost("exclude", study, "synthetic-001")
    cost("include", study, "synthetic-001")
    cost("relink", study, images, images)
    cost("inspect", min(images.glob("*/*")))


def stack_seconds(frontal: list[Path], scratch: Path) -> tuple[float, float]:
    """On one core, to read an image and to measure a breast. Locating it is free."""
    cases = []
    for number, path in enumerate(islice(frontal, 0, None, len(frontal) // SAMPLE + 1)):
        marked = mastotherm.read_thermogram(path), mastotherm.inspect(path).circles
        cases.append(scratch / f"{number}.npz")
        np.savez(cases[-1], **whole_image(marked))
    images = [each["seconds"]["image"] for each in peers.run("pyfeats", cases)]
    print(f"pyfeats takes {fmean(images):.1f} s for a frontal image")
    return seconds(lambda: np.loadtxt(frontal[0])), fmean(images) / 2


def compare_forests(patients: list[Patient]) -> float:
    """Both cross-validate the same features on the same folds. Returns the plain one's seconds."""
    labels, started = labels_of(patients), time.perf_counter()
    ours = Validator(plan=Plan(repeats=1)).cross_validate(mastotherm.make_method("paper"), patients)
    halfway, plain = time.perf_counter(), np.empty((2, len(patients)))
    for held_out in (ours.folds[0] == fold for fold in np.unique(ours.folds)):
        parts = (list(compress(patients, chosen)) for chosen in (~held_out, held_out))
        plain[:, held_out] = np.transpose(plain_forests(*parts))
    times = halfway - started, time.perf_counter() - halfway
    scores = (ours.probabilities[0], ours.decisions[0]), plain
    for name, spent, own in zip(("Ours", "The plain forest"), times, scores, strict=True):
        found = basic_metrics(labels, *own)
        print(f"{name:18}{spent:7.1f} s", *(f"{key} {found[key].value:.4f}" for key in found))
    print(f"Cross-validation alone is {times[1] / times[0]:.1f} times as fast")
    return times[1]


def plain_forests(training: list[Patient], tested: list[Patient]) -> list[tuple[float, int]]:
    """scikit-learn's defaults on every image of a view group, on all cores, and then the vote."""
    chance = {}
    for group in training[0].groups:
        rows = [(f.features, p.label) for p in training for f in p.only([group]).frames]
        forest = RandomForestClassifier(500, n_jobs=CORES, random_state=0)
        forest.fit(*map(np.array, zip(*rows, strict=True)))
        frames = [frame for patient in tested for frame in patient.only([group]).frames]
        chance |= zip(frames, forest.predict_proba([f.features for f in frames])[:, 1], strict=True)
    votes = (vote(patient, [chance[frame] for frame in patient.frames]) for patient in tested)
    return [(score.probability, score.decision) for score in votes]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
