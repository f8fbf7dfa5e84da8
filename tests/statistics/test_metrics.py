import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mastotherm.errors import CohortError
from mastotherm.statistics.folds import check_classes, patient_folds
from mastotherm.statistics.metrics import auc, basic_metrics, proportion


def test_metrics_on_paper():
    found = basic_metrics([0, 0, 0, 1, 1], [0.1, 0.6, 0.4, 0.4, 0.9], [0, 1, 0, 0, 1])
    values = {name: estimate.value for name, estimate in found.items()}
    expected = {"auc": 4.5 / 6, "accuracy": 3 / 5, "sensitivity": 1 / 2, "specificity": 2 / 3}
    assert values == pytest.approx(expected)


def test_a_few_perfect_patients_leave_a_wide_interval():
    assert auc([0] * 5 + [1] * 5, range(10)).low < 0.75
    assert proportion([True] * 5).low == pytest.approx(5 / (5 + 1.96**2), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("true", [0.5, 0.8, 0.93])
@pytest.mark.parametrize("classes", [(30, 30), (135, 77)])
def test_the_auc_interval_covers_95_percent(true, classes):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], classes)
    separation = np.sqrt(2) * stats.norm.ppf(true)
    found = [auc(labels, rng.normal(separation * labels)) for _ in range(2000)]
    assert 0.935 <= np.mean([each.low <= true <= each.high for each in found]) <= 0.98


@given(st.integers(10, 80), st.integers(10, 80), st.integers(2, 10), st.integers(0, 99))
def test_folds_share_out_both_classes(healthy, sick, folds, seed):
    labels = np.repeat([0, 1], [healthy, sick])
    assigned = patient_folds(labels, folds=folds, seed=seed)
    for label in (0, 1):
        assert np.ptp(np.bincount(assigned[labels == label], minlength=folds + 1)[1:]) <= 1


def test_a_class_smaller_than_the_folds_is_refused():
    with pytest.raises(CohortError, match=r"(?s)20 healthy and 6 sick.*--folds 6"):
        check_classes(np.repeat([0, 1], [20, 6]), folds=10)
