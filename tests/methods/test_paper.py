from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from mastotherm.methods.classifiers._trees import Forest
from mastotherm.methods.voting import vote, voting_groups
from tests.made import patient, plain


def random_patients(number, rng):
    return [patient(n % 2, rng.normal(n % 2, size=(rng.integers(1, 5), 6))) for n in range(number)]


def test_the_array_forest_equals_scikit_learns():
    rng = np.random.default_rng(0)
    fitted = RandomForestClassifier(30, random_state=0).fit(rng.normal(size=(50, 6)), [0, 1] * 25)
    forest = Forest.from_sklearn(fitted.estimators_)
    # Values on the thresholds themselves are where a wrong comparison would show.
    rows = np.vstack([rng.normal(size=(200, 6)), rng.choice(forest.threshold, (500, 6))]).astype(
        "f4"
    )
    found, _ = forest.descend(rows, credit=False)
    assert found == pytest.approx(fitted.predict_proba(rows)[:, 1], abs=1e-12)


def test_many_frames_weigh_no_more_than_one():
    # Nothing tells the classes apart, so the probability is the sick patients' total weight.
    patients = [patient(1, [[0]] * 30) for _ in range(10)] + [patient(0, [[0]]) for _ in range(30)]
    (score,) = plain("paper", width=1).fit(patients, seed=0).score([patient(None, [[0]])])
    assert score.probability == pytest.approx(10 / 40, abs=0.02)


def test_copying_a_patients_frames_changes_no_score():
    rng = np.random.default_rng(0)
    patients, new = (
        [patient(n % 2, rng.normal(n % 2, size=(1, 6))) for n in range(40)],
        random_patients(9, rng),
    )
    copied = [replace(p, frames=p.frames * 25) if p.label else p for p in patients]
    method = plain("paper", trees=50)
    assert method.fit(copied, seed=0).score(new) == method.fit(patients, seed=0).score(new)


@pytest.mark.parametrize(
    ("probabilities", "decision"),
    [([0.6, 0.6, 0.0], 1), ([0.4, 0.4, 1.0], 0), ([0.9, 0.4], 1), ([0.6, 0.1], 0)],
)
def test_the_majority_decides_and_the_mean_breaks_a_tie(probabilities, decision):
    score = vote(patient(None, [[0]] * len(probabilities)), probabilities)
    assert (score.decision, score.probability) == (decision, pytest.approx(np.mean(probabilities)))


def test_each_view_group_weighs_the_same():
    groups = ["frontal"] * 8 + ["oblique", "lateral"]
    score = vote(patient(None, [[0]] * 10, groups), [0.0] * 8 + [0.9, 0.9])
    assert (score.decision, score.probability) == (1, pytest.approx(0.6))


@pytest.mark.parametrize(
    ("sick_with_side_views", "voters"), [(9, ["frontal", "oblique"]), (8, ["frontal"])]
)
def test_a_group_votes_only_if_nearly_all_of_both_classes_have_it(sick_with_side_views, voters):
    def with_views(label, complete):
        return patient(label, [[0]] * (1 + complete), ["frontal", "oblique"][: 1 + complete])

    patients = [with_views(0, True)] * 100 + [
        with_views(1, n < sick_with_side_views) for n in range(10)
    ]
    assert voting_groups(patients) == voters
