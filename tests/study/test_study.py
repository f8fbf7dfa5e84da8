import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from PIL import Image

import mastotherm
from mastotherm import MastothermError, Study
from tests.conftest import QUICK, SMALL, import_cohort


def images_of(study, pattern="*/*"):
    return sorted((study.folder / "cohort/images").glob(pattern))


def test_evaluation_writes_its_results(evaluated_study):
    results = evaluated_study.folder / "results"
    patients = pl.read_csv(results / "patients.csv")
    metrics = json.loads((results / "metrics.json").read_text("utf-8"))
    assert patients.columns == ["patient", "label", "fold", "probability", "decision", "side"]
    assert patients["label"].to_list() == [patient.sick for patient in SMALL]
    assert metrics["accuracy"]["value"] == (patients["label"] == patients["decision"]).mean()
    assert 0.8 < metrics["auc"]["value"] <= metrics["auc"]["high"]
    assert metrics["settings"]["voting_groups"] == ["frontal", "lateral", "oblique"]
    assert metrics["synthetic"]


def test_a_moved_study_needs_no_image_again_and_keeps_each_run(study):
    first = (study.folder / "runs/0001/patients.csv").read_bytes()
    shutil.rmtree(study.folder / "cohort")
    study.evaluate(QUICK, folds=4, repeats=1)
    assert (study.folder / "runs/0002/patients.csv").read_bytes() == first
    study.evaluate(QUICK, folds=4, repeats=1, seed=1)
    assert (study.folder / "results/patients.csv").read_bytes() != first
    assert (study.folder / "runs/0001/patients.csv").read_bytes() == first


def test_training_evaluates_only_if_no_run_has_its_inputs(study):
    study.train(QUICK, folds=4, repeats=1)
    assert len(list((study.folder / "runs").iterdir())) == 1
    assert study.train(QUICK, folds=3, repeats=1).validation["settings"]["folds"] == 3
    assert len(list((study.folder / "runs").iterdir())) == 2


@pytest.mark.slow
def test_one_process_and_two_give_the_same_numbers(cohort_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(mastotherm.core.parallel, "_WORTH_WORKERS", 0)
    results = []
    for jobs in (1, 2):
        import_cohort(study := Study(tmp_path / str(jobs), jobs=jobs), cohort_folder)
        results.append(
            (study.features().rows(), study.evaluate(QUICK, folds=4, repeats=1).patients.rows())
        )
    assert results[0] == results[1]


def test_an_edited_image_is_measured_again(study):
    before, path = study.features(), images_of(study)[-1]
    np.savetxt(path, np.loadtxt(path) + 1, "%.2f")
    warmer = study.features()["left_original_fos_mean"] - before["left_original_fos_mean"]
    assert warmer[-1] == pytest.approx(1, abs=0.01)
    assert not warmer[:-1].abs().sum()


def test_features_have_a_row_for_each_image_and_no_far_breast(evaluated_study):
    table = evaluated_study.features()
    assert table.shape == (24 * 6, 2 + 824)
    assert table.columns[:2] == ["image", "patient"]
    assert table["left_laplace_lbp_r1_energy"].null_count() == 24 * 2


def test_drawn_circles_count_only_once_every_image_has_them(study, tmp_path):
    exported = study.circles()
    assert exported["source"].value_counts()["count"].to_list() == [12 * 8] * 2
    assert study.cohort(QUICK).circles == "located"
    located = study.features()

    mastotherm.write_table(exported, tmp_path / "exported.csv")
    study.import_images(study.folder / "cohort/images", circles=tmp_path / "exported.csv")
    assert study.features().equals(located)

    mastotherm.write_table(exported.drop("source"), tmp_path / "accepted.csv")
    study.import_images(study.folder / "cohort/images", circles=tmp_path / "accepted.csv")
    assert study.cohort(QUICK).circles == "drawn"
    assert not study.features()[0].equals(located[0])


def test_the_earliest_visit_goes_by_date_and_not_by_number(study):
    for path in images_of(study, "synthetic-001/*"):
        earlier = path.name.replace("001.1.", "001.2.").replace("2024-", "2020-")
        np.savetxt(path.with_name(earlier), np.loadtxt(path) - 0.5, "%.2f")
    import_cohort(study, study.folder / "cohort")
    earliest, latest, both = (
        study.cohort(QUICK, visits=v).patients[0] for v in ("earliest", "latest", "all")
    )
    assert (earliest.date.year, latest.date.year) == (2020, 2024)
    assert [len(each.frames) for each in (earliest, latest, both)] == [6, 6, 12]


def test_an_earlier_visit_without_a_voting_view_does_not_cost_the_patient(study):
    for path in images_of(study, "*/*.1.[24].S.*"):
        earlier = path.name.replace("001.1.", "001.2.").replace("2024-", "2020-")
        path.rename(path.with_name(earlier)) if "001.1." in path.name else path.unlink()
    import_cohort(study, study.folder / "cohort")
    assert study.cohort(QUICK).patients[0].groups == {"frontal", "lateral"}


def test_grey_pictures_work_throughout_and_never_mix_with_temperatures(cohort_folder, tmp_path):
    for path in cohort_folder.glob("images/*/*.1.1.S.*"):
        grey = np.interp(np.loadtxt(path), (20, 39), (0, 255)).astype(np.uint8)
        (tmp_path / "images" / path.parent.name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(grey).save(tmp_path / "images" / path.parent.name / f"{path.stem}.png")
    shutil.copy(cohort_folder / "diagnoses.csv", tmp_path)
    circles = pl.read_csv(cohort_folder / "circles.csv").with_columns(
        pl.col("image").str.replace(".txt", ".png")
    )
    circles.write_csv(tmp_path / "circles.csv")
    import_cohort(study := Study(tmp_path / "study"), tmp_path)
    model = study.train(QUICK, folds=4, repeats=1)
    assert model.validation["auc"]["value"] > 0.8
    assert mastotherm.predict(model, tmp_path / "images").patients["probability"].count() == 24
    (reason,) = mastotherm.predict(model, cohort_folder / "images/synthetic-001").patients["reason"]
    assert "the model scores frontal grey images, and this is frontal." in reason


def test_views_that_one_class_lacks_are_reported_apart(study):
    for patient in [patient for patient in SMALL if patient.sick][:6]:
        for path in images_of(study, f"{patient.id}/*.1.[24].S.*"):
            path.unlink()
    import_cohort(study, study.folder / "cohort")
    result = study.evaluate(QUICK, folds=4, repeats=1)
    assert result.settings["voting_groups"] == ["frontal", "lateral"]
    assert list(result.groups_apart) == ["oblique"]
    assert len(result.patients) == 24


def test_one_picture_cannot_be_on_both_sides_of_a_fold(study):
    original = images_of(study)[0]
    (twin := study.folder / "cohort/images/twin").mkdir()
    np.savetxt(twin / "copy.csv", np.loadtxt(original), "%.5f", delimiter=";")
    with (study.folder / "cohort/diagnoses.csv").open("a") as table:
        table.write(f"twin,{int(next(iter(SMALL)).sick)}\n")
    import_cohort(study, study.folder / "cohort")
    assert f"synthetic-001/{original.name}" in study.cohort(QUICK).left_out["twin"]


def test_no_circles_and_no_view_names_are_needed(cohort_folder, tmp_path):
    for number, path in enumerate(sorted(cohort_folder.glob("images/*/*"))):
        (tmp_path / "images" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "images" / path.parent.name / f"{number}.txt")
    study = Study(tmp_path / "study")
    views = study.import_images(tmp_path / "images", labels=cohort_folder / "diagnoses.csv").images[
        "view"
    ]
    assert views.to_list() == ["frontal", "frontal", "right45", "right90", "left45", "left90"] * 24
    result = study.evaluate(QUICK, folds=4, repeats=1)
    assert result.settings["voting_groups"] == ["frontal", "lateral", "oblique"]
    assert result.metrics["auc"].value > 0.8


def test_damaged_foreign_and_newer_studies_are_refused(study):
    path = study.folder / "study.sqlite"
    for pragma, message in (
        ("user_version", "newer mastotherm"),
        ("application_id", "not a mastotherm"),
    ):
        with closing(sqlite3.connect(path)) as db:
            db.execute(f"PRAGMA {pragma} = 99")
        with pytest.raises(MastothermError, match=message):
            study.features()
    path.write_text("no database at all " * 99, "utf-8")
    with pytest.raises(MastothermError, match=r"study\.sqlite: file is not a database"):
        study.features()


def test_training_leaves_anonymous_results_as_they_are(study):
    study.evaluate(QUICK, folds=4, repeats=1, anonymous=True)
    study.train(QUICK, folds=3, repeats=1)
    assert "synthetic-0" not in (study.folder / "results/patients.csv").read_text("utf-8")
