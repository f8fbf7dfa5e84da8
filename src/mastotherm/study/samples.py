"""Choosing and loading the images that reports show. Files that have moved away are skipped."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from mastotherm.errors import ReadError
from mastotherm.evaluation.cross_validation import HeldOut
from mastotherm.evaluation.result import Evaluation
from mastotherm.methods import Frame
from mastotherm.report.pictures import Picture
from mastotherm.scoring.prediction import Prediction
from mastotherm.study.measuring import Measurement
from mastotherm.thermogram import View

_STUDY_SAMPLES = 12
_VISIT_SAMPLES = 120


def study_samples(evaluation: Evaluation, measured: Sequence[Measurement]) -> list[Picture]:
    """The errors, the most confident first, and then right decisions if there is room."""
    by_number = {each.image.id: each for each in measured}
    frames = chain(_errors(evaluation.held_out), _right_decisions(evaluation.held_out))
    pictures = (_picture(by_number[frame.number]) for frame in frames)
    return list(islice(filter(None, pictures), _STUDY_SAMPLES))


def visit_samples(prediction: Prediction, measured: Sequence[Measurement]) -> list[Picture]:
    """The first images. Each visit's first scored frontal one has a difference map."""
    frontal = {each.image.id for each in measured if each.image.identity.view is View.FRONTAL}
    mapped = {
        next((frame.number for frame in each.visit.patient.frames if frame.number in frontal), None)
        for each in prediction.visits
    }
    first = measured[:_VISIT_SAMPLES]
    return list(filter(None, (_picture(m, with_difference=m.image.id in mapped) for m in first)))


def _errors(held_out: HeldOut) -> Iterator[Frame]:
    """Of each patient, the image that misled most."""
    labels = held_out.labels
    for index in np.argsort(-abs(held_out.probabilities[0] - labels), kind="stable"):
        if (score := held_out.scores[0][index]).decision != labels[index]:
            worst = abs(np.subtract(score.frames, labels[index])).argmax()
            yield held_out.patients[int(index)].frames[int(worst)]


def _right_decisions(held_out: HeldOut) -> Iterator[Frame]:
    """Sick and healthy patients in turn, going through their views."""
    right = held_out.decisions[0] == held_out.labels
    classes = (np.flatnonzero(right & (held_out.labels == label)) for label in (1, 0))
    in_turn = (index for pair in zip_longest(*classes) for index in pair if index is not None)
    for number, index in enumerate(in_turn):
        frames = held_out.patients[int(index)].frames
        yield frames[number % len(frames)]


def _picture(each: Measurement, *, with_difference: bool = False) -> Picture | None:
    try:
        thermogram = each.image.read()
    except ReadError:
        return None
    identity = each.image.identity
    return Picture.of(
        thermogram,
        each.circles,
        image=each.image.name,
        patient=identity.patient,
        visit=identity.visit,
        view=identity.view,
        with_difference=with_difference,
    )
