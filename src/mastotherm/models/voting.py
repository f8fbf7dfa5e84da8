"""From a patient's images to the patient."""

from collections.abc import Sequence

import numpy as np

from mastotherm.models.patients import Patient, Score, groups_of

NEARLY_ALL = 0.9


def vote(patient: Patient, probabilities: Sequence[float]) -> Score:
    """The majority of the images decides, and a tie goes by the mean probability."""
    shares = patient.shares
    probability = float(np.average(probabilities, weights=shares))
    sick_votes = np.average(np.greater(probabilities, 0.5), weights=shares)
    sick = probability > 0.5 if np.isclose(sick_votes, 0.5) else sick_votes > 0.5
    return Score(probability=probability, threshold=0.5, decision=int(sick), frames=probabilities)


def voting_groups(patients: Sequence[Patient]) -> list[str]:
    """The view groups that nearly all patients of both classes have, or else the fullest one.

    Were any other to vote, having it at all could give the diagnosis away.
    """
    classes = [[p for p in patients if p.label == label] for label in {p.label for p in patients}]
    coverage = {
        group: min(sum(group in p.groups for p in members) / len(members) for members in classes)
        for group in groups_of(patients)
    }
    voters = [group for group, share in coverage.items() if share >= NEARLY_ALL]
    return voters or sorted(coverage, key=lambda group: -coverage[group])[:1]
