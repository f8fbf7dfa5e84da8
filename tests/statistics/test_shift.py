from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from mastotherm.statistics.shift import calibration_shift


def cohort(rng, healthy, sick, *, gap=1.5, calibrated_at=0.5):
    """Return labels, and the exact log odds for a cohort with the given share of sick patients."""
    labels = np.repeat([0, 1], [healthy, sick])
    return labels, gap * rng.normal(gap * (labels - 0.5)) + logit(calibrated_at)


def test_the_slope_is_that_of_a_logistic_regression():
    labels, odds = cohort(np.random.default_rng(0), 500, 500)
    fitted = LogisticRegression(alpha=0, tol=1e-9).fit(2 * odds[:, None], labels)
    shift = calibration_shift(labels, expit(2 * odds))
    assert shift.slope.value == pytest.approx(fitted.coef_.item(), abs=0.01)
    assert shift.slope.low < 0.5 < shift.slope.high
    assert shift.clear


def test_the_intercept_is_the_change_in_the_odds():
    shift = calibration_shift([1] * 300 + [0] * 100, [0.5] * 400)
    assert shift.intercept.value == pytest.approx(np.log(3), abs=0.01)


def test_another_share_of_sick_patients_alone_is_no_shift():
    labels, odds = cohort(np.random.default_rng(0), 900, 100)
    assert calibration_shift(labels, expit(odds)).intercept.high < -1.5
    shift = calibration_shift(labels, expit(odds), sick_share=0.5)
    assert abs(shift.intercept.value) < 0.2
    assert not shift.clear


@pytest.mark.slow
@pytest.mark.parametrize(("gap", "moved"), [(0.7, 0), (2.5, 0), (1.5, 1.5)])
def test_the_intervals_cover_the_truth_and_only_a_real_shift_is_clear(gap, moved):
    rng = np.random.default_rng(1)
    cohorts = (cohort(rng, 45, 15, gap=gap, calibrated_at=0.6) for _ in range(100))
    shifts = [calibration_shift(y, expit(odds - moved), sick_share=0.6) for y, odds in cohorts]
    assert np.mean([s.intercept.low <= moved <= s.intercept.high for s in shifts]) >= 0.9
    assert np.mean([s.slope.low <= 1 <= s.slope.high for s in shifts]) >= 0.9
    assert np.mean([s.clear for s in shifts]) == pytest.approx(float(moved > 0), abs=0.05)


@pytest.mark.parametrize(
    ("healthy", "sick", "clear"),
    [(0, 1, False), (1, 0, True), (0.001, 0.3, True), (0, 0, True), (0.5, 0.5, False)],
)
def test_separated_and_certain_probabilities_give_finite_intervals(healthy, sick, clear):
    shift = calibration_shift([0, 1] * 20, [healthy, sick] * 20, sick_share=0.5)
    assert (np.abs(astuple(shift)) < 20).all()
    assert shift.clear is clear


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="both healthy and sick"):
        calibration_shift([1, 1], [0.2, 0.9])
