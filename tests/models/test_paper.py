from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from mastotherm.models.classifiers.base import Examples
from mastotherm.models.classifiers.forest import BINS, binned, grow_tree
from mastotherm.models.classifiers.trees import Forest, Tree
from mastotherm.models.patients import vote, voting_groups
from mastotherm.statistics.metrics import auc
from tests.made import patient, plain


def random_patients(number, rng):
    return [patient(n % 2, rng.normal(n % 2, size=(rng.integers(1, 5), 6))) for n in range(number)]


def test_the_array_forest_equals_scikit_learns():
    rng = np.random.default_rng(0)
    fitted = RandomForestClassifier(30, random_state=0).fit(rng.normal(size=(50, 6)), [0, 1] * 25)
    forest = Forest.of(list(map(Tree.from_sklearn, fitted.estimators_)))
    # Values on the thresholds themselves are where a wrong comparison would show.
    rows = np.vstack([rng.normal(size=(200, 6)), rng.choice(forest.threshold, (500, 6))]).astype(
        "f4"
    )
    found, _ = forest.descend(rows, credit=False)
    assert found == pytest.approx(fitted.predict_proba(rows)[:, 1], abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_splits_as_scikit_learns_does(seed):
    rng = np.random.default_rng(seed)
    features = rng.integers(BINS, size=(400, 5)).astype("f4")  # a bin for each value
    labels = (rng.normal(features[:, :3].sum(axis=1), 20) > 1.5 * BINS).astype(int)
    times = rng.integers(1000, size=400) * rng.integers(2, size=400)
    examples = Examples(features=features, names=list("abcde"), labels=labels, weights=times)
    ours = grow_tree(examples, binned(features), times, 5, rng)
    theirs = Tree.from_sklearn(DecisionTreeClassifier().fit(features, labels, times))

    def splits(tree, node=0, depth=3):
        """Further down, a few rows can be parted equally well in several ways."""
        if not depth or tree.left[node] < 0:
            return round(tree.sick_share[node], 9)
        children = (splits(tree, side[node], depth - 1) for side in (tree.left, tree.right))
        return tree.feature[node], tree.threshold[node], *children

    assert splits(ours, depth=2) == splits(theirs, depth=2)
    leaves, _ = Forest.of([ours]).descend(features, credit=False)
    assert (leaves == labels)[times > 0].all()


def test_the_forest_ranks_as_well_as_scikit_learns():
    rng = np.random.default_rng(0)
    labels = np.arange(3000) % 2
    rows = rng.normal(np.outer(labels, np.arange(40) < 6) / 2).astype("f4")
    people = [patient(label, [row]) for label, row in zip(labels, rows, strict=True)]
    ours = plain("paper", width=20, trees=200).fit(people[:600], seed=0).score(people[600:])
    theirs = RandomForestClassifier(200, random_state=0).fit(rows[:600], labels[:600])
    expected = auc(labels[600:], theirs.predict_proba(rows[600:])[:, 1]).value
    assert auc(labels[600:], [each.probability for each in ours]).value == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize("size", [400, 600])
def test_features_are_selected_only_on_request_whatever_the_size(size):
    rng = np.random.default_rng(0)
    people = [
        patient(n % 2, rng.normal(n % 2 * (np.arange(200) < 4), size=(1, 200))) for n in range(size)
    ]
    whole, narrow = (
        plain("paper", width=100, trees=100, select=n).fit(people, seed=0) for n in (None, 4)
    )
    assert set(whole.learnt["frontal"]["feature"]) >= set(range(200))
    assert narrow.columns("frontal") == [f"left_number_{n}" for n in range(4)]
    assert np.flatnonzero(abs(narrow.explain(people)).sum(axis=0)).tolist() == [0, 1, 2, 3]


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
