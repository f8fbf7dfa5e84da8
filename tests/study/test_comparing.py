import numpy as np
import polars as pl
import pytest

from mastotherm import make_method
from mastotherm.evaluation import cross_validation
from mastotherm.features import feature_set_named
from tests.conftest import QUICK, run


def test_methods_are_compared_on_the_same_folds(study):
    result = study.compare([QUICK, "logistic:thermal"], folds=4, repeats=2)
    first, second = result.evaluations
    assert (first.held_out.folds == second.held_out.folds).all()
    table = pl.read_csv(study.folder / "comparison/methods.csv")
    assert table["method"].to_list() == ["paper", "logistic:thermal"]
    assert table["auc_gain"].to_list() == [None, pytest.approx(table["auc"].diff()[1])]
    assert table["auc"][0] == study.evaluate(QUICK, folds=4, repeats=2).metrics["auc"].value


def test_the_command_compares_one_method_with_the_papers(study):
    arguments = ("--method", "tree:moments+hog", "--trees", 10, "--folds", 2, "--repeats", 1)
    lines = run("compare", study.folder, *arguments).stdout.splitlines()
    assert "gain over paper" in lines[2]
    assert [line.split()[0] for line in lines[3:5]] == ["paper", "tree:moments+hog"]


def test_no_fold_is_fitted_twice(study, monkeypatch):
    first = study.evaluate("logistic", folds=3, repeats=1)
    monkeypatch.setattr(cross_validation, "_fit_and_score", lambda *_: pytest.fail("fitted again"))
    assert study.evaluate("logistic", folds=3, repeats=1).to_json() == first.to_json()


def test_combined_sets_are_their_parts_side_by_side(study):
    both, thermal = study.features("moments+thermal"), study.features("thermal")
    assert both.select(thermal.columns).equals(thermal)
    assert both.columns[2:] == feature_set_named("moments+thermal").names(["left", "right"])


def test_augmented_copies_train_and_are_never_scored(study):
    plain, augmented = (make_method("logistic:thermal", augment=n) for n in (0, 2))
    originals, patients = study.cohort(plain).patients, study.cohort(augmented).patients
    frames = [frame for patient in patients for frame in patient.only(["frontal"]).frames]
    own, copies = np.array([f.features for f in frames]), np.array([f.augmented for f in frames])
    assert copies.shape == (len(own), 2, own.shape[1])

    names = plain.feature_set.names(["left", "right"])
    offsets = (copies - own[:, None])[..., names.index("left_breast_median_c")]
    assert 0.5 < offsets.std() < 1.5
    warmer = names.index("left_difference_mean_c")
    clear = abs(own[:, warmer]) > 0.5
    assert 0.3 < np.mean(copies[clear, :, warmer] * own[clear, warmer, None] < 0) < 0.7

    fitted = augmented.fit(patients[:16], seed=0)
    assert fitted.score(patients[16:]) == fitted.score(originals[16:])
    assert fitted.score(originals[16:]) != plain.fit(originals[:16], seed=0).score(originals[16:])
