import datetime

import numpy as np
import pytest

from mastotherm import MastothermError, write_table
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.evaluating import evaluate
from mastotherm.evaluation.splits import Plan
from mastotherm.report import wording
from tests.made import patient, plain


def evaluated(labels=(0, 1) * 30, *, gap=1.0, permutations=0, **plan):
    rng = np.random.default_rng(0)
    people = [
        patient(
            label,
            rng.normal(gap * label, 1.5, (4, 6)),
            id=f"={number}",
            date=datetime.date(2020, 1, 1) + datetime.timedelta(number),
            site="ABC"[number % 3],
        )
        for number, label in enumerate(labels)
    ]
    validator = Validator(plan=Plan(**{"folds": 3, "repeats": 2, **plan}), jobs=1)
    return evaluate(
        plain("logistic"), Cohort(patients=people), validator, permutations=permutations
    )


def test_repeats_have_other_folds_and_the_figures_are_their_mean():
    result = evaluated()
    first, second = result.held_out.folds
    assert (first != second).any()
    assert result.patients["fold"].to_list() == first.tolist()
    right = result.folds["label"] == result.folds["decision"]
    assert result.metrics["accuracy"].value == pytest.approx(right.mean())
    assert (evaluated(seed=1).held_out.folds[0] != second).any()


def test_four_noisy_images_together_beat_one():
    result = evaluated()
    assert result.metrics["auc"].value > result.single_image["auc"].value + 0.05
    assert result.views[0].metrics["auc"].value == pytest.approx(
        result.metrics["auc"].value, abs=0.02
    )


def test_subgroups_divide_the_patients():
    parts = evaluated().subgroups
    assert [(p.name, p.healthy, p.sick) for p in parts if p.by == "site"] == [
        (name, 10, 10) for name in "ABC"
    ]
    assert [p.name for p in parts if p.by == "date"] == ["2020-01", "2020-01 to 2020-02", "2020-02"]


def test_a_split_by_date_tests_the_latest_third():
    result = evaluated(split="Date")
    assert result.patients["patient"].to_list() == [f"={number}" for number in range(40, 60)]
    assert result.to_json()["trained_only"] == 40


def test_a_split_by_site_holds_out_each_in_turn():
    assert evaluated(split="site").patients["fold"].to_list() == [1, 2, 3] * 20


@pytest.mark.parametrize("plan", [{}, {"split": "date"}, {"split": "site"}])
def test_saved_folds_give_the_same_scores_again(plan, tmp_path):
    first = evaluated(**plan)
    write_table(first.folds, tmp_path / "folds.csv")
    assert evaluated(split=tmp_path / "folds.csv", folds=7).folds.equals(first.folds)


def test_folds_that_count_from_0_test_everyone(tmp_path):
    rows = "".join(f"={number};{number % 3}\n" for number in range(60))
    (path := tmp_path / "folds.csv").write_text(f"Patient;Fold\n{rows}")
    assert evaluated(split=path).patients["fold"].to_list() == [1, 2, 3] * 20


@pytest.mark.parametrize(
    ("rows", "message"),
    [("=0,1", "no fold for 59 patients"), ("=0,one", "line 2"), ("=0,1\n=0,2", "a second fold")],
)
def test_bad_folds_are_refused(tmp_path, rows, message):
    (path := tmp_path / "folds.csv").write_text(f"patient,fold\n{rows}\n")
    with pytest.raises(MastothermError, match=message):
        evaluated(split=path)


@pytest.mark.parametrize(
    ("labels", "plan", "message"),
    [
        ([0] * 30, {}, "30 healthy and 0 sick"),
        ([0, 1] * 4, {"folds": 2}, "needs 5 patients of each class"),
        ([0] * 20 + [1] * 6, {"folds": 10}, "--folds 6"),
        ([0] * 30 + [1] * 30, {"split": "date"}, "0 healthy and 20 sick patients to test on"),
        ([0, 1] * 30, {"split": "ward"}, "no patient's 'ward' is known. The study has date, site"),
    ],
)
def test_a_cohort_that_cannot_carry_a_figure_gets_a_message(labels, plan, message):
    with pytest.raises(MastothermError, match=message):
        evaluated(labels, **plan)


def test_the_smallest_cohort_can_be_calibrated():
    assert len(evaluated([0, 1] * 5, folds=2).patients) == 10


def test_a_permutation_test_tells_signal_from_none():
    real, none = (evaluated(gap=gap, permutations=19).permutation for gap in (1, 0))
    assert real["p"] == 1 / 20 < none["p"]
    assert "That does not rule out luck" in wording.permutation(none)
    assert real["mean_auc"] == pytest.approx(0.5, abs=0.06)
