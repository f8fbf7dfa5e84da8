"""The audit's rules, on covariates and scores that are made up directly."""

import datetime

import numpy as np
import pytest

from mastotherm.evaluation.audit import audit
from tests.made import patient

LABELS = np.arange(200) % 2


def audited(scores, **columns):
    rows = zip(LABELS, *(np.asarray(column).tolist() for column in columns.values()), strict=True)
    people = [patient(label, [], **dict(zip(columns, row, strict=True))) for label, *row in rows]
    return audit(people, np.asarray(scores, float)[None])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_score_that_only_reads_a_confounder_is_explained_by_it(rng):
    age = rng.normal(50 + 15 * LABELS, 10)
    found = audited(rng.normal(age), age=age, weight=rng.normal(size=200), camera=["A"] * 200)
    assert (found.verdict, found.confounders) == ("explained_by_confounder", ["age"])
    assert found.constant == ["camera"]
    assert "told from age alone" in found.sentence


def test_a_real_signal_survives(rng):
    age = rng.normal(50 + 15 * LABELS, 10)
    assert audited(rng.normal(age / 10 + 2 * LABELS), age=age).verdict == "signal_survives"


def test_a_score_that_reads_two_confounders_survives_each_but_not_both(rng):
    age, weight = rng.normal(1.2 * LABELS, size=(2, 200))
    found = audited(age + weight, age=age, weight=weight)
    verdicts = [check.matched.verdict for check in found.findings]
    assert verdicts == ["signal_survives", "signal_survives", "explained_by_confounder"]
    assert found.verdict == "explained_by_confounder"


def test_classes_that_share_no_camera_cannot_tell(rng):
    found = audited(rng.normal(3 * LABELS), camera=np.array(["A", "B"])[LABELS])
    assert (found.verdict, found.decisive.matched.auc) == ("cannot_tell", None)


def test_too_wide_an_interval_cannot_tell():
    site = np.where(np.arange(200) < 24, "both", np.array(["A", "B"])[LABELS])
    found = audited(np.arange(200) % 7 + LABELS, site=site)
    assert found.decisive.matched.auc.high > found.headline.value
    assert found.verdict == "cannot_tell"


def test_the_sick_examined_in_the_middle_of_the_study_are_caught(rng):
    days = np.where(LABELS, rng.normal(0, 60, 200), rng.uniform(-400, 400, 200))
    dates = [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in days]
    found = audited(rng.normal(size=200), date=dates)
    assert found.confounders == ["date"]
    assert found.decisive.auc.value > 0.75


def test_a_value_that_is_recorded_only_for_the_sick_is_caught(rng):
    sizes = [size if sick else None for size, sick in zip(rng.random(200), LABELS, strict=True)]
    assert audited(rng.normal(size=200), size=sizes).confounders == ["size"]


def test_a_column_of_names_accuses_no_one(rng):
    found = audited(rng.normal(LABELS), name=[f"name {number}" for number in range(200)])
    assert (found.confounded, found.verdict) == (False, "clean")
    assert "but no exam date is known, and name could not be checked" in found.sentence


def test_a_cohort_too_small_to_accuse_is_not_called_innocent():
    people = [patient(n // 4, [], age=n, height=n % 3, weight=n % 2) for n in range(8)]
    found = audit(people, np.zeros((1, 8)))
    assert (found.verdict, "but age alone has AUC 1.00" in found.sentence) == ("clean", True)
