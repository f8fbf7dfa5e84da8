"""Choosing and loading the images that reports show."""

from collections.abc import Sequence

from mastotherm.evaluation.result import Evaluation
from mastotherm.report.pictures import Picture
from mastotherm.study.measuring import Measurement

_STUDY_SAMPLES = 12


def picture(each: Measurement) -> Picture:
    identity = each.image.identity
    return Picture.of(
        each.image.read(),
        each.circles,
        image=each.image.name,
        patient=identity.patient,
        visit=identity.visit,
        view=identity.view,
    )


def study_samples(evaluation: Evaluation, measured: Sequence[Measurement]) -> list[Picture]:
    """Patients spread evenly over the cohort, going through the views. Moved files are skipped."""
    cohort = evaluation.cohort
    by_name = {(each.image.identity.patient, each.image.name): each for each in measured}
    patients = cohort.patients[:: max(1, len(cohort.patients) // _STUDY_SAMPLES)][:_STUDY_SAMPLES]
    chosen = [
        by_name[patient.id, patient.frames[number % len(patient.frames)].image]
        for number, patient in enumerate(patients)
    ]
    return [picture(each) for each in chosen if each.image.path.exists()]
