"""Recognising an absent breast, and never taking disease for one."""

from itertools import islice

import cv2
import numpy as np
import polars as pl
import pytest

from benchmarks.locator import MEASURES, camera_changes, contours, flag_held_out, lesions, pictures
from mastotherm import Circle, Thermogram, View, read_thermogram
from mastotherm.regions.absence import Contours, compare_contours
from mastotherm.regions.detector import shipped
from mastotherm.synthetic import SyntheticCohort

IMAGES = list(next(iter(SyntheticCohort(patients=1, frontal_frames=1, seed=3))).images())


def absence(thermogram):
    return shipped().detect(thermogram).incomplete


@pytest.fixture(scope="module")
def real(data):
    return contours(data, varied=False)


@pytest.fixture(scope="module")
def sample(data):
    return list(islice(pictures(data), 0, 120, 6))


def test_weights_fitted_to_other_patients_find_most_absent_breasts(real):
    flagged = flag_held_out(real).filter("flagged")
    assert (real["absent"].sum(), len(real)) == (11, 230)
    assert flagged["absent"].sum() >= 8
    assert (~flagged["absent"]).sum() <= 6


def test_the_shipped_weights_flag_absent_breasts_and_few_others(real):
    flagged = pl.Series([Contours(*row).absence > 0.5 for row in real[MEASURES].rows()])
    table = real.with_columns(flagged=flagged)
    assert table.filter("absent")["flagged"].sum() >= 8
    assert table.filter(~pl.col("absent"))["flagged"].sum() <= 2
    assert table.filter(~pl.col("absent"), diagnosis="sick")["flagged"].sum() <= 1


def test_other_cameras_raise_no_alarm(data):
    paths = [*data.glob("third-camera/*"), data / "cameras/cali/IIR0001_anterior.jpg"]
    assert len(paths) == 7
    assert max(absence(read_thermogram(path)) for path in paths) < 0.5


def test_planted_lesions_raise_no_alarm(sample):
    rng = np.random.default_rng(0)
    for name, thermogram, view, network in sample:
        if (before := network.detect(thermogram)).incomplete < 0.5:
            planted = lesions(thermogram.values, list(before.circles(view).values()), rng)
            for lesion, each in planted.items():
                assert network.detect(each).incomplete < 0.5, (name, lesion)


def test_the_camera_and_a_mirror_change_nothing(sample):
    rng = np.random.default_rng(0)
    for name, thermogram, _, network in sample:
        before = network.detect(thermogram).incomplete
        for change, each in camera_changes(thermogram.values, rng).items():
            slack = 0.01 if change in {"mirror", "offset"} else 0.2
            assert abs(network.detect(each).incomplete - before) < slack, (name, change)


@pytest.mark.parametrize(("shape", "patients"), [((120, 160), 40), ((480, 640), 6)])
def test_synthetic_tumours_raise_no_alarm(shape, patients):
    cohort = SyntheticCohort(patients=patients, sick_share=0.8, tumour_strength=6, shape=shape)
    assert max(absence(next(patient.images()).thermogram) for patient in cohort) < 0.1


def test_wiping_out_a_fold_raises_the_probability():
    values, breast = IMAGES[0].thermogram.values, next(iter(IMAGES[0].circles.values()))
    y, x = np.indices(values.shape)
    share = np.clip(8 - 5 * np.hypot(x - breast.x, y - breast.y) / breast.radius, 0, 1)
    share *= cv2.erode((values > values.mean()).astype("f4"), np.ones((5, 5)))
    flat = values + share * (np.median(values[share == 1]) - values)
    assert absence(Thermogram(flat.astype("f4"))) > 0.01 > absence(IMAGES[0].thermogram)


def test_only_frontal_views_are_judged():
    assert {absence(each.thermogram) for each in IMAGES if each.view is not View.FRONTAL} == {0}


@pytest.mark.parametrize("circle", [Circle(20, 20, 0.1), Circle(20, 20, 9e3), Circle(-99, 999, 9)])
def test_a_blank_picture_and_wild_circles_give_a_probability(circle):
    blank = np.full((40, 40), 30, np.float32)
    assert 0 <= compare_contours(blank, -np.inf, [circle, circle]).absence <= 1
