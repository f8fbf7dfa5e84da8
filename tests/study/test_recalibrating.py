import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mastotherm
from benchmarks.recalibration import sensitivities
from mastotherm import MastothermError, Model, Study
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.recalibration import recalibrated
from mastotherm.models.patients import labels_of
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import SMALL, run
from tests.made import patient, plain

PLAIN = SyntheticCohort(patients=24, frontal_frames=1, side_views=False, shape=SMALL.shape)
FORMAT_1 = Path(__file__).parents[1] / "formats/1/default.model"


def study_of(folder, **settings):
    mastotherm.write_cohort(replace(PLAIN, **settings), folder, marked=0, format="npy")
    study = Study(folder / "study", jobs=1)
    study.import_images(folder / "images", labels=folder / "diagnoses.csv")
    return study


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """It has a finer camera than `SMALL`, and takes no side views."""
    folder = tmp_path_factory.mktemp("clinic")
    return study_of(folder, seed=8, prefix="clinic", tumour_strength=6, shape=(180, 240))


@pytest.fixture(scope="module")
def adapted(model_file, clinic):
    """The paper's vote, recalibrated by the command: its file, and what was printed."""
    out = clinic.folder.parent / "adapted.model"
    return out, run("recalibrate", model_file, clinic.folder, "--out", out, "--jobs", 1)


def numbers(rng, healthy, sick, *, gap=4, shift=0):
    labels = [0] * healthy + [1] * sick
    return [
        patient(label, [[rng.normal(gap * label + shift)] * 2], id=str(n))
        for n, label in enumerate(labels)
    ]


@pytest.fixture(scope="module")
def made_model():
    model = Model.fit(plain("logistic", width=1), numbers(np.random.default_rng(0), 50, 50), seed=0)
    facts = {"patients": {"healthy": 50, "sick": 50}, "unfamiliar": 0, "prevalence": 0.01}
    return replace(model, validation=facts)


def adapt(model, patients, sensitivity=None):
    return recalibrated(model, Cohort(patients=patients), sensitivity=sensitivity, seed=0, jobs=1)


@pytest.mark.parametrize("target", [0.9, None])
def test_sixty_patients_bring_the_sensitivity_near_its_target(target):
    aim, found = sensitivities(target, sick=30, auc=0.95, runs=60)
    assert found.mean() == pytest.approx(aim, abs=0.03)
    assert np.mean(abs(found - aim) <= 0.1) >= 0.9


def test_scores_that_all_lie_near_zero_are_still_told_apart(made_model):
    rng = np.random.default_rng(1)
    new = adapt(made_model, numbers(rng, 30, 30, shift=-7))
    later = numbers(rng, 300, 300, shift=-7)
    assert not any(score.decision for score in made_model.method.score(later))
    decisions = [score.decision for score in new.method.score(later)]
    assert np.mean(decisions == labels_of(later)) > 0.95


def test_the_figures_are_held_out(made_model):
    """Of 19, the lowest sick patient sets the threshold. Only without her is she missed."""
    patients = numbers(np.random.default_rng(2), 19, 19)
    new = adapt(made_model, patients, sensitivity=0.94)
    assert all(score.decision for score in new.method.score(patients[19:]))
    assert new.validation["sensitivity"]["value"] < 0.95


@pytest.mark.parametrize(
    ("gap", "target", "message"),
    [
        (0, None, "no better than chance"),
        (-4, None, "backwards.*\n.*swapped"),
        (4, 0.95, "15 sick patients are too few.*\n.*0.92 at most"),
    ],
)
def test_what_a_scale_cannot_do_is_refused(made_model, gap, target, message):
    with pytest.raises(MastothermError, match=message):
        adapt(made_model, numbers(np.random.default_rng(0), 15, 15, gap=gap), target)


def test_a_clinic_with_fainter_tumours_gets_its_sensitivity_back(tmp_path):
    model = study_of(tmp_path / "a", tumour_strength=8).train(folds=4, repeats=1)
    faint = {"tumour_strength": 3, "patients": 30}
    other = study_of(tmp_path / "b", seed=7, prefix="b", **faint)
    model.save(tmp_path / "old.model")
    printed = run("evaluate", other.folder, "--model", tmp_path / "old.model").stdout
    assert re.search(r"intercept \+\d.* slope .*`mastotherm recalibrate", printed)
    assert "mastotherm recalibrate" in (other.folder / "results/report.html").read_text()
    mastotherm.recalibrate(model, other).save(tmp_path / "new.model")
    new = Model.load(tmp_path / "new.model")
    assert new.validation["recalibration"]["before"]["intercept"]["low"] > 1

    mastotherm.write_cohort(
        replace(PLAIN, seed=9, prefix="c", **faint), tmp_path / "c", marked=0, format="npy"
    )
    later = mastotherm.read_exams(tmp_path / "c/images", jobs=1)
    sick, cache = np.array([p.sick for p in replace(PLAIN, seed=9, **faint)]), {}
    before, after = (m.predict(later, jobs=1, cache=cache).patients for m in (model, new))
    assert before["decision"].to_numpy()[sick].mean() <= 0.3
    assert after["decision"].to_numpy()[sick].mean() >= 0.8
    assert after["decision"].to_numpy()[~sick].mean() <= 0.2
    assert before["probability"].rank().equals(after["probability"].rank())


def test_a_vote_gets_a_threshold_and_keeps_its_classifier(model_file, adapted):
    old, new = Model.load(model_file), Model.load(adapted[0])
    assert new.method.calibrated
    assert new.method.learnt.keys() == {"frontal"}
    assert "views no longer vote" in adapted[1].stderr
    np.testing.assert_equal(new.method.learnt["frontal"], old.method.learnt["frontal"])
    assert new.validation["recalibration"]["training"] == old.validation
    assert set(old.failed_probes) <= set(new.failed_probes)
    assert "trained on 24 patients, and recalibrated on 24 others" in adapted[1].stdout
    assert "clinic-0" not in json.dumps(new.validation)


def test_it_scores_the_new_camera_and_declines_the_old_one(
    adapted, clinic, cohort_folder, tmp_path
):
    assert "would have declined 24 patients" in adapted[1].stdout
    (own,) = mastotherm.predict(
        adapted[0], clinic.folder.parent / "images/clinic-001", out=tmp_path, jobs=1
    ).exams
    assert own.score
    assert "in the recalibration set" in own.reason
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "recalibrated on 24 others" in page
    assert "like the recalibration cohort" in page
    (old,) = mastotherm.predict(adapted[0], cohort_folder / "images/synthetic-001", jobs=1).exams
    assert not old.score
    assert "resolution" in old.reason


def test_its_recalibration_study_is_no_external_validation(adapted, clinic):
    with pytest.raises(MastothermError, match="on 24 patients of this study"):
        clinic.validate(adapted[0])


def test_a_second_recalibration_replaces_the_first(model_file, adapted, clinic):
    again = mastotherm.recalibrate(adapted[0], clinic, sensitivity=0.8)
    direct = mastotherm.recalibrate(model_file, clinic.folder, sensitivity=0.8, jobs=1)
    assert again.method.calibration == direct.method.calibration
    assert again.validation["recalibration"]["training"] == Model.load(model_file).validation


@pytest.mark.slow
def test_a_model_of_format_1_is_recalibrated_and_stays_outdated(clinic, tmp_path):
    mastotherm.recalibrate(FORMAT_1, clinic).save(tmp_path / "new.model")
    (scored,) = Model.load(tmp_path / "new.model").predict(clinic.exams()[:1], jobs=1).exams
    assert "Retrain it" in scored.warnings[-1]


@pytest.mark.slow
def test_training_patients_are_left_out(model_file, study, clinic, caplog):
    with pytest.raises(MastothermError, match=r"0 healthy and 0 sick.*trained on 24 patients"):
        mastotherm.recalibrate(model_file, study)
    study.import_images(
        clinic.folder.parent / "images", labels=clinic.folder.parent / "diagnoses.csv"
    )
    new = mastotherm.recalibrate(model_file, study)
    assert new.validation["patients"] == {"healthy": 12, "sick": 12}
    assert "Left out 24 patients, such as synthetic-001: the model was trained" in caplog.text


@pytest.mark.parametrize("name", ["given.model", pytest.param("notes.txt", marks=pytest.mark.slow)])
def test_out_destroys_nothing(model_file, tmp_path, name):
    given = shutil.copy(model_file, tmp_path / "given.model")
    (tmp_path / "notes.txt").write_text("mine")
    content = (tmp_path / name).read_bytes()
    done = run("recalibrate", given, "no study", "--out", name, status=1, cwd=tmp_path)
    assert "so it is kept" in done.stderr
    assert (tmp_path / name).read_bytes() == content
