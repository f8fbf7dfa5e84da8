"""Where there is nothing to find, the evaluation must find nothing."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import mastotherm
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.evaluating import evaluate
from mastotherm.evaluation.splits import Plan
from mastotherm.statistics.metrics import auc
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import QUICK, import_cohort

SEEDS = range(10)


def once(seed):
    return Validator(plan=Plan(repeats=1, seed=seed))


def cross_validated_auc(patients, seed):
    held_out = once(seed).cross_validate(QUICK, patients)
    return auc(held_out.labels, held_out.probabilities[0]).value


def shuffled(patients, seed):
    labels = np.random.default_rng(seed).permutation([patient.label for patient in patients])
    return [replace(p, label=label) for p, label in zip(patients, labels, strict=True)]


def patients_of(cohort, folder):
    mastotherm.write_cohort(cohort, folder, marked=15, format="npy")
    import_cohort(study := mastotherm.Study(folder / "study"), folder)
    return study.cohort(QUICK).patients


def by_image(patients):
    return [replace(patient, frames=[frame]) for patient in patients for frame in patient.frames]


NO_TUMOURS = SyntheticCohort(
    patients=120, frontal_frames=8, side_views=False, tumour_strength=0, shape=(120, 160)
)


@pytest.fixture(scope="module")
def tumourless(tmp_path_factory):
    return patients_of(NO_TUMOURS, tmp_path_factory.mktemp("tumourless"))


def test_shuffled_real_diagnoses_score_at_chance(real_study):
    patients = real_study.cohort(QUICK, visits="all").patients
    assert 0.45 <= np.mean([cross_validated_auc(shuffled(patients, s), s) for s in SEEDS]) <= 0.55


def test_distinctive_bodies_without_tumours_score_at_chance(tumourless):
    # Without tumours no pixel depends on the diagnosis, so each seed may deal them out anew.
    assert 0.45 <= np.mean([cross_validated_auc(shuffled(tumourless, s), s) for s in SEEDS]) <= 0.55


def test_a_split_by_image_would_score_those_bodies_far_higher(tumourless):
    assert cross_validated_auc(by_image(tumourless), seed=0) > 0.9


@pytest.mark.slow
def test_views_that_only_one_class_has_teach_nothing(tmp_path):
    cohort = replace(NO_TUMOURS, patients=100, frontal_frames=1, side_views=True)
    complete, found = patients_of(cohort, tmp_path), []
    for seed in SEEDS:
        patients = [p.only(["frontal"]) if p.label else p for p in shuffled(complete, seed)]
        result = evaluate(QUICK, Cohort(patients=patients), once(seed))
        assert result.groups_apart == {"lateral": None, "oblique": None}
        found.append(result.metrics["auc"].value)
    assert 0.45 <= np.mean(found) <= 0.55


@pytest.mark.slow
def test_ten_separate_cohorts_without_tumours_score_at_chance(tmp_path):
    found = []
    for seed in SEEDS:
        found.append(
            cross_validated_auc(patients_of(replace(NO_TUMOURS, seed=seed), tmp_path / "c"), seed)
        )
        shutil.rmtree(tmp_path / "c")
    assert 0.45 <= np.mean(found) <= 0.55
