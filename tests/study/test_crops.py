import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import mastotherm
from benchmarks import copies
from mastotherm import MastothermError, Model, Study, Thermogram
from mastotherm.models.distribution import TrainingHashes
from mastotherm.quality import crops, hashing
from mastotherm.quality.duplicates import similar_pairs
from mastotherm.quality.images import quantisation_step
from tests.conftest import SMALL, run

FORMAT_1 = Path(__file__).parents[1] / "formats/1"


@pytest.fixture(scope="module")
def dmr(data):
    images = copies.real(data, "dmr-ir/frontal", every=10)
    return images, [copies.scan(each) for _, each in images]


@pytest.mark.parametrize("change", copies.CHANGES)
def test_altered_real_pictures_are_recognised(dmr, change):
    images, originals = dmr
    assert min(copies.recognised(originals, copies.altered(images, change))) >= 0.95


def test_no_woman_is_taken_for_another(data, dmr):
    others = [*copies.synthetic(20), *copies.real(data, "third-camera")]
    others += copies.real(data, "cali/frontal", every=5) + copies.real(data, "dmr-ir/side", every=9)
    scans = dmr[1] + [copies.scan(each) for _, each in others]
    assert copies.confused([owner for owner, _ in dmr[0] + others], scans) == (set(), set())


def write_zoomed(source, target):
    target.parent.mkdir(parents=True)
    part = copies.cropped(np.loadtxt(source, np.float32), (0.12, 0.02, 0.09, 0.05))
    np.savetxt(target, ndimage.zoom(part, 1.16, order=1)[:, ::-1], "%.2f")


def test_renamed_crops_of_the_training_images_validate_nothing(cohort_folder, model_file, tmp_path):
    rows = ["patient,diagnosis"]
    for number, patient in enumerate(SMALL):
        source = min((cohort_folder / "images" / patient.id).iterdir())
        write_zoomed(source, tmp_path / f"images/new-{number}/frontal.txt")
        rows.append(f"new-{number},{'sick' if patient.sick else 'healthy'}")
    (tmp_path / "diagnoses.csv").write_text("\n".join(rows))
    study = Study(tmp_path / "study")
    study.import_images(tmp_path / "images", labels=tmp_path / "diagnoses.csv")
    with pytest.raises(MastothermError, match="trained on 24 patients of this study"):
        study.validate(model_file)


def test_check_finds_a_crop_under_another_id_and_keeps_her_own_frames(study):
    images = study.folder / "cohort/images"
    write_zoomed(min((images / "synthetic-001").iterdir()), images / "z-001/frontal.txt")
    write_zoomed(min((images / "synthetic-002").iterdir()), images / "synthetic-002/more/a.txt")
    study.import_images(images)
    found = [each for each in study.check() if each.kind in ("duplicate", "copy")]
    assert [(each.patient, each.related[:13]) for each in found] == [("z-001", "synthetic-001")]


def test_an_earlier_model_still_knows_its_pictures():
    hashes = Model.load(FORMAT_1 / "default.model").training_hashes
    exams = mastotherm.read_exams(FORMAT_1 / "study/cohort/images")
    assert not hashes.breasts.size
    known = hashes.recognise([exam.images[0].scan for exam in exams])
    assert known == [True] * 11 + [False]  # the twelfth withdrew before it was trained


def test_pictures_without_a_pattern_are_like_no_other():
    flat = [np.full((60, 80), 33, np.float32), np.pad(np.full((9, 9), 12, np.float32), 40) + 21]
    scans = [copies.scan(Thermogram(each)) for each in flat * 2]
    scans += [replace(scans[0], digest="", signature=b"", breast_signature=b"")] * 2
    assert similar_pairs(scans, list("abcdef")) == []
    assert not any(TrainingHashes.of(scans).recognise(scans))


def test_a_hash_estimates_a_correlation_and_holds_little_of_its_pattern():
    own, noise = np.random.default_rng(0).normal(size=(2, 200, 32, 48)) / np.sqrt(32 * 48)
    hashes = hashing.hashed(own)
    for likeness, spread in ((0.55, 0.04), (0.85, 0.02)):
        others = likeness * own + np.sqrt(1 - likeness**2) * noise
        estimates = np.array(list(map(hashing.estimated_correlation, others, hashes, strict=True)))
        assert (estimates.mean(), estimates.std()) == pytest.approx((likeness, spread), abs=0.01)
    templates = hashing.templates_of(hashes, (32, 48))
    assert np.corrcoef(templates.ravel(), own.ravel())[0, 1] ** 2 < 0.2


def test_hashes_and_warps_agree_with_numpy_and_scipy():
    rng = np.random.default_rng(0)
    hashes = rng.integers(0, 2**64, (1203, hashing.WORDS), np.uint64)
    expected = np.bitwise_count(hashes[:1100, None] ^ hashes[-3:]).sum(axis=-1).min(axis=1)
    assert (hashing.differences(hashes.T.copy(), hashes[-3:], 1100) == expected).all()
    assert (hashing.bits_apart(hashes[:1100], hashes[-3:]).min(axis=0) == expected).all()

    pattern = ndimage.gaussian_filter(rng.normal(size=(32, 48)), 1.5).astype(np.float32)
    y, x = np.arange(32) - 0.5 + np.linspace(-2, 2, 32), np.arange(48) + np.linspace(2, 0, 48)
    moved = ndimage.map_coordinates(
        pattern, np.meshgrid(y, x, indexing="ij"), order=1, mode="grid-constant"
    )
    assert crops._warped(pattern, np.float32([1, -0.5, -1, 2])) == pytest.approx(moved, abs=0.01)
    aligned = crops._aligned(pattern, moved, np.zeros(4, np.float32))
    assert np.vdot(aligned, moved) / np.linalg.norm(moved) > 0.999


@pytest.mark.parametrize("step", [0, 0.01, 0.04, 0.1, 1])
@pytest.mark.parametrize("spread", [1, 3])
def test_the_quantisation_step_does_not_follow_the_range(step, spread):
    values = next(copies.synthetic(2))[1].values.astype(float) * spread
    values += np.random.default_rng(0).normal(0, 0.02, values.shape)
    stepped = np.rint(values / step) * step if step else values
    assert quantisation_step(Thermogram(stepped.astype(np.float32))) == step


def test_a_model_knows_her_new_visit_by_the_one_that_it_was_trained_on(
    cohort_folder, model_file, tmp_path
):
    shutil.copy(min((cohort_folder / "images/synthetic-001").iterdir()), tmp_path / "P1_1.txt")
    unseen = next(next(iter(replace(SMALL, seed=99))).images()).thermogram
    np.savetxt(tmp_path / "P1_2.txt", unseen.values, "%.2f")
    first, second = mastotherm.predict(model_file, tmp_path, pattern="{patient}_{visit}.txt").exams
    assert [image.name for image in second.trained_on] == ["P1_1.txt"]
    assert first.trained_on == second.trained_on


def test_the_default_scores_a_new_patient_without_starting_numba(cohort_folder, tmp_path):
    study = Study(tmp_path / "study")
    study.import_images(cohort_folder / "images", labels=cohort_folder / "diagnoses.csv")
    study.train(folds=2, repeats=1).save(model := tmp_path / "model")
    mastotherm.write_cohort(replace(SMALL, patients=2, seed=99), tmp_path / "new", marked=0)
    her, environment = tmp_path / "new/images/synthetic-001", {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = run("predict", model, her, "--out", tmp_path / "o", env=os.environ | environment)
    assert "jinja2" in imports.stderr
    assert not [name for name in ("numba", "scipy.fft", "sklearn") if name in imports.stderr]


def test_the_later_import_is_the_copy_whatever_its_name(study):
    images = study.folder / "cohort/images"
    write_zoomed(min((images / "synthetic-001").iterdir()), images / "a-001/frontal.txt")
    study.import_images(images)
    assert [each.patient for each in study.check() if each.kind == "duplicate"] == ["a-001"]
