import numpy as np
import pytest
from sklearn.metrics import roc_curve

from mastotherm.methods import labels_of
from mastotherm.methods.balancing import balancing_weights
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


@pytest.mark.parametrize("name", ["extra-trees", "svm", "default"])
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


@pytest.mark.parametrize("name", ["paper", "default"])
def test_balancing_recovers_half_of_what_a_drift_costs(name):
    def cohort(number, seed, *, later, drift):
        """Feature 0 shows the disease. The others show the camera, on the day and by chance."""
        rng, labels = np.random.default_rng(seed), np.arange(number) % 2
        days = rng.normal(later * labels)
        shown = np.column_stack([1.2 * labels, drift * days, drift * days])
        rows = rng.normal(np.tile(shown + rng.normal(0, 0.7, shown.shape), 2), 0.5)[:, None]
        return [patient(y, row, date=day) for y, row, day in zip(labels, rows, days, strict=True)]

    def tested(drift, balance_on):
        method, new = (
            plain(name, trees=100, balance_on=balance_on),
            cohort(2000, 1, later=0, drift=1),
        )
        scores = method.fit(cohort(600, 0, later=2, drift=drift), seed=0).score(new)
        return auc(labels_of(new), [score.probability for score in scores]).value

    steady, drifting, balanced = tested(0, []), tested(4, []), tested(4, ["date"])
    assert balanced - drifting > (steady - drifting) / 2 > 0.03
