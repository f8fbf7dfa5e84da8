import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from mastotherm import MastothermError, Study
from tests.conftest import knowledge, run


@pytest.fixture
def moved(study, tmp_path):
    """The images' new parent. Copying has given them new times."""
    shutil.copytree(study.folder / "cohort", tmp_path / "new", copy_function=shutil.copy)
    shutil.rmtree(study.folder / "cohort")
    return tmp_path / "new"


def test_all_is_kept_and_nothing_is_done_again(study, moved, work):
    study.exclude("synthetic-022", reason="asked to leave")
    circles, features, findings = study.circles(), study.features(), study.check()
    with pytest.raises(MastothermError, match="mastotherm relink"):
        study.features("moments")
    for _ in range(2):
        assert study.relink(study.folder / "cohort", moved) == 144
    assert set(study.images()["root"]) == {str(moved.resolve() / "images")}
    assert study.circles().drop("root").equals(circles.drop("root"))
    assert study.features().equals(features)
    assert study.check() == findings
    assert work() == {}
    assert len(study.features("moments")) == 144 - 6


@pytest.mark.parametrize(
    ("stored", "old"),
    [
        ("D:/Clinic/images", "d:\\clinic\\"),
        ("//server/share/exams/images", "\\\\server\\share\\exams"),
        ("/Volumes/old/images", "/Volumes/old/"),
    ],
)
def test_paths_of_another_system(study, moved, stored, old):
    with closing(sqlite3.connect(study.folder / "study.sqlite")) as db, db:
        db.execute("UPDATE roots SET path = ?", [stored])
    assert study.relink(old, moved) == 144
    assert study.check() == []


def test_a_parent_of_several_folders(cohort_folder, tmp_path):
    study = Study(tmp_path / "study")
    for patient, place in (("001", "old/a"), ("002", "old/b/c"), ("003", "older")):
        source = cohort_folder / f"images/synthetic-{patient}"
        study.import_images(shutil.copytree(source, tmp_path / place))
    (tmp_path / "old").rename(tmp_path / "new")
    assert "Found 12 images" in run("relink", "study", "old", "new", cwd=tmp_path).stdout
    roots = {str(tmp_path.resolve() / place) for place in ("new/a", "new/b/c", "older")}
    assert set(study.images()["root"]) == roots


def test_a_wrong_folder_changes_nothing(study, moved):
    before, old, path = knowledge(study), study.folder / "cohort", min(moved.glob("images/*/*"))
    with pytest.raises(MastothermError, match=r"(?s)no folder of the study.*It has cohort/images"):
        study.relink("elsewhere", moved)
    with pytest.raises(MastothermError, match="lacks 144 files"):
        study.relink(old, moved / "images")
    np.savetxt(path, np.loadtxt(path) + 1, "%.2f")
    with pytest.raises(MastothermError, match=f"other contents in 1 file .*{path.name}"):
        study.relink(old, moved)
    assert knowledge(study) == before


def test_a_folder_that_the_study_never_had(study):
    with pytest.raises(MastothermError, match="no folder of the study is at or below never"):
        study.relink("never", study.folder / "cohort")
