"""The shipped locator, and what a study's own circles add to it."""

import pickle
from dataclasses import replace
from statistics import fmean

import cv2
import numpy as np
import pytest

from benchmarks.locator import scores
from mastotherm import Circle, Side, Thermogram, View, read_thermogram
from mastotherm.core.errors import RegionError
from mastotherm.regions.cascade import Thumbnail
from mastotherm.regions.detector import shipped
from mastotherm.regions.locator import Locator
from mastotherm.regions.refinement import Example, StudyLocator
from mastotherm.synthetic import SyntheticCohort

COHORT = SyntheticCohort(patients=25, frontal_frames=1, side_views=False)
IMAGES = {patient.id: next(patient.images()) for patient in COHORT}
UNSEEN = [next(patient.images()) for patient in replace(COHORT, patients=10, seed=1)]


def test_finds_the_view_and_the_breasts_of_unseen_bodies():
    images = [
        image for patient in SyntheticCohort(patients=12, seed=9) for image in patient.images()
    ]
    detections = [shipped().detect(image.thermogram) for image in images]
    assert [each.view for each in detections] == [image.view for image in images]
    pairs = zip(detections, images, strict=True)
    assert (
        fmean(s.circles(i.view)[side].dice(c) for s, i in pairs for side, c in i.circles.items())
        > 0.92
    )


FRAMINGS = {
    "half the size": (0.5, 0, (120, 160)),
    "three times the size": (3, 0, (720, 960)),
    "portrait": (1, -60, (240, 200)),
    "from afar": (0.5, 60, (200, 320)),
    "wide and off centre": (1, 100, (240, 440)),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_resolution_aspect_and_framing_do_not_matter(framing):
    zoom, shift, shape = FRAMINGS[framing]
    move, agreement = np.array([[zoom, 0, shift], [0, zoom, 0]], float), []
    for image in UNSEEN:
        values = cv2.warpAffine(
            image.thermogram.values, move, shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
        for side, found in Locator().locate(Thermogram(values), View.FRONTAL).items():
            back = Circle((found.x - shift) / zoom, found.y / zoom, found.radius / zoom)
            agreement.append(back.dice(image.circles[side]))
    assert fmean(agreement) > 0.9


def test_a_mirror_image_gets_mirrored_circles():
    values = UNSEEN[0].thermogram.values
    found, flipped = (
        Locator().locate(Thermogram(v), View.FRONTAL) for v in (values, values[:, ::-1])
    )
    assert flipped[Side.LEFT].mirrored(320).dice(found[Side.RIGHT]) > 0.998


def test_real_circles_follow_the_pixels_smoothly_and_are_mirrored_with_them(data):
    rng = np.random.default_rng(0)
    for path in sorted(data.glob("dmr-ir/frontal/*/*"))[::10]:
        values = read_thermogram(path).values
        nudged = values + np.float32(0.01) * rng.integers(-1, 2, values.shape, np.int8)
        found, flipped, *near = (
            np.array(shipped().detect(Thermogram(each)).breasts)
            for each in (values, values[:, ::-1], values + np.float32(0.01), nudged)
        )
        back = [(values.shape[1] - 1 - x, y, radius) for x, y, radius in flipped[::-1]]
        assert abs(np.array([back, *near]) - found).max() < 0.21, path.name


def test_no_circle_jumps_as_the_patient_steps_back():
    values, circles = UNSEEN[0].thermogram.values, []
    for zoom in np.linspace(1, 0.45, 111):
        move = cv2.getRotationMatrix2D((159.5, 119.5), 0, zoom)
        far = cv2.warpAffine(values, move, (320, 240), borderMode=cv2.BORDER_REPLICATE)
        circles.append(shipped().detect(Thermogram(far)).breasts)
    assert abs(np.diff(circles, axis=0)).max() < 1


def test_the_shipped_networks_do_not_travel_to_workers():
    restored = Locator.from_arrays(Locator().arrays(with_networks=True))
    assert len(pickle.dumps(restored)) < 1000
    assert pickle.loads(pickle.dumps(restored)).detector is shipped()


@pytest.mark.parametrize("shape", [(1, 4), (32, 32), (40, 900), (900, 40), (240, 320)])
@pytest.mark.parametrize("spread", [0, 5])
def test_noise_and_blanks_are_no_torso(shape, spread):
    noise = np.random.default_rng(0).normal(30, spread, shape).astype(np.float32)
    with pytest.raises(RegionError, match="does not show a torso"):
        Locator().locate(Thermogram(noise), View.FRONTAL)


def test_accuracy_on_real_patients_that_it_has_not_seen(data):
    found = scores(data)
    assert fmean(found["frontal Dice"]) >= 0.90
    assert fmean(found["side Dice"]) >= 0.92
    assert min(fmean(found[name]) for name in found if "view" in name) >= 0.98


def test_other_cameras(data):
    torsos = {
        "cali/IIR0001_anterior.jpg": View.FRONTAL,
        "cali/IIR0001_oblleft.jpg": View.LEFT45,
        "cali/IIR0001_oblright.jpg": View.RIGHT45,
        "breast-oblique.csv": View.LEFT45,
    }
    for name, view in torsos.items():
        detection = shipped().detect(read_thermogram(data / "cameras" / name))
        assert (detection.torso, detection.view) == (True, view), name
    others = [*data.glob("cameras/flir-[!c]*"), *data.glob("cameras/[oz]*")]
    assert len(others) == 11
    assert [path.name for path in others if shipped().detect(read_thermogram(path)).torso] == []


def fit(redraw, images=IMAGES, **options):
    return StudyLocator.fit(
        [
            Example(
                patient,
                image.view,
                Thumbnail.of(image.thermogram, side),
                shipped().detect(image.thermogram),
                redraw(patient, circle),
            )
            for patient, image in images.items()
            for side, circle in image.circles.items()
        ],
        **options,
    )


def larger(patient, circle):
    return replace(circle, radius=1.4 * circle.radius)


@pytest.fixture(scope="module")
def fitted():
    return fit(larger)


def test_a_fitted_locator_follows_the_studys_style(fitted):
    def agreement(locator):
        located = ((locator.locate(i.thermogram, i.view), i.circles) for i in UNSEEN)
        return fmean(
            found[side].dice(larger("", true[side])) for found, true in located for side in Side
        )

    assert agreement(Locator()) < 0.75
    assert agreement(fitted.whole) > 0.92
    assert fitted.dice["frontal"] == pytest.approx(agreement(fitted.whole), abs=0.03)


def test_a_patients_own_drawn_circles_do_not_move_her_located_ones(fitted):
    her, image = next(iter(IMAGES.items()))
    misled = fit(lambda patient, c: replace(larger(patient, c), y=c.y - 30 * (patient == her)))

    def located(locator):
        return locator.locate(image.thermogram, image.view)

    assert located(misled.for_patient(her)) == located(fitted.for_patient(her))
    assert located(misled.whole) != located(fitted.whole)


def test_one_annotated_patient_cannot_be_checked_and_so_nothing_is_fitted():
    assert fit(larger, dict([next(iter(IMAGES.items()))])).whole.key == Locator().key


def test_pictures_that_the_networks_do_not_know_are_learnt_from_the_study_alone():
    def on_its_side(image):
        circles = {side: Circle(c.y, c.x, c.radius) for side, c in image.circles.items()}
        return replace(
            image, thermogram=Thermogram(image.thermogram.values.T.copy()), circles=circles
        )

    turned = {patient: on_its_side(image) for patient, image in IMAGES.items()}
    assert fit(lambda _, c: c, turned).whole.key == Locator().key
    locator = fit(lambda _, c: c, turned, foreign=True).whole
    image = on_its_side(UNSEEN[0])
    assert (
        locator.locate(image.thermogram, image.view)[Side.LEFT].dice(image.circles[Side.LEFT])
        > 0.85
    )


def test_survives_storage(fitted):
    restored = StudyLocator.from_bytes(fitted.to_bytes())
    assert restored.dice == fitted.dice
    for patient in (*IMAGES, "someone else"):
        assert restored.for_patient(patient).key == fitted.for_patient(patient).key
    assert Locator.from_arrays(fitted.whole.arrays(with_networks=True)).key == fitted.whole.key
