import datetime
from dataclasses import replace
from statistics import NormalDist

import cv2
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from mastotherm import Side, Study, cut_patches, read_thermogram, write_cohort
from mastotherm.synthetic import SyntheticCohort

FAIR = SyntheticCohort(
    patients=6, tumour_strength=0, frontal_frames=1, side_views=False, shape=(60, 80)
)
MANY = replace(FAIR, patients=2000)


def picture(patient):
    return next(patient.images()).thermogram


def changes(**flaws):
    """Each patient, with what the flaws add to her picture."""
    for patient in replace(FAIR, **flaws):
        yield patient, picture(patient).values - picture(replace(patient, cohort=FAIR)).values


def elapsed(patient):
    return (patient.date - datetime.date(2024, 1, 1)).days / 364


def by_diagnosis(cohort, measure):
    return [[measure(p) for p in cohort if p.sick is sick] for sick in (False, True)]


@pytest.mark.parametrize("bias", [0, 1, 3, -1, 40])
def test_the_date_alone_has_the_planted_auc(bias):
    patients = list(replace(MANY, date_bias=bias))
    times = [elapsed(patient) for patient in patients]
    auc = roc_auc_score([patient.sick for patient in patients], times)
    assert auc == pytest.approx(NormalDist().cdf(bias / 2**0.5), abs=0.03)
    assert 0 <= min(times) < max(times) <= 1


def test_the_camera_drifts_around_the_middle_of_recruitment():
    for patient, change in changes(drift=2):
        np.testing.assert_allclose(change, 2 * (elapsed(patient) - 0.5), atol=1e-4)


def test_the_noise_grows_from_the_first_day():
    for patient, change in changes(noise_drift=1):
        assert change.std() == pytest.approx(0.04 * elapsed(patient), rel=0.05)


def test_the_sick_get_the_second_camera_more_often():
    assert {patient.camera for patient in FAIR} == {None}
    second = by_diagnosis(replace(MANY, camera_bias=0.6), lambda p: p.camera == "Synthetic B")
    assert np.mean(second, axis=1) == pytest.approx([0.2, 0.8], abs=0.04)


def test_the_second_camera_is_warmer_and_noisier():
    for patient, change in changes(camera_bias=1):
        expected = (0.8, 0.08) if patient.sick else (0, 0)
        assert (change.mean(), change.std()) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("bias", [0, 12])
def test_the_sick_are_older_by_the_bias(bias):
    healthy, sick = by_diagnosis(replace(MANY, age_bias=bias), lambda patient: patient.age)
    assert np.mean(sick) - np.mean(healthy) == pytest.approx(bias, abs=1.2)
    assert np.std(sick) == pytest.approx(10, abs=1)


def test_age_cools_the_breasts_and_fades_their_veins():
    def warmth_and_detail(patient):
        image = next(patient.images())
        upper = cut_patches(image.thermogram, image.circles)[Side.LEFT].values[30:100, 50:150]
        return np.array([upper.mean(), (upper - cv2.GaussianBlur(upper, (0, 0), 6)).std()])

    for old in replace(FAIR, age_bias=50, sick_share=1, shape=(120, 160)):
        young = replace(old, sick=False)
        assert (warmth_and_detail(old) < warmth_and_detail(young)).all()


@pytest.mark.parametrize("format", ["txt", "npy"])
def test_a_written_cohort_reads_back(format, tmp_path):
    cohort = replace(FAIR, camera_bias=1)
    write_cohort(cohort, tmp_path, marked=0, format=format, jobs=1)
    assert pl.read_csv(tmp_path / "diagnoses.csv")["age"].to_list() == [p.age for p in cohort]
    for patient, file in zip(cohort, sorted(tmp_path.glob(f"images/*/*.{format}")), strict=True):
        read = read_thermogram(file)
        np.testing.assert_allclose(read.values, picture(patient).values, atol=0.0051)
        assert read.camera == (patient.camera if format == "txt" else None)
    study = Study(tmp_path / "study", jobs=1)
    imported = study.import_images(tmp_path / "images", labels=tmp_path / "diagnoses.csv")
    assert len(imported.patients) == len(cohort)


def test_an_unknown_format_is_quoted(tmp_path):
    with pytest.raises(ValueError, match="not 'png'"):
        write_cohort(FAIR, tmp_path, marked=0, format="png")
