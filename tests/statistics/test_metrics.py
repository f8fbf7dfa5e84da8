import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve as reference_calibration

from mastotherm.statistics import curves
from mastotherm.statistics.metrics import all_metrics, auc, basic_metrics, proportion


def scored(seed, healthy, sick):
    """With ties, as a forest's scores have."""
    rng, labels = np.random.default_rng(seed), np.repeat([0, 1], [healthy, sick])
    return labels, stats.norm.cdf(rng.normal(labels - 0.5)).round(2)


cohorts = st.builds(scored, st.integers(0, 999), st.integers(10, 120), st.integers(10, 120))


def test_metrics_on_paper():
    found = basic_metrics([0, 0, 0, 1, 1], [0.1, 0.6, 0.4, 0.4, 0.9], [0, 1, 0, 0, 1])
    values = {name: estimate.value for name, estimate in found.items()}
    expected = {"auc": 4.5 / 6, "accuracy": 3 / 5, "sensitivity": 1 / 2, "specificity": 2 / 3}
    assert values == pytest.approx(expected)


@given(cohorts)
def test_metrics_agree_with_scikit_learn_and_scipy(cohort):
    labels, scores = cohort
    decisions, sick = (scores > 0.5).astype(int), labels == 1
    false_alarms, hits, _ = reference.roc_curve(labels, scores, drop_intermediate=False)
    found = all_metrics(labels, scores, decisions, prevalence=labels.mean())
    ranks = stats.mannwhitneyu(scores[sick], scores[~sick]).statistic
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(
        {
            "auc": ranks / sick.sum() / (~sick).sum(),
            "accuracy": reference.accuracy_score(labels, decisions),
            "sensitivity": reference.recall_score(labels, decisions),
            "specificity": reference.recall_score(labels, decisions, pos_label=0),
            "sensitivity_at_90_specificity": hits[false_alarms <= 0.1 + 1e-9].max(),
            "ppv": reference.precision_score(labels, decisions),
            "npv": reference.precision_score(labels, decisions, pos_label=0),
            "brier": reference.brier_score_loss(labels, scores),
        }
    )
    wilson = stats.binomtest((labels == decisions).sum(), len(labels)).proportion_ci(0.95, "wilson")
    assert (found["accuracy"].low, found["accuracy"].high) == pytest.approx(tuple(wilson))
    assert all(0 <= each.low <= each.value <= each.high <= 1 for each in found.values())


def test_predictive_values_follow_the_stated_prevalence():
    labels, decisions = [1] * 10 + [0] * 10, [1] * 9 + [0] * 9 + [1] * 2
    found = all_metrics(labels, decisions, decisions, prevalence=0.01)
    assert found["ppv"].value == pytest.approx(0.009 / (0.009 + 0.99 * 0.2))
    assert found["npv"].value == pytest.approx(0.792 / (0.792 + 0.001))


def test_a_few_perfect_patients_leave_wide_intervals():
    labels = np.repeat([0, 1], 5)
    assert auc(labels, range(10)).low < 0.75
    assert proportion([True] * 5).low == pytest.approx(5 / (5 + 1.96**2), abs=1e-4)
    found = all_metrics(labels, labels, labels, prevalence=0.5)
    assert all(each.high - each.low > 0.2 for each in found.values())


def test_one_class_has_no_auc():
    assert list(basic_metrics([1, 1], [0.2, 0.7], [0, 1])) == ["accuracy", "sensitivity"]


def test_the_calibration_curve_is_scikit_learns():
    labels, scores = scored(0, 60, 40)
    observed, predicted = reference_calibration(labels, scores, n_bins=5, strategy="quantile")
    found = curves.calibration_curve(labels, scores)
    assert found["observed"].to_list() == pytest.approx(observed)
    assert found["predicted"].to_list() == pytest.approx(predicted)


def test_net_benefit_on_paper():
    curve = curves.decision_curve(np.array([1, 1, 0, 0, 0]), np.array([0.9, 0.1, 0.3, 0.1, 0.1]))
    (row,) = curve.filter(threshold=0.2).to_dicts()
    assert row["net_benefit"] == pytest.approx((1 - 1 * 0.25) / 5)
    assert row["refer_all"] == pytest.approx((2 - 3 * 0.25) / 5)
