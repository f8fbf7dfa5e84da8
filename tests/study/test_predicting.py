import shutil

import polars as pl
import pytest

import mastotherm
from mastotherm import MastothermError


def test_a_study_a_folder_and_a_file_score_alike(evaluated_study, model_file):
    images = evaluated_study.folder / "cohort/images"
    of_study = mastotherm.predict(model_file, evaluated_study.folder)
    of_folder = mastotherm.predict(model_file, images / "synthetic-001")
    of_file = mastotherm.predict(model_file, min((images / "synthetic-001").iterdir()))
    assert len(of_study.patients) == 24
    assert of_folder.patients.equals(of_study.patients[0])
    assert of_file.visits[0].score.probability == of_folder.visits[0].score.frames[0]


def test_given_circles_are_used_and_a_visit_without_skin_gets_a_reason(
    cohort_folder, model_file, tmp_path
):
    (images := tmp_path / "images").mkdir()
    for patient in ("synthetic-001", "synthetic-002"):
        name = shutil.copy(
            min((cohort_folder / "images" / patient).iterdir()), images / f"{patient}.txt"
        ).name
    (circles := tmp_path / "circles.csv").write_text(
        f"image,side,x,y,radius\n{name},right,3,110,9\n"
    )
    mastotherm.predict(model_file, images, circles=circles, out=tmp_path / "out")
    scored, refused = pl.read_csv(tmp_path / "out/patients.csv").to_dicts()
    assert scored["probability"] > 0
    assert scored["reason"] is refused["probability"] is refused["decision"] is None
    assert refused["reason"] == "synthetic-002.txt: under 15% of the right breast's circle is skin."


def test_another_patients_csv_is_never_replaced(study, model_file):
    with pytest.raises(MastothermError, match="not an earlier prediction"):
        mastotherm.predict(model_file, study.folder, out=study.folder / "results")
