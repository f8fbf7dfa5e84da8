import numpy as np
import pytest
from sklearn.metrics import roc_curve

from mastotherm import MastothermError
from mastotherm.models.balancing import balancing_weights
from mastotherm.models.patients import labels_of
from mastotherm.statistics.curves import calibration_curve
from mastotherm.statistics.metrics import auc, basic_metrics
from tests.made import patient, plain


def patients(number, seed, gap=0.7):
    """A quarter are sick. Her five frames are nearly the same, which tempts a forest to overfit."""
    rng = np.random.default_rng(seed)
    return [
        patient(label, rng.normal(rng.normal(gap * label, size=6), 0.01, (5, 6)))
        for label in (np.arange(number) % 4 == 0).astype(int)
    ]


def on_new_patients(method, seed, size=400):
    new = patients(3000, seed=99)
    scores = method.fit(patients(size, seed), seed=0).score(new)
    return labels_of(new), *np.array([(s.probability, s.decision) for s in scores]).T


@pytest.mark.parametrize("name", ["extra-trees", "svm", "blend"])
def test_probabilities_hold_for_new_patients_and_the_threshold_balances(name):
    labels, probabilities, decisions = on_new_patients(plain(name, trees=100), seed=0)
    curve = calibration_curve(labels, probabilities)
    assert (curve["observed"] - curve["predicted"]).abs().mean() < 0.05
    false_alarms, hits, _ = roc_curve(labels, probabilities)
    reached = decisions[labels == 1].mean() - decisions[labels == 0].mean()
    assert reached > (hits - false_alarms).max() - 0.03


def test_a_target_sensitivity_is_met_on_average():
    method = plain("logistic", sensitivity=0.9)
    found = [basic_metrics(*on_new_patients(method, seed, 200))["sensitivity"] for seed in range(8)]
    assert np.mean([each.value for each in found]) == pytest.approx(0.9, abs=0.03)


def test_without_signal_everyone_gets_about_the_share_of_the_sick():
    fitted = plain("extra-trees", trees=50).fit(patients(200, seed=0, gap=0), seed=0)
    assert np.std([s.probability for s in fitted.score(patients(200, seed=1, gap=0))]) < 0.05


@pytest.mark.parametrize("confounder", ["age", "site"])
def test_balancing_weights_leave_a_confounder_at_chance(confounder):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [200, 100])
    ages = rng.normal(50 + 15 * labels, 10)
    values = ages if confounder == "age" else ages > 58
    people = [
        patient(label, [], Age=age, site="AB"[int(age > 58)])
        for label, age in zip(labels, ages, strict=True)
    ]
    weights = balancing_weights(people, [confounder])
    assert auc(labels, values).value > 0.7
    assert auc(labels, values, weights).value == pytest.approx(0.5, abs=0.02)
    assert np.bincount(labels, weights) == pytest.approx([200, 100])


@pytest.mark.parametrize("name", ["paper", "blend"])
def test_balancing_recovers_half_of_what_a_drift_costs(name):
    def cohort(number, seed, *, later):
        """Feature 0 shows the disease, and the others how the camera read on the day."""
        rng, labels = np.random.default_rng(seed), np.arange(number) % 2
        days = rng.normal(later * labels)
        shown = rng.normal(np.column_stack([1.2 * labels, 2 * days, 2 * days]), 0.7)
        rows = rng.normal(np.tile(shown, 2), 0.5)[:, None]
        return [patient(y, row, date=day) for y, row, day in zip(labels, rows, days, strict=True)]

    def tested(later, balance_on):
        method, new = plain(name, trees=100, balance_on=balance_on), cohort(2000, 1, later=0)
        scores = method.fit(cohort(600, 0, later=later), seed=0).score(new)
        return auc(labels_of(new), [score.probability for score in scores]).value

    fair, drifting, balanced = tested(0, []), tested(2, []), tested(2, ["date"])
    assert balanced - drifting > (fair - drifting) / 2 > 0.03


def test_a_sensitivity_that_so_few_patients_cannot_promise_is_refused():
    with pytest.raises(MastothermError, match=r"(?s)with 10 sick.*Ask for 0.9 at most"):
        plain("logistic", sensitivity=0.99).fit(patients(40, seed=0), seed=0)
