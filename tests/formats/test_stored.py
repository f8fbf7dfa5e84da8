"""Files of each released format version open whole. They are never made again."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mastotherm
from mastotherm.study.store.store import Store
from tests.crashes.mishaps import MISHAPS, at_step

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
    assert prediction.patients["warnings"].str.contains("Retrain it").all()
    assert prediction.validation["auc"]["value"] == expected["auc"]


def test_a_study_keeps_its_images_without_their_files(stored):
    shutil.rmtree(stored[0] / "study/cohort")
    study = mastotherm.Study(stored[0] / "study")
    assert study.images()["protocol"].to_list() == ["static"] * 12
    assert [(each.kind, each.patient) for each in study.check()] == [("manual", "synthetic-012")]


def rows(study):
    """Read with a connection of our own, which only rolls a killed transaction back."""
    with closing(sqlite3.connect(study.folder / "study.sqlite")) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_migration_that_is_killed_at_any_statement_loses_nothing(stored, monkeypatch):
    def copy(name):
        return mastotherm.Study(shutil.copytree(stored[0] / "study", stored[0] / name))

    def migrate(study):
        with Store.open(study.folder):
            pass

    old = rows(whole := copy("whole"))
    with at_step() as steps:
        migrate(whole)
    assert steps.total() > 15
    # With so small a cache, SQLite writes changed pages into the file before the commit.
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda *a, **k: connect(*a, **k).execute("PRAGMA cache_size = 1").connection,
    )
    for moment in ((kind, number + 1) for kind in steps for number in range(steps[kind])):
        study = copy(str(moment))
        if not (child := os.fork()):
            with at_step(moment, MISHAPS["kill"]):
                migrate(study)
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        assert rows(study) == old
        migrate(study)
        assert rows(study) == rows(whole)
