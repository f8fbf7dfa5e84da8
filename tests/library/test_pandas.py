from dataclasses import replace

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import mastotherm
from mastotherm.evaluation import splits
from mastotherm.io.tables import as_frame, as_source
from tests.conftest import QUICK, SMALL, import_cohort


def test_pandas_types_and_gaps_survive():
    table = pd.DataFrame(
        {
            "label": [1, None],
            "date": pd.to_datetime(["2020-03-04", None]),
            "site": pd.Categorical(["A", None]),
            "mixed": [1, "x"],
            5: pd.array([True, None]),
        },
        index=pd.Index(["007", "8"], name="patient"),
    )
    assert as_frame(table).cast(pl.String).rows() == [
        ("007", "1", "2020-03-04 00:00:00.000000", "A", "1", "true"),
        ("8", None, None, None, "x", None),
    ]
    with pytest.raises(mastotherm.MastothermError, match="two columns are named 'a'"):
        as_frame(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(TypeError, match="pandas or Polars table, not Series"):
        as_frame(table["label"])


def test_labels_and_circles_are_imported_as_their_files_are(study):
    folder = study.folder / "cohort"
    labels = pd.read_csv(folder / "diagnoses.csv", index_col=0)
    labels["date"] = pd.date_range("2020-01-30", periods=len(labels))
    labels.to_csv(folder / "diagnoses.csv")
    circles = pd.read_csv(folder / "circles.csv")
    other = mastotherm.Study(study.folder.parent / "other")
    with pytest.raises(mastotherm.MastothermError, match=r"^the table of circles: no row names"):
        other.import_images(folder / "images", labels=labels, circles=labels)
    imported = other.import_images(folder / "images", labels=labels, circles=circles)
    expected = import_cohort(study, folder)
    assert_frame_equal(imported.patients, expected.patients)
    assert imported.marked_images == expected.marked_images > 0
    own = circles[circles["image"] == circles["image"][0]]
    (exam,) = mastotherm.read_exams(folder / "images" / own["image"][0], circles=own)
    assert exam.images[0].regions["left"].circle.x in own["x"].tolist()


def test_folds_and_scores(study, tmp_path):
    scores = pd.read_csv(study.folder / "results/patients.csv")
    result = study.evaluate(QUICK, split=scores.set_index("patient")[["fold"]])
    assert result.patients["fold"].to_list() == scores["fold"].tolist()
    assert mastotherm.audit(scores).metrics["auc"].value == result.metrics["auc"].value
    mastotherm.write_table(scores, tmp_path / "scores.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.csv"), scores)


def test_ids_that_pandas_read_as_numbers_find_their_patients(tmp_path):
    cohort = replace(SMALL, patients=12, frontal_frames=1, side_views=False)
    mastotherm.write_cohort(cohort, tmp_path, marked=0)
    labels = pd.read_csv(tmp_path / "diagnoses.csv")
    for number, patient in enumerate(labels["patient"], start=1):
        (tmp_path / "images" / patient).rename(tmp_path / "images" / f"{number:03}")
    labels["patient"] = range(1, 13)
    study = mastotherm.Study(tmp_path / "study", jobs=1)
    study.import_images(tmp_path / "images", labels=labels, pattern="{patient}/**")
    scores = labels[["patient", "diagnosis"]].assign(probability=labels["patient"] / 20)
    audited = mastotherm.audit(scores.assign(weight=60 + scores["patient"]), study=study, jobs=1)
    patients = audited.cohort.patients
    assert [patient.id for patient in patients] == [f"{n:03}" for n in range(1, 13)]
    assert [patient.covariates["weight"] for patient in patients] == list(range(61, 73))
    folds = as_source(scores.assign(fold=[1, 2, 3] * 4), "folds")
    assert splits._read(folds, patients).tolist() == [[1, 2, 3] * 4]
