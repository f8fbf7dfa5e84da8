"""From rendered images to the verdict."""

from dataclasses import replace

import numpy as np
import pytest

import mastotherm
from benchmarks.audit import audits_of_clean_cohorts
from mastotherm.evaluation.audit import audit
from mastotherm.statistics.differences import auc_difference
from mastotherm.synthetic import SyntheticCohort

CLEAN = SyntheticCohort(patients=120, frontal_frames=1, side_views=False, shape=(120, 160))
FLAWS = {
    "date": {"date_bias": 2, "drift": 4},
    "camera": {"camera_bias": 0.7},
    "age": {"age_bias": 20},
}
#: Only the pixels show these two, and only the files' names the third.
HIDDEN = {
    "sharpness": {"focus_bias": 0.7},
    "noise": {"noise_bias": 0.7},
    "protocol": {"protocol_bias": 0.7},
}
MILD = {"date_bias": 1, "drift": 3, "camera_bias": 0.4, "age_bias": 8}


def study_of(folder, **settings):
    format = "txt" if "camera_bias" in settings else "npy"  # only text names its camera
    mastotherm.write_cohort(replace(CLEAN, **settings), folder, marked=0, format=format)
    study = mastotherm.Study(folder / "study")
    study.import_images(folder / "images", labels=folder / "diagnoses.csv")
    return study


def audit_of(folder, method="default", **settings):
    return study_of(folder, **settings).evaluate(method, folds=5, repeats=1).audit


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_planted_flaw_is_caught(flaw, tmp_path):
    """It takes a method that follows the camera. The default scores at chance on a drift."""
    found = audit_of(tmp_path, "blend", tumour_strength=0, **FLAWS[flaw])
    assert found.headline.low > 0.5
    assert (found.verdict, found.decisive.name) == ("explained_by_confounder", flaw)


def test_tumours_beside_all_three_flaws_are_credited(tmp_path):
    found = audit_of(tmp_path, patients=160, **MILD)
    assert set(found.confounders) >= set(FLAWS)
    assert found.verdict == "signal_survives"


@pytest.mark.parametrize(
    "flaw", [*HIDDEN, *(pytest.param(f, marks=pytest.mark.slow) for f in FLAWS)]
)
def test_tumours_beside_each_strong_flaw_are_credited(flaw, tmp_path):
    found = audit_of(tmp_path, **(FLAWS | HIDDEN)[flaw])
    assert (found.verdict, flaw in found.confounders) == ("signal_survives", True)
    assert found.decisive.name == flaw or flaw in HIDDEN


def test_a_protocol_that_only_the_sick_had_is_not_clean(tmp_path):
    study = study_of(tmp_path, patients=30, tumour_strength=0, protocol_bias=1)
    result = study.evaluate("logistic:moments", folds=3, repeats=1)
    assert (result.audit.verdict, result.audit.decisive.name) == ("cannot_tell", "protocol")
    assert "Protocols are mixed: 15 of the patients have dynamic images" in result.audit.sentence
    assert "--protocol" in result.advice.text
    with pytest.raises(mastotherm.MastothermError, match="15 healthy and 0 sick"):
        study.evaluate("logistic:moments", protocol="static")


def test_few_of_200_clean_cohorts_drawn_from_the_same_bodies_are_accused(tmp_path):
    result = study_of(tmp_path).evaluate(folds=2, repeats=1)
    assert result.audit.verdict == "clean"  # her tumour shows in no covariate
    assert result.audit.background.auc.low < 0.5 < result.audit.background.auc.high
    patients, accused = result.cohort.patients, 0
    for rng in map(np.random.default_rng, range(200)):
        chosen = rng.permutation(len(patients))[:80]
        cohort = [replace(patients[index], label=n % 2) for n, index in enumerate(chosen)]
        accused += audit(cohort, rng.random((1, 80))).confounded
    assert accused <= 16


@pytest.mark.slow
def test_few_of_200_separate_clean_cohorts_are_accused():
    audits = list(audits_of_clean_cohorts(200))
    assert sum(each.confounded for each in audits) <= 16
    assert abs(np.mean([each.background.auc.value for each in audits]) - 0.5) < 0.05


@pytest.mark.slow
def test_after_training_on_a_drift_the_default_beats_the_papers_method(tmp_path):
    training = study_of(tmp_path / "drifting", tumour_strength=1.5, seed=1, **FLAWS["date"])
    test = study_of(tmp_path / "steady", tumour_strength=1.5, seed=2)
    default, paper = (
        test.validate(training.train(name, folds=2, repeats=1)).held_out
        for name in ("default", "paper")
    )
    assert auc_difference(default.pairs, default.probabilities, paper.probabilities).low > 0
