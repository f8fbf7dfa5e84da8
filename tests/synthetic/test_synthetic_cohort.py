import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

from mastotherm.core.types import View
from mastotherm.synthetic import SyntheticCohort

SMALL = SyntheticCohort(patients=4, frontal_frames=2, shape=(60, 80))


def pixels(patient):
    return np.array([image.thermogram.values for image in patient.images()])


def first(cohort):
    return next(iter(cohort))


@pytest.mark.parametrize(("share", "sick"), [(0, 0), (0.26, 5), (0.5, 10), (1, 20)])
def test_the_share_of_sick_patients_is_exact(share, sick):
    cohort = SyntheticCohort(patients=20, sick_share=share)
    assert len(cohort) == len(list(cohort)) == 20
    assert sum(patient.sick for patient in cohort) == sick


def test_ids_count_up_and_diagnoses_are_shuffled_among_them():
    patients = list(SyntheticCohort(prefix="ward"))
    assert [patient.id for patient in patients[:2]] == ["ward-001", "ward-002"]
    assert 10 <= sum(patient.sick for patient in patients[:30]) <= 20


def test_a_patient_has_frontal_frames_then_each_side_view():
    taken = [(image.view, image.frame) for image in first(SMALL).images()]
    assert taken == [(View.FRONTAL, 0), (View.FRONTAL, 1), *((view, 0) for view in list(View)[1:])]
    frontal_only = first(replace(SMALL, side_views=False))
    assert [image.view for image in frontal_only.images()] == [View.FRONTAL] * 2


def test_the_seed_decides_the_pictures():
    assert np.array_equal(pixels(first(SMALL)), pixels(first(SMALL)))
    assert not np.allclose(pixels(first(SMALL)), pixels(first(replace(SMALL, seed=1))), atol=1)


def test_a_patient_survives_pickling():
    patient = first(SMALL)
    copy = pickle.loads(pickle.dumps(patient))
    assert copy == patient
    assert np.array_equal(pixels(copy), pixels(patient))


def test_a_patient_does_not_depend_on_the_others_or_on_her_other_pictures():
    few = replace(SMALL, sick_share=1)
    many = replace(few, patients=9, frontal_frames=3)
    assert np.array_equal(pixels(first(few)), np.delete(pixels(first(many)), 2, axis=0))


def test_without_a_tumour_signal_the_diagnosis_changes_nothing():
    sick, healthy = (replace(SMALL, tumour_strength=0, sick_share=share) for share in (1, 0))
    for patient, twin in zip(sick, healthy, strict=True):
        assert (patient.sick, twin.sick) == (True, False)
        assert (patient.id, patient.date) == (twin.id, twin.date)
        assert np.array_equal(pixels(patient), pixels(twin))
        assert [i.circles for i in patient.images()] == [i.circles for i in twin.images()]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("patients", 0),
        ("patients", 2.5),
        ("sick_share", 1.5),
        ("sick_share", float("nan")),
        ("frontal_frames", 0),
        ("tumour_strength", -1),
        ("tumour_strength", float("inf")),
        ("shape", (240,)),
        ("shape", (8, 320)),
        ("seed", -1),
        ("prefix", ""),
        ("date_bias", float("nan")),
        ("noise_drift", -2),
        ("camera_bias", 1.5),
    ],
)
def test_a_bad_argument_is_quoted(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*, not {re.escape(repr(value))}"):
        SyntheticCohort(**{name: value})
