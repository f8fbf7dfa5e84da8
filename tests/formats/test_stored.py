"""Files of each released format version open whole. They are never made again."""

import json
import shutil
from pathlib import Path

import pytest

import mastotherm

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    return folder, json.loads((folder / "expected.json").read_bytes())


def test_a_study_keeps_its_patients_circles_and_decisions(stored):
    folder, expected = stored
    study = mastotherm.Study(folder / "study")
    patients = study.patients().select("patient", "label", "age")
    drawn = study.circles().filter(source="drawn").select("image", "side", "x", "y", "radius")
    assert list(map(list, patients.rows())) == expected["patients"]
    assert list(map(list, drawn.rows())) == expected["drawn"]
    result = study.evaluate(mastotherm.make_method(trees=20), folds=2, repeats=1)
    assert (len(result.patients), result.cohort.left_out) == (11, {"synthetic-012": "withdrew"})


def test_a_model_keeps_its_scores_and_its_validation(stored):
    folder, expected = stored
    images = folder / "study/cohort/images"
    prediction = mastotherm.predict(folder / "default.model", images, out=folder / "scores")
    # Another processor may round a circle to the next tenth of a pixel.
    assert prediction.patients["probability"].to_list() == pytest.approx(
        expected["scores"], abs=0.02
    )
    assert prediction.patients["reason"].count() == 11
    assert prediction.model.validation["auc"]["value"] == expected["auc"]
