from dataclasses import replace
from statistics import fmean

import cv2
import numpy as np
import pytest

from mastotherm import Circle, Side, Thermogram, View
from mastotherm.errors import RegionError
from mastotherm.regions.descriptor import Sketch
from mastotherm.regions.teaching import Lesson, TaughtLocator
from mastotherm.synthetic import SyntheticCohort

COHORT = SyntheticCohort(patients=25, frontal_frames=1, side_views=False)
IMAGES = {patient.id: next(patient.images()) for patient in COHORT}
UNSEEN = [next(patient.images()) for patient in replace(COHORT, patients=10, seed=1)]


def teach(redraw=lambda patient, circle: circle):
    return TaughtLocator.teach(
        [
            Lesson(
                patient,
                image.view.group,
                Sketch.of(image.thermogram, side),
                redraw(patient, circle),
            )
            for patient, image in IMAGES.items()
            for side, circle in image.circles.items()
        ]
    )


@pytest.fixture(scope="module")
def taught():
    return teach()


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_finds_unseen_breasts_at_any_resolution(taught, scale):
    agreement = []
    for image in UNSEEN:
        resized = Thermogram(cv2.resize(image.thermogram.values, None, fx=scale, fy=scale))
        for side, found in taught.whole.locate(resized, View.FRONTAL).items():
            back = Circle(found.x / scale, found.y / scale, found.radius / scale)
            agreement.append(back.dice(image.circles[side]))
    assert fmean(agreement) > 0.92


def test_a_mirror_image_gets_mirrored_circles(taught):
    values = UNSEEN[0].thermogram.values
    found, flipped = (
        taught.whole.locate(Thermogram(v), View.FRONTAL) for v in (values, values[:, ::-1])
    )
    assert flipped[Side.LEFT].mirrored(320).dice(found[Side.RIGHT]) == pytest.approx(1)


def test_a_patients_own_drawn_circles_do_not_move_her_located_ones(taught):
    her, image = next(iter(IMAGES.items()))
    misled = teach(lambda patient, circle: replace(circle, y=circle.y - 30 * (patient == her)))

    def located(locator):
        return locator.locate(image.thermogram, image.view)

    assert located(misled.for_patient(her)) == located(taught.for_patient(her))
    assert located(misled.whole) != located(taught.whole)


def test_survives_storage(taught):
    restored = TaughtLocator.from_bytes(taught.to_bytes())
    assert restored.dice == taught.dice
    for patient in (*IMAGES, "someone else"):
        assert restored.for_patient(patient).key == taught.for_patient(patient).key


def test_a_view_that_was_never_marked_is_refused(taught):
    with pytest.raises(RegionError, match="no lateral view has drawn circles"):
        taught.whole.locate(UNSEEN[0].thermogram, View.LEFT90)


@pytest.mark.parametrize("shape", [(32, 32), (40, 900), (900, 40)])
def test_noise_gives_finite_circles(taught, shape):
    noise = np.random.default_rng(0).uniform(20, 35, shape).astype(np.float32)
    circles = taught.whole.locate(Thermogram(noise), View.FRONTAL).values()
    assert np.isfinite([(c.x, c.y, c.radius) for c in circles]).all()
