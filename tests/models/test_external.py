import json
import shutil

import numpy as np
import pytest

import mastotherm
from benchmarks.copies import scan
from mastotherm import MastothermError, Model, Study
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import SMALL, run

OTHERS = SyntheticCohort(patients=12, tumour_strength=5, shape=SMALL.shape, seed=7, prefix="other")


def test_a_model_is_validated_on_the_patients_that_it_does_not_know(
    cohort_folder, model_file, tmp_path
):
    mastotherm.write_cohort(OTHERS, tmp_path, marked=0)
    expected = mastotherm.predict(model_file, tmp_path / "images").patients
    assert expected["reason"].null_count() == 12
    shutil.copytree(cohort_folder / "images/synthetic-001", tmp_path / "images/synthetic-001")
    with (tmp_path / "diagnoses.csv").open("a") as table:
        table.write("synthetic-001,sick,50\n")
    study = Study(tmp_path / "study")
    study.import_images(tmp_path / "images", labels=tmp_path / "diagnoses.csv")

    assert "external validation" in run("evaluate", study.folder, "--model", model_file).stdout
    metrics = json.loads((study.folder / "results/metrics.json").read_text())
    assert metrics["left_out"] == {"synthetic-001": "the model was trained on her."}
    assert study.validate(model_file).patients["probability"].equals(expected["probability"])


def test_its_own_study_cannot_validate_a_model(study, model_file):
    with pytest.raises(MastothermError, match="trained on 24 patients of this study"):
        study.validate(model_file)


def test_settings_that_a_saved_model_would_ignore_are_refused(study, model_file):
    done = run("evaluate", study.folder, "--model", model_file, "--folds", 3, status=2)
    assert "--folds does not apply" in done.stderr


def test_a_training_image_is_known_also_when_altered(cohort_folder, model_file):
    hashes = Model.load(model_file).training_hashes
    values = np.loadtxt(min(cohort_folder.glob("images/*/*")), np.float32)
    for altered in (values, values[:, ::-1].copy(), values.round(1) + 1):
        assert hashes.recognise([scan(mastotherm.Thermogram(altered))]) == [True]


def test_predict_says_that_an_image_was_in_the_training_set(cohort_folder, model_file, tmp_path):
    done = run("predict", model_file, cohort_folder / "images/synthetic-001", "--out", tmp_path)
    for text in (done.stdout, *(path.read_text("utf-8") for path in tmp_path.glob("[!.]*.*"))):
        assert "training set" in text
