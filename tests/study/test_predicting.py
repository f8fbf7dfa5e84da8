import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import mastotherm
from benchmarks.data import marked_images
from benchmarks.invariance import half_resolution
from mastotherm import MastothermError
from mastotherm.models.distribution import DistributionCheck
from mastotherm.models.model import Model
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import QUICK
from tests.made import patient


def test_a_study_a_folder_and_a_file_score_alike(evaluated_study, model_file):
    images = evaluated_study.folder / "cohort/images"
    of_study = mastotherm.predict(model_file, evaluated_study.folder)
    of_folder = mastotherm.predict(model_file, images / "synthetic-001")
    of_file = mastotherm.predict(model_file, min((images / "synthetic-001").iterdir()))
    assert len(of_study.patients) == 24
    assert of_folder.patients.drop("reason", "warnings").equals(
        of_study.patients[0].drop("reason", "warnings")
    )
    assert of_file.exams[0].score.probability == of_folder.exams[0].score.frames[0]


def test_given_circles_are_used_and_a_visit_without_skin_gets_a_reason(
    cohort_folder, model_file, tmp_path
):
    (images := tmp_path / "images").mkdir()
    for who in ("synthetic-001", "synthetic-002"):
        name = shutil.copy(
            min((cohort_folder / "images" / who).iterdir()), images / f"{who}.txt"
        ).name
    (circles := tmp_path / "circles.csv").write_text(
        f"image,side,x,y,radius\n{name},right,9,110,9\n", "utf-8"
    )
    mastotherm.predict(model_file, images, circles=circles, out=tmp_path / "out")
    scored, refused = pl.read_csv(tmp_path / "out/patients.csv").to_dicts()
    assert scored["probability"] > 0
    assert refused["probability"] is refused["decision"] is None
    assert refused["reason"] == "synthetic-002.txt: under 15% of the right breast's circle is skin."


def test_what_is_unreadable_or_unlike_the_training_images_gets_a_reason(
    cohort_folder, model_file, tmp_path
):
    values = np.loadtxt(min(cohort_folder.glob("images/*/*")))
    noise = values + np.random.default_rng(0).normal(0, 0.5, values.shape)
    for name, array in {"fine": values, "kelvin": values + 273, "noise": noise}.items():
        np.save(tmp_path / f"{name}.npy", array)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "fine.npy").read_bytes()[:999])
    cut, fine, kelvin, noise = mastotherm.predict(model_file, tmp_path).patients["reason"]
    assert "in the training set" in fine
    assert "cut off" in cut
    assert "--unit kelvin" in kelvin
    assert "unlike the model's training images" in noise


def test_unseen_real_patients_are_familiar_and_half_their_resolution_is_not(
    data, real_study, tmp_path
):
    patients = real_study.cohort("paper").patients
    model = Model.fit(QUICK, patients[::2], seed=0)
    assert np.mean([not each.score for each in model.score(patients[1::2])]) < 0.05
    for number, marked in enumerate(marked_images(data)):
        np.save(tmp_path / f"P{number}.npy", half_resolution(marked)[0].values)
    validation = {"synthetic": False, "settings": {"circles": "located"}}
    model = replace(model, validation=validation, failed_probes=["size"])  # as `paper` does here
    reasons = mastotherm.predict(model, tmp_path).patients["reason"].fill_null("")
    assert reasons.str.contains("unlike the model's training images").mean() > 0.9


def test_another_patients_csv_is_never_replaced(study, model_file):
    with pytest.raises(MastothermError, match="so it is kept"):
        mastotherm.predict(model_file, study.folder, out=study.folder / "results")


@pytest.mark.parametrize("method", ["default", "blend", "logistic:thermal"])
def test_a_far_larger_tumour_than_any_in_training_is_scored(method):
    def frames(**settings):
        cohort = SyntheticCohort(frontal_frames=1, side_views=False, shape=(120, 160), **settings)
        patches = (
            mastotherm.cut_patches(i.thermogram, i.circles) for p in cohort for i in p.images()
        )
        return [patient(0, [feature_set.extract(each)]) for each in patches]

    feature_set = mastotherm.make_method(method).feature_set
    check = DistributionCheck.of(frames(patients=40, tumour_strength=1), feature_set)
    sick = frames(patients=10, sick_share=1, tumour_strength=5, seed=1)
    assert not any(check.review(each)[0] for each in sick)


def test_real_patients_of_another_half_are_scored_and_no_picture_without_a_torso(
    data, real_study, tmp_path
):
    study = mastotherm.Study(shutil.copytree(real_study.folder, tmp_path / "study"))
    flawed = {name.split("/")[1] for name in pl.read_csv(data / "dmr-ir/flaws.csv")["image"]}
    unseen = study.patients()["patient"][1::2]
    for name in unseen:
        study.exclude(name, reason="held out")
    model = study.train(folds=2, repeats=1)
    visits = mastotherm.predict(model, real_study.folder).patients
    new = visits.filter(pl.col("patient").is_in(set(unseen) - flawed))
    print(f"{new['probability'].null_count()} of {len(new)} visits are declined")
    assert new["probability"].null_count() < 0.05 * len(new)
    assert new.drop_nulls("probability")["reason"].count() == 0
    trained = {each.id for each in study.cohort().patients}
    known = visits.filter(pl.col("reason").str.contains("training set"))
    assert set(known["patient"]) >= trained
    assert len(trained) > 100

    samples = [path for path in (data / "cameras").glob("*.*") if not path.match("breast*")]
    samples = [path for path in samples if path.suffix != ".md" and path.name != "expected.csv"]
    assert len(samples) == 13
    for path in samples:
        (row,) = mastotherm.predict(model, path).patients.to_dicts()
        assert (row["probability"], path.name in row["reason"]) == (None, True)


def test_a_visit_that_shows_one_breast_is_declined_and_missing_views_are_named(
    model_file, tmp_path
):
    cohort = SyntheticCohort(patients=1, frontal_frames=1, shape=(120, 160), seed=9)
    views = {image.view: image.thermogram.values for image in next(iter(cohort)).images()}
    for who, own in {"a": ["right45", "right90"], "b": ["left45", "right45"], "c": views}.items():
        (tmp_path / who).mkdir()
        for view in own:
            np.save(tmp_path / who / f"{view}.npy", views[view])
    table = mastotherm.predict(model_file, tmp_path).patients
    assert table["probability"].is_null().to_list() == [True, False, False]
    assert "no usable image shows her left breast" in table["reason"][0]
    assert "frontal and lateral images too" in table["reason"][1]
    assert table["reason"][2] is None
