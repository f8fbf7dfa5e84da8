"""What a drift with the date costs, and what balancing recovers: ``python -m benchmarks.drift``.

Each method learns from a cohort whose sick patients came later, once with a steady camera and once
with one that grew warmer and noisier. It is tested on other patients, without either flaw.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import mastotherm
from mastotherm.models.patients import labels_of
from mastotherm.statistics.differences import auc_difference
from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.metrics import auc
from mastotherm.synthetic import SyntheticCohort

PLAIN = SyntheticCohort(patients=300, frontal_frames=1, side_views=False)
#: The cohort with a steady camera, and the drift.
CASES = {
    "moderate": (replace(PLAIN, tumour_strength=1.5, date_bias=2), {"drift": 4, "noise_drift": 1}),
    "severe": (replace(PLAIN, tumour_strength=1, date_bias=3), {"drift": 6, "noise_drift": 3}),
}
SEEDS = (101, 102, 103)


def study_of(cohort: SyntheticCohort, folder: Path) -> mastotherm.Study:
    mastotherm.write_cohort(cohort, folder, marked=0, format="npy")
    study = mastotherm.Study(folder / "study")
    study.import_images(folder / "images", labels=folder / "diagnoses.csv")
    return study


def main(cohort: SyntheticCohort, drift: dict[str, float], folder: Path) -> None:
    test = study_of(replace(cohort, patients=600, date_bias=0, seed=100), folder / "test")
    steady, drifting = (
        [study_of(replace(cohort, seed=s, **own), folder / f"{s}-{len(own)}") for s in SEEDS]
        for own in ({}, drift)
    )
    after_drift = {}
    for name in ("paper", "blend", "default"):
        tested = test.cohort(name).voters
        labels, areas = labels_of(tested), []
        for studies, balance_on in ((steady, []), (drifting, []), (drifting, ["date"])):
            method = mastotherm.make_method(name, balance_on=balance_on)
            fits = (method.fit(study.cohort(method).voters, seed=0) for study in studies)
            scores = np.array([[each.probability for each in fit.score(tested)] for fit in fits])
            areas.append(np.mean([auc(labels, row).value for row in scores]))
            if studies is drifting and not balance_on:
                after_drift[name] = scores
        clean, drifted, balanced = areas
        print(
            f"{name:8} steady {clean:.3f}  drifting {drifted:.3f}  balanced {balanced:.3f}", end=""
        )
        print(f"  recovered {balanced - drifted:+.3f} of {clean - drifted:.3f}")
    gain = auc_difference(Pairs.within(labels), after_drift["default"], after_drift["paper"])
    print(f"After the drift, the default gains {gain.value:.3f} ({gain.low:.3f}–{gain.high:.3f})")


if __name__ == "__main__":
    for case, settings in CASES.items():
        print(case)
        with tempfile.TemporaryDirectory() as scratch:
            main(*settings, Path(scratch))
