"""An edit costs exactly the work that depends on it."""

import os
import shutil

import numpy as np
import polars as pl
import pytest

import mastotherm
from mastotherm import MastothermError, Side, Study, View
from mastotherm.evaluation import cross_validation
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.splits import Plan
from mastotherm.pipeline import measuring, scanning
from mastotherm.regions.refinement import StudyLocator
from mastotherm.study import loading
from mastotherm.web.annotation.cards import Change, Rater
from mastotherm.web.annotation.session import AnnotationSession
from tests.conftest import QUICK, import_cohort, run

RATER = Rater(name="ana")


def evaluate(study, method=QUICK, **settings):
    return study.evaluate(method, **{"folds": 4, "repeats": 1, **settings})


def frontal(study, patient):
    return min(study.folder.glob(f"cohort/images/synthetic-{patient:03}/*.1.1.S.*"))


def warm(path):
    """By one degree, and with the size and the time that it had."""
    was = path.stat()
    np.savetxt(path, np.loadtxt(path) + 1, "%.2f")
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert path.stat().st_size == was.st_size


def edit(study, path, **change):
    session = AnnotationSession(study.folder)
    (number,) = (n for n, image in session.images.items() if image.path == path.resolve())
    revision = session.card(number, RATER).revision
    return session.edit([Change(number=number, revision=revision, **change)], RATER)


def test_a_copied_study_repeats_nothing(study, work):
    evaluate(study)
    import_cohort(study, study.folder / "cohort")
    evaluate(study, anonymous=True, prevalence=0.1)
    assert work() == {}


def test_an_edit_that_keeps_size_and_time_costs_one_image(study, work):
    evaluate(study)
    warm(frontal(study, 24))
    evaluate(study)
    assert work() == {"scanned": 1, "extracted": 1, "folds": 4}


def test_an_edited_marked_image_teaches_the_locator_again(study, work):
    warm(frontal(study, 1))
    study.circles()
    assert work() == {"scanned": 1, "taught": 1}


def test_a_locator_whose_lessons_changed_meanwhile_is_not_kept(study, work, monkeypatch):
    warm(frontal(study, 1))
    teach = StudyLocator.fit

    def overtaken(*examples, **options):
        warm(frontal(study, 2))
        study.check()
        return teach([])

    with monkeypatch.context() as patch:
        patch.setattr(StudyLocator, "fit", overtaken)
        study.circles()
    study.circles()
    assert work()["taught"] == 2


def test_a_diagnosis_costs_the_folds_and_a_covariate_nothing(study, work):
    before, table = evaluate(study), study.folder / "cohort/diagnoses.csv"
    rows = pl.read_csv(table)
    rows.with_columns(site=pl.col("diagnosis")).write_csv(table)
    import_cohort(study, study.folder / "cohort")
    assert "site" in set(evaluate(study).audit.confounders) - set(before.audit.confounders)
    assert work() == {}

    rows[0, "diagnosis"] = {"sick": "healthy", "healthy": "sick"}[rows[0, "diagnosis"]]
    rows.write_csv(table)
    import_cohort(study, study.folder / "cohort")
    assert evaluate(study).patients["label"][0] != before.patients["label"][0]
    assert work() == {"folds": 4}


def test_a_covariate_that_is_balanced_on_costs_the_folds(study, work):
    method = mastotherm.make_method("logistic", balance_on=["age"])
    evaluate(study, method)
    table = study.folder / "cohort/diagnoses.csv"
    pl.read_csv(table).with_columns(pl.col("age").reverse()).write_csv(table)
    import_cohort(study, study.folder / "cohort")
    evaluate(study, method)
    assert work() == {"folds": 8}


def test_settings_cost_what_rests_on_them(study, work):
    evaluate(study, mastotherm.make_method("paper", trees=5))
    assert work() == {"folds": 4}
    evaluate(study, repeats=2)
    assert work() == {"folds": 4}
    study.features("paper+moments")
    assert work() == {}
    study.features(mastotherm.features.PaperFeatures(levels=16))
    assert work() == {"extracted": 144}
    study.import_images(
        study.folder / "cohort/images", options=mastotherm.ImageOptions(unit="celsius")
    )
    evaluate(study)
    assert work() == {"scanned": 144}


def test_a_moved_circle_costs_its_image(study, work, tmp_path):
    accepted = study.circles().drop("source")
    for _ in range(2):
        accepted[0, "x"] += 1
        accepted.write_csv(tmp_path / "circles.csv")
        study.import_images(study.folder / "cohort/images", circles=tmp_path / "circles.csv")
        evaluate(study)
        done = work()
    assert done == {"extracted": 1, "folds": 4}


def test_an_edit_between_scan_and_measuring_is_not_kept_under_the_old_pixels(study, monkeypatch):
    path, compute = frontal(study, 24), measuring._compute
    original = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(measuring, "_compute", lambda batch: (warm(path), compute(batch))[1])
        with pytest.raises(MastothermError, match="it has changed since it was read"):
            Study(study.folder, jobs=1).features("moments")
    path.write_bytes(original)
    untouched = Study(shutil.copytree(study.folder, study.folder.with_name("copy")))
    assert study.features("moments").equals(untouched.features("moments"))


def test_an_edit_that_no_time_shows_is_noticed_on_reading_and_then_scanned(study, monkeypatch):
    for module in (scanning, loading):  # as on Windows
        monkeypatch.setattr(module, "stamp_of", lambda path, _: str(path.stat().st_mtime_ns))
    before = study.features()
    warm(frontal(study, 24))
    with pytest.raises(MastothermError, match="Run the command again"):
        study.features("moments")
    assert not study.features().equals(before)


def test_a_corrected_view_can_be_undone_after_a_rescan(study):
    number = edit(study, path := frontal(study, 24), view=View.LEFT45)
    warm(path)
    assert study.images()["view"][-6] == "left45"
    AnnotationSession(study.folder).undo(number, RATER)
    assert study.images()["view"][-6] == "frontal"


def test_an_absent_breast_is_exported_without_a_circle(study):
    edit(study, path := frontal(study, 24), circles={Side.LEFT: None})
    for table in (study.circles(), study.circles(located=True)):
        hers = table.filter(pl.col("image").str.ends_with(path.name))
        assert hers.drop_nulls("x")["side"].to_list() == ["right"]
        assert hers.filter(side="left")["source"].to_list() == ["absent"]


def test_the_shipped_locators_circles_need_no_file_again(cohort_folder, tmp_path, monkeypatch):
    (study := Study(tmp_path / "study")).import_images(cohort_folder / "images/synthetic-001")
    monkeypatch.delattr(measuring, "read_image")
    assert len(study.circles()) == 8


def test_import_extracts_the_features_of_the_named_method(cohort_folder, tmp_path, work):
    images, labels = cohort_folder / "images", cohort_folder / "diagnoses.csv"
    run("import", images, "--labels", labels, "--study", tmp_path / "ahead", "--method", "paper")
    assert work() == {"scanned": 144, "extracted": 144}
    ahead = Study(tmp_path / "ahead").features("paper")
    assert "extracted" not in work()
    (plain := Study(tmp_path / "plain")).import_images(images, labels=labels)
    assert plain.features("paper").equals(ahead)
    refusal = run("import", images, "--study", tmp_path / "no", "--method", "papr", status=2)
    assert "papr" in refusal.stderr
    assert not (tmp_path / "no").exists()


def test_folds_in_threads_give_the_same_scores(study, monkeypatch):
    patients, plan = study.cohort(QUICK).voters, Plan(folds=4, repeats=2)
    alone = Validator(plan=plan, jobs=1).cross_validate(QUICK, patients)
    monkeypatch.setattr(cross_validation, "_LONG", 0)
    monkeypatch.setattr(cross_validation, "_HUGE", 0)
    assert Validator(plan=plan, jobs=3).cross_validate(QUICK, patients).scores == alone.scores
