import datetime
from dataclasses import astuple

import numpy as np
import pytest

from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.metrics import auc
from mastotherm.statistics.variables import Variable


def test_a_matched_auc_on_paper():
    labels = np.array([1, 1, 1, 0, 0, 0, 0])
    pairs = Pairs.on(Variable(["a", "b", "c", "a", "a", "b", None]), labels)
    assert (pairs.count, pairs.patients) == (3, (3, 2))
    assert pairs.auc(np.array([0.5, 0.5, 0, 0.1, 0.9, 0.5, 1])).value == (1 + 0 + 0.5) / 3


def test_matching_everyone_gives_the_plain_auc_and_its_interval():
    labels, scores = np.repeat([0, 1], [30, 20]), np.random.default_rng(0).random(50)
    matched = Pairs.on(Variable(["same"] * 50), labels).auc(scores)
    assert astuple(matched) == pytest.approx(astuple(auc(labels, scores)))


def test_dates_match_within_180_days_at_most():
    days = [0, 4000, 180, 3819]
    dates = Variable([datetime.date(2010, 1, 1) + datetime.timedelta(day) for day in days])
    assert Pairs.on(dates, np.array([1, 1, 0, 0])).partners.tolist() == [1, 0, 1, 0]


def test_classes_that_only_touch_leave_too_few_pairs_to_credit_the_variable_itself():
    values, labels = np.arange(400.0), np.repeat([0, 1], 200)
    assert Pairs.on(Variable(values.tolist()), labels).auc(values).low <= 0.5


@pytest.mark.parametrize("values", [["a", None, "a", None], [1.0, None, 1.0, None]])
def test_unknown_is_never_alike(values):
    assert Pairs.on(Variable(values), np.array([1, 1, 0, 0])).partners.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("seed", range(20))
def test_counting_pairs_equals_listing_them(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(20, 150)
    labels, strata = np.arange(size) % 2, rng.integers(1 + seed % 3, size=size)
    places = np.where(rng.random(size) < 0.1, np.nan, rng.integers(12, size=size))
    scores, pairs = rng.integers(9, size=size) / 8, Pairs(labels, strata, places, seed % 4)
    alike = (abs(places[:, None] - places) <= seed % 4) & (strata[:, None] == strata)
    alike &= labels[:, None] != labels
    wins = (1 + np.sign(scores[:, None] - scores)) / 2 * alike
    assert pairs.partners.tolist() == alike.sum(axis=1).tolist()
    assert (pairs.outranked(scores, 0) + pairs.outranked(scores, 1) == wins.sum(axis=1)).all()
