from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest

from mastotherm.core.types import Side, View
from mastotherm.synthetic import SyntheticCohort

COHORT = SyntheticCohort(patients=8, sick_share=1, frontal_frames=2, shape=(120, 160))
WARMER_THAN_ANY_ROOM = 26


@pytest.fixture(scope="module")
def images():
    return [image for patient in COHORT for image in patient.images()]


def inside(values, circle):
    y, x = np.indices(values.shape)
    return values[np.hypot(x - circle.x, y - circle.y) <= circle.radius]


def tumour_rises(patient):
    """Each of her images, with what the tumour adds to it."""
    for image, twin in zip(patient.images(), replace(patient, sick=False).images(), strict=True):
        yield image, image.thermogram.values - twin.thermogram.values


def texture(image):
    """The fine detail of her left breast, as a unit vector."""
    x, y, radius = astuple(image.circles[Side.LEFT])
    side = round(1.2 * radius)
    patch = cv2.resize(cv2.getRectSubPix(image.thermogram.values, (side, side), (x, y)), (24, 24))
    detail = (patch - cv2.GaussianBlur(patch, (0, 0), 2)).ravel()
    return detail / np.linalg.norm(detail)


def test_the_skin_is_warm_and_the_room_is_cool(images):
    for image in images:
        values = image.thermogram.values
        assert (values.dtype, values.shape) == (np.float32, COHORT.shape)
        assert 20 < values[-1, 0] < 24
        assert 29 < np.median(values[values > WARMER_THAN_ANY_ROOM]) < 36


def test_circles_lie_on_skin_and_within_the_picture(images):
    rows, columns = COHORT.shape
    for image in images:
        assert tuple(image.circles) == image.view.sides
        for circle in image.circles.values():
            assert np.mean(inside(image.thermogram.values, circle) > WARMER_THAN_ANY_ROOM) > 0.9
            assert circle.radius < circle.x < columns - circle.radius
            assert circle.radius < circle.y < rows - circle.radius


def test_left_and_right_are_the_patients_own(images):
    for image in images:
        middle = np.nonzero(image.thermogram.values > WARMER_THAN_ANY_ROOM)[1].mean()
        if image.view is View.FRONTAL:
            assert image.circles[Side.RIGHT].x < middle < image.circles[Side.LEFT].x
        elif image.view is View.LEFT90:
            assert image.circles[Side.LEFT].x < middle
        elif image.view is View.RIGHT90:
            assert image.circles[Side.RIGHT].x > middle


def test_a_tumour_warms_its_own_breast_in_every_view_and_not_the_other():
    assert {patient.tumour_side for patient in COHORT} == set(Side)
    for patient in COHORT:
        for image, rise in tumour_rises(patient):
            for side, circle in image.circles.items():
                if side is patient.tumour_side:
                    assert 0.5 < inside(rise, circle).max() / COHORT.tumour_strength < 1.4
                else:
                    assert inside(rise, circle).mean() < 0.01


def test_the_rise_is_proportional_to_the_strength():
    (_, weak), (_, strong) = (
        next(tumour_rises(next(iter(replace(COHORT, tumour_strength=strength)))))
        for strength in (1, 3)
    )
    np.testing.assert_allclose(strong, 3 * weak, atol=1e-3)


def test_frames_differ_but_a_patient_is_recognised_by_her_texture(images):
    frontal = [image for image in images if image.view is View.FRONTAL]
    assert frontal[0].circles != frontal[1].circles
    textures = np.array([texture(image) for image in frontal])
    likeness = textures[0::2] @ textures[1::2].T
    assert likeness.argmax(axis=1).tolist() == list(range(len(COHORT)))


def test_a_finer_camera_sees_the_same_scene(images):
    fine = next(next(iter(replace(COHORT, shape=(480, 640)))).images())
    shrunk = cv2.resize(fine.thermogram.values, (160, 120), interpolation=cv2.INTER_AREA)
    assert np.abs(shrunk - images[0].thermogram.values).mean() < 0.15
