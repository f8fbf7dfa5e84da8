"""The audit's rules, on covariates and scores that are made up directly."""

import datetime
import re

import numpy as np
import pytest

from benchmarks.audit import decided_after_recruiting
from mastotherm.core.options import Role
from mastotherm.evaluation.audit import audit
from mastotherm.evaluation.audit.advice import advise
from tests.made import patient

LABELS = np.arange(200) % 2
DAY = datetime.date(2020, 1, 1)


def audited(scores, labels=LABELS, roles=None, **columns):
    columns.setdefault("date", [DAY] * len(labels))
    rows = zip(labels, *(np.asarray(column).tolist() for column in columns.values()), strict=True)
    people = [patient(label, [], **dict(zip(columns, row, strict=True))) for label, *row in rows]
    return audit(people, np.asarray(scores, float)[None], roles=roles)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_score_that_only_reads_a_confounder_is_explained_by_it(rng):
    age = rng.normal(50 + 15 * LABELS, 10)
    found = audited(rng.normal(age), age=age, weight=rng.normal(size=200), camera=["A"] * 200)
    assert (found.verdict, found.confounders) == ("explained_by_confounder", ["age"])
    assert found.constant == ["camera", "date"]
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
    assert "Not checked, as few patients share a value: name." in found.sentence


def test_a_cohort_too_small_to_accuse_is_not_called_innocent():
    people = [patient(n // 4, [], age=n, height=n % 3, weight=n % 2) for n in range(8)]
    found = audit(people, np.zeros((1, 8)))
    assert (found.verdict, found.suspects, found.confounded) == ("cannot_tell", ["age"], False)


def test_a_suspect_in_a_small_cohort_is_named_with_its_matched_auc():
    rng, labels = np.random.default_rng(0), LABELS[:48]
    columns = {name: rng.normal(size=48) for name in ("height", "weight", "parity")}
    columns["age"] = rng.normal(0.8 * labels)
    found = audited(rng.normal(columns["age"]), labels, **columns)
    age = found.findings[0]
    assert (age.name, round(age.auc.value, 2), 0.05 < age.p < 0.1) == ("age", 0.72, True)
    assert (found.verdict, found.confounded) == ("cannot_tell", False)
    assert "One suspect is age, which alone has AUC 0.72" in found.sentence
    assert f"AUC is {age.matched.auc.value:.2f}" in found.sentence


@pytest.mark.parametrize(("missing", "verdict"), [(10, "clean"), (60, "cannot_tell")])
def test_unknown_dates_are_not_clean(rng, missing, verdict):
    found = audited(rng.normal(2 * LABELS), date=[None] * missing + [DAY] * (200 - missing))
    assert (found.verdict, found.confounded) == (verdict, False)
    assert ("Add each patient's exam date" in advise(found, reused=0).text) == (missing > 10)


def test_matching_on_everything_leaves_out_those_of_whom_something_is_unknown(rng):
    age, weight = rng.normal(1.2 * LABELS, size=(2, 200))
    found = audited(age + weight, age=age, weight=[None] * 50 + weight[50:].tolist())
    assert (found.findings[2].name, found.findings[2].known) == ("all of these", 150)


def test_each_role(rng):
    columns = {name: rng.normal(2 * LABELS) for name in ("birads", "stage")}
    roles = {"birads": Role.COMPARATOR, "stage": Role.SUBGROUP, "age": Role.CONFOUNDER}
    found = audited(rng.normal(2 * LABELS), roles=roles, age=rng.normal(size=200), **columns)
    assert [(each.name, each.suspect) for each in found.findings] == [("age", True)]
    assert (found.confounded, found.verdict) == (False, "signal_survives")


def test_the_advice_names_the_class_the_period_the_age_and_the_site(rng):
    dates = [DAY + datetime.timedelta(day) for day in rng.normal(700 * LABELS, 60)]
    age, site = rng.uniform(30 + 30 * LABELS, 50 + 30 * LABELS), np.array(["A", "B"])[LABELS]
    advice = advise(audited(rng.normal(3 * LABELS), date=dates, age=age, site=site), reused=0)
    assert advice.recruit.like["site"] == ["B"]
    assert 60 < float(advice.recruit.like["age"][0]) < float(advice.recruit.like["age"][1]) < 80
    assert re.search(
        r"about \d+ healthy .* date 2021-\d\d to 2022-\d\d; age .*; site B", advice.text
    )


def test_following_the_advice_decides_three_times_in_four():
    assert np.mean(decided_after_recruiting(runs=24)) >= 0.75


def test_classes_that_were_examined_on_different_weekdays_are_caught(rng):
    days = 7 * (np.arange(200) // 10) + 2 * LABELS
    dates = [DAY + datetime.timedelta(day) for day in days.tolist()]
    found = audited(rng.normal(3 * LABELS), date=dates)
    assert (found.verdict, found.confounders) == ("cannot_tell", ["date (exact)"])
    assert "on the same days" in advise(found, reused=0).text


def test_sites_that_have_numbers_are_matched_as_sites(rng):
    site, shares = rng.integers(20, size=400), rng.permutation([0.15, 0.85] * 10)
    labels = (rng.random(400) < shares[site]).astype(int)
    found = audited(rng.normal(4 * shares[site]), labels, site=site.astype(float))
    assert (found.verdict, found.decisive.name) == ("explained_by_confounder", "site (exact)")


def test_scores_that_run_backwards_are_named(rng):
    assert "wrong way round" in advise(audited(rng.normal(-2 * LABELS)), reused=0).text
