"""Every classifier of features, through the one path that trains, saves and predicts."""

import json
from dataclasses import replace

import numpy as np
import pytest

from mastotherm.features import catalogue
from mastotherm.io.archive import pack, unpack
from mastotherm.models.catalogue import make_method
from mastotherm.models.classifiers import CLASSIFIERS
from mastotherm.models.classifiers.base import Examples
from mastotherm.models.classifiers.trees import Branch
from mastotherm.models.method import Method
from mastotherm.models.patients import labels_of
from mastotherm.statistics.metrics import auc
from tests.made import Numbers, patient, plain

NAMES = [name for name in CLASSIFIERS if name not in ("cnn", "contralateral")]


def one_sided(number, seed):
    """In the sick, feature 1 is higher in one breast or the other."""
    rng, patients = np.random.default_rng(seed), []
    for label in np.arange(number) % 2:
        body = np.tile(rng.normal(size=3), 2) + rng.normal(0, 0.3, 6)
        body[rng.choice([1, 4])] += 1.5 * label
        patients.append(patient(label, rng.normal(body, 0.1, (rng.integers(1, 4), 6))))
    return patients


@pytest.fixture(scope="module", params=NAMES)
def fitted(request):
    return plain(request.param, trees=40).fit(one_sided(120, seed=0), seed=0)


def test_it_learns_and_names_the_feature_that_matters(fitted):
    new = one_sided(200, seed=1)
    assert auc(labels_of(new), [score.probability for score in fitted.score(new)]).value > 0.93
    moves = fitted.explain(new)
    assert abs(moves).mean(axis=0).argmax() == 1
    assert moves[1::2, 1].mean() > 0.1 > -0.1 > moves[::2, 1].mean()


def test_a_mirrored_patient_scores_the_same(fitted):
    new = one_sided(10, seed=2)
    mirrored = [patient(None, [np.roll(f.features, 3) for f in p.frames]) for p in new]
    assert fitted.score(mirrored) == fitted.score(new)


def test_it_comes_back_from_plain_arrays_and_json(fitted, monkeypatch):
    monkeypatch.setitem(catalogue.SETS, "numbers", Numbers)
    restored = Method.restore(*unpack(pack(fitted.settings, fitted.arrays())))
    assert restored.score(new := one_sided(10, seed=2)) == fitted.score(new)
    assert json.dumps(restored.settings) == json.dumps(fitted.settings)


def test_a_selection_comes_back_too(monkeypatch):
    monkeypatch.setitem(catalogue.SETS, "numbers", Numbers)
    fitted = plain("logistic", select=2).fit(one_sided(60, seed=0), seed=0)
    restored = Method.restore(*unpack(pack(fitted.settings, fitted.arrays())))
    assert "difference_number_1" in restored.columns("frontal")
    assert restored.score(new := one_sided(10, seed=2)) == fitted.score(new)


@pytest.mark.parametrize("name", ["forest", "extra-trees", "tree", "logistic", "svm", "mlp"])
def test_contributions_add_up_to_the_score(name):
    method, patients = replace(plain(name, trees=20), calibrated=False), one_sided(60, seed=0)
    fitted = method.fit(patients, seed=0)
    rest = [score.probability for score in fitted.score(patients)] - fitted.explain(patients).sum(1)
    assert np.ptp(rest) < 0.01


def test_the_drawn_tree_is_the_one_that_scores():
    method = replace(plain("tree"), calibrated=False).fit(one_sided(120, seed=0), seed=0)
    branch = Branch.of(method.learnt["frontal"], method.columns("frontal"))
    assert branch.feature == "difference_number_1"
    while branch.feature:
        branch = branch.at_most if branch.threshold >= 0 else branch.above
    assert method.score([patient(None, [[0] * 6])])[0].probability == branch.sick_share


def test_thinning_gives_a_patient_with_many_frames_no_more_weight():
    weights = np.r_[np.full(90, 1 / 90), np.ones(9)]
    labels = np.r_[np.ones(90, int), np.zeros(9, int)]
    thinned = Examples(
        features=np.zeros((99, 1)), names=[""], labels=labels, weights=weights
    ).thinned(40)
    assert np.bincount(thinned.labels, thinned.weights) == pytest.approx([9, 1])
    assert thinned.labels.sum() == 4


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("magic", {}, "'magic' is not default, paper or a classifier: blend, "),
        ("svm:paper+magic", {}, "'magic' is not a feature set: stable, paper, "),
        ("paper", {"sensitivity": 0.9}, "plain vote"),
        ("svm", {"sensitivity": 90}, "between 0 and 1"),
        ("svm", {"balance_on": "date"}, "a list of names"),
        ("blend", {"trees": 0}, "trees must be"),
        ("contralateral:paper", {}, "needs the feature set stable"),
        ("default", {"select": 5}, "takes all of each breast's own features"),
    ],
)
def test_bad_settings_are_refused_at_once(name, settings, message):
    with pytest.raises(ValueError, match=message):
        make_method(name, **settings)
