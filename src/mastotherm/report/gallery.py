"""Choosing the images that a study report shows."""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from mastotherm.evaluation.dataset import Dataset
from mastotherm.evaluation.scores import Scores
from mastotherm.models.patients import Frame
from mastotherm.report.pictures import Picture

_MOST_PICTURES = 12


def study_gallery(held_out: Scores, dataset: Dataset) -> list[Picture]:
    """Draw the errors, the most confident first, and then right decisions if there is room."""
    frames = chain(_errors(held_out), _right_decisions(held_out))
    pictures = (Picture.of(dataset.sources[frame][1]) for frame in frames)
    return list(islice(filter(None, pictures), _MOST_PICTURES))


def _errors(held_out: Scores) -> Iterator[Frame]:
    """Of each patient, the image that misled most."""
    labels = held_out.labels
    for index in np.argsort(-abs(held_out.probabilities[0] - labels), kind="stable"):
        if (score := held_out.scores[0][index]).decision != labels[index]:
            worst = abs(np.subtract(score.frames, labels[index])).argmax()
            yield held_out.patients[int(index)].without(score.declined).frames[int(worst)]


def _right_decisions(held_out: Scores) -> Iterator[Frame]:
    """Sick and healthy patients in turn, going through their views."""
    right = held_out.decisions[0] == held_out.labels
    classes = (np.flatnonzero(right & (held_out.labels == label)) for label in (1, 0))
    in_turn = (index for pair in zip_longest(*classes) for index in pair if index is not None)
    for number, index in enumerate(in_turn):
        frames = held_out.patients[int(index)].frames
        yield frames[number % len(frames)]
