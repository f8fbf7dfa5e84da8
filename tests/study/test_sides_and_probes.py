"""The default names the side, and each model knows and says what it responds to."""

import html
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import polars as pl
import pytest
from PIL import Image

import mastotherm
from mastotherm import Model, Study
from mastotherm.pipeline.changes import CAMERA_CHANGES, LESION
from mastotherm.statistics.metrics import auc
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import QUICK

TRAINING = SyntheticCohort(
    patients=40, frontal_frames=1, side_views=False, tumour_strength=3, shape=(120, 160)
)
NEW = replace(TRAINING, patients=10, seed=1, prefix="new")
PLAN = {"folds": 4, "repeats": 1}
OTHER_SIDE = {"left": "right", "right": "left"}


def saved(cohort, folder, change=lambda values, patient: values):
    """Each patient's picture after a change, as temperatures or, in bytes, as a grey picture."""
    folder.mkdir(parents=True, exist_ok=True)
    for patient in cohort:
        values = change(next(patient.images()).thermogram.values, patient)
        if values.dtype == np.uint8:
            Image.fromarray(values).save(folder / f"{patient.id}.png")
        else:
            np.save(folder / f"{patient.id}.npy", values)
    return folder


def study_of(folder, *change, sides=True):
    table = {
        "patient": [patient.id for patient in TRAINING],
        "diagnosis": [int(patient.sick) for patient in TRAINING],
        "affected side": [p.tumour_side and str(p.tumour_side) for p in TRAINING],
    }
    images = saved(TRAINING, folder / "images", *change)
    pl.DataFrame(table)[:, : 2 + sides].write_csv(folder / "table.csv")
    (study := Study(folder / "study", jobs=1)).import_images(images, labels=folder / "table.csv")
    return study


def scores(model, folder, *change, cohort=NEW, **options):
    return mastotherm.predict(model, saved(cohort, folder, *change), jobs=1, **options).patients


def right_sides(table, cohort):
    named = dict(table.select("patient", "side").rows())
    return np.mean([named[p.id] == p.tumour_side for p in cohort if p.sick])


def blurred(values, _):
    return cv2.GaussianBlur(values, (0, 0), 0.6)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Read only: a study with the default's results, and its model as ``model``."""
    study = study_of(tmp_path_factory.mktemp("sides"))
    study.train(**PLAN).save(study.folder / "model")
    return study


@pytest.fixture(scope="module")
def model(trained):
    return Model.load(trained.folder / "model")


@pytest.fixture(scope="module")
def metrics(trained):
    return json.loads((trained.folder / "results/metrics.json").read_bytes())


@pytest.fixture(scope="module")
def usual(model, tmp_path_factory):
    return scores(model, tmp_path_factory.mktemp("new"))


def test_the_results_name_each_side_and_count_the_right_ones(trained, metrics, usual):
    table = pl.read_csv(trained.folder / "results/patients.csv")
    side, baseline = metrics["side"], metrics["warmer_side"]
    assert set(table["side"]) == {"left", "right"}
    assert side["value"] == pytest.approx(right_sides(table, TRAINING))
    assert 0.7 < side["low"] < side["value"] <= side["high"]
    assert (side["patients"], baseline["patients"]) == (20, 20)
    assert baseline["value"] > 0.7
    assert "Correct side" in (trained.folder / "results/report.html").read_text("utf-8")
    assert right_sides(usual, NEW) == 1


def test_the_default_learns_without_sides(tmp_path):
    result = study_of(tmp_path, sides=False).evaluate(**PLAN)
    assert result.metrics["auc"].value > 0.9
    assert right_sides(result.patients, TRAINING) >= 0.9
    assert result.side is result.warmer_side is None


def test_a_mirrored_woman_gets_the_same_score_and_the_other_side(model, usual, tmp_path):
    mirrored = scores(model, tmp_path, lambda values, _: values[:, ::-1])
    assert mirrored["probability"].count() == len(NEW)
    assert list(mirrored["probability"]) == pytest.approx(list(usual["probability"]), abs=1e-4)
    assert list(mirrored["side"]) == [OTHER_SIDE[side] for side in usual["side"]]


def test_the_default_works_on_grey_pictures(tmp_path):
    def grey(values, _):
        return np.interp(values, (20, 39), (0, 255)).round().astype(np.uint8)

    model = study_of(tmp_path, grey).train(**PLAN)
    assert model.validation["settings"]["voting_groups"] == ["frontal grey"]
    assert LESION not in model.failed_probes
    table = scores(model, tmp_path / "new", grey)
    assert auc(np.array([int(p.sick) for p in NEW]), table["probability"].to_numpy()).value > 0.9
    assert right_sides(table, NEW) == 1


def test_the_default_notices_lesions_and_ignores_the_camera(metrics):
    probes = metrics["probes"]
    lesion, *camera = probes["changes"]
    assert [each["name"] for each in probes["changes"]] == [LESION, *CAMERA_CHANGES]
    assert (probes["failed"], lesion["patients"]) == ([], 20)
    assert lesion["raised"] >= 16
    assert probes["lesion_side"] >= 0.8
    assert {(each["patients"], each["refused"]) for each in camera} == {(12, 0)}


def test_the_model_file_and_both_reports_repeat_the_probes(trained, model, metrics, tmp_path):
    scores(model, tmp_path / "images", cohort=replace(NEW, patients=1), out=tmp_path)
    assert model.validation["probes"] == metrics["probes"]
    assert len(pl.read_csv(trained.folder / "results/tables/probes.csv")) == 1 + len(CAMERA_CHANGES)
    for report in (trained.folder / "results/report.html", tmp_path / "report.html"):
        assert metrics["probes"]["sentence"] in html.unescape(report.read_text("utf-8"))


def test_a_model_that_passed_the_blur_probe_scores_blurred_images(model, usual, tmp_path):
    table = scores(model, tmp_path, blurred)
    assert table["probability"].count() == len(NEW)
    assert (table["probability"] - usual["probability"]).abs().mean() < 0.05


def test_a_model_that_learnt_the_focus_says_so_and_declines_blurred_images(tmp_path):
    def softer_if_sick(values, patient):
        return cv2.GaussianBlur(values, (0, 0), 0.45) if patient.sick else values

    study_of(tmp_path, softer_if_sick).train(QUICK, **PLAN).save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    assert "blur" in model.failed_probes
    assert "follows the camera (blur" in model.validation["probes"]["sentence"]
    assert scores(model, tmp_path / "sharp")["probability"].count() >= len(NEW) - 1

    table = scores(model, tmp_path / "soft", lambda v, _: cv2.GaussianBlur(v, (0, 0), 0.9))
    assert table["probability"].count() == 0
    assert table["reason"].str.contains("sharpness, and the probes showed").all()


def with_heater(values, _):
    values = values.copy()
    values[:12, :12] = 70
    return values


def with_dead_pixels(values, _):
    return np.where(np.random.default_rng(0).random(values.shape) < 0.005, np.nan, values)


@pytest.mark.parametrize(
    ("change", "note"), [(with_heater, "hot object"), (with_dead_pixels, "had no value")]
)
def test_a_heater_or_dead_pixels_are_repaired_and_named(model, usual, tmp_path, change, note):
    table = scores(model, tmp_path / "images", change)
    assert table["probability"].count() == len(NEW)
    assert (table["probability"] - usual["probability"]).abs().mean() < 0.05
    assert table["warnings"].str.contains(note).sum() == len(NEW)
    findings = Study(tmp_path / "study", jobs=1).import_images(tmp_path / "images").findings
    assert [(f.kind, f.excluded) for f in findings if f.image] == [("repaired", False)] * len(NEW)


def covered(values, patient):
    """A cool dressing lies on her right breast, which leaves enough skin to measure."""
    circle, (y, x) = next(patient.images()).circles["right"], np.indices(values.shape)
    return np.where(np.hypot(x - circle.x, y - circle.y) < circle.radius / 2, values - 9, values)


@pytest.fixture
def lone(tmp_path):
    return saved(replace(NEW, patients=1), tmp_path / "lone", covered)


def test_a_woman_with_one_breast_gets_no_left_right_score(model, lone, tmp_path):
    (row,) = mastotherm.predict(model, lone).patients.to_dicts()
    assert row["probability"] is row["side"] is None
    assert "absent or covered. The model compares the two" in row["reason"]

    circles = next(next(iter(NEW)).images()).circles
    rows = "".join(f"new-001.npy,{side},{c.x},{c.y},{c.radius}\n" for side, c in circles.items())
    (table := tmp_path / "drawn.csv").write_text(f"image,side,x,y,radius\n{rows}", "utf-8")
    (row,) = mastotherm.predict(model, lone, circles=table).patients.to_dicts()
    assert row["probability"] is not None
    assert "A person has overruled that" in row["warnings"]


def test_she_trains_only_the_papers_method_until_she_is_included(trained, lone, tmp_path):
    study = Study(shutil.copytree(trained.folder.parent, tmp_path / "copy") / "study", jobs=1)
    (tmp_path / "table.csv").write_text("patient,diagnosis\nnew-001,healthy", "utf-8")
    study.import_images(lone, labels=tmp_path / "table.csv")
    assert "absent or covered" in study.cohort().left_out["new-001"]
    assert not study.cohort("paper").left_out
    study.include("new-001")
    assert not study.cohort().left_out
