import importlib
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from mastotherm import MastothermError, Method, Side, make_method, predict
from mastotherm.core import parallel
from mastotherm.models.patients import Frame, Patient
from mastotherm.regions.patches import Patch

PATCHES = {Side.LEFT: Patch(np.full((200, 200), 30, np.float32), np.ones((200, 200), bool))}


def warmth(pixels, mask):
    return {"peak": pixels[mask].max(), "mean": pixels[mask].mean()}


def patients(seed, frames=lambda number: 1):
    """Every second one is sick, with a higher peak on one side."""
    rng, made = np.random.default_rng(seed), []
    for number in range(40):
        label, side = number % 2, list(Side)[number // 2 % 2]
        features = rng.normal(0, 0.1, (2, 2)).astype(np.float32)
        features[list(Side).index(side), 0] += 3 * label
        own = [
            Frame(image="", group="frontal", features=features.ravel())
            for _ in range(frames(number))
        ]
        made.append(Patient(id=str(number), label=label, side_labels={side: label}, frames=own))
    return made


@pytest.mark.parametrize(
    "estimator",
    [make_pipeline(StandardScaler(), GaussianNB()), KNeighborsClassifier(), LinearSVC()],
)
def test_any_estimator_scores_and_names_the_side(estimator):
    method, new = Method(classifier=estimator, feature_set=warmth), patients(1)
    fitted = method.fit(patients(0), seed=0)
    scores = fitted.score(new)
    assert [score.decision for score in scores] == [patient.label for patient in new]
    assert [score.side for score in scores[1::2]] == [patient.sick_side for patient in new[1::2]]
    assert not hasattr(estimator, "classes_")


def test_the_feature_that_matters_explains_the_scores():
    fitted = Method(classifier=LinearSVC(), feature_set=warmth).fit(patients(0), seed=0)
    peak, mean = abs(fitted.explain(patients(1))).mean(axis=0)
    assert peak > 5 * mean


def test_without_known_sides_none_is_named():
    unsided = [replace(patient, side_labels={}) for patient in patients(0)]
    fitted = Method(classifier=GaussianNB(), feature_set=warmth).fit(unsided, seed=0)
    assert {score.side for score in fitted.score(unsided)} == {None}


def test_many_images_do_not_make_a_patient_count_more():
    uneven = patients(0, frames=lambda number: 9 if number % 2 else 1)
    fitted = Method(classifier=GaussianNB(), feature_set=warmth).fit(uneven, seed=0)
    assert fitted.learnt["frontal"]["estimator"].item().class_prior_.tolist() == [0.5, 0.5]


def test_the_seed_reaches_an_unseeded_estimator():
    pipeline = make_pipeline(ExtraTreesClassifier(3))
    method = Method(classifier=pipeline, feature_set=warmth, calibrated=False)
    assert (
        method.fit(patients(0), seed=7).learnt["frontal"]["estimator"].item()[0].random_state == 7
    )


def test_names_work_in_either_place():
    paper = Method(classifier="paper", feature_set="paper", symmetric=False, calibrated=False)
    assert replace(paper, name="paper") == make_method("paper")
    assert Method(name="default", classifier="default", feature_set="default") == make_method()
    mixed = Method(classifier="logistic", feature_set=["stable", warmth])
    assert mixed.name == "logistic:stable+warmth"
    assert mixed.feature_set.breast_names(paired=True)[-2:] == ["custom_peak", "custom_mean"]


@pytest.mark.parametrize(
    ("classifier", "features", "message"),
    [
        (GaussianNB, warmth, r"as in GaussianNB\(\)"),
        (LinearRegression(), warmth, "a scikit-learn classifier"),
        ("svm", 3, "a function of pixels and mask"),
        ("svm", [warmth, warmth], "two feature sets give custom_peak"),
        ("svm", lambda pixels, mask: [1.0], "must return a dict"),
        ("svm", lambda pixels, mask: {"row": pixels[0]}, "one number for each name"),
        ("svm", lambda pixels, mask: {"a": np.nan}, "no finite number for a"),
        ("svm", lambda pixels, mask: {str(mask.all()): 1}, "for only some patches"),
    ],
)
def test_mistakes_are_explained(classifier, features, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Method(classifier=classifier, feature_set=features).feature_set.extract(PATCHES)


def test_a_changed_function_is_not_served_from_the_cache_and_is_not_saved(study, tmp_path):
    offset = 0

    def level(pixels, mask):
        return {"mean": pixels[mask].mean() + offset}

    before = study.features(level)["left_custom_mean"].drop_nulls()
    model = study.train(Method(classifier=GaussianNB(), feature_set=level), folds=2, repeats=1)
    assert model.predict(study.exams()[:1]).patients["probability"].count() == 1
    with pytest.raises(MastothermError, match=r"GaussianNB is not a part .* holds no code"):
        model.save(tmp_path / "model")
    with pytest.raises(MastothermError, match="level is not a part"):
        replace(model, method=Method(classifier="svm", feature_set=level)).save(tmp_path / "model")
    assert not (tmp_path / "model").exists()
    assert "GaussianNB()" in json.dumps(model.validation)
    offset = 5
    after = study.features(level)["left_custom_mean"].drop_nulls()
    assert (after - before).to_list() == pytest.approx([5] * len(before), abs=1e-4)
    with pytest.raises(ValueError, match="other numbers than before"):
        model.predict(study.exams()[:1])


@pytest.mark.slow
def test_workers_do_not_keep_an_old_version_of_a_module(study, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(parallel, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    study.jobs = 2
    for value in (1, 22):
        (tmp_path / "mine.py").write_text(f"def f(pixels, mask): return {{'a': {value}}}", "utf-8")
        module = importlib.reload(importlib.import_module("mine"))
        assert set(study.features(module.f)["left_custom_a"].drop_nulls()) == {value}


@pytest.mark.slow
def test_no_report_says_to_save_a_model_that_cannot_be_saved(study, tmp_path):
    method = Method(classifier=GaussianNB(), feature_set=warmth)
    study.evaluate(method, folds=2, repeats=1)
    assert "their script must be shared" in (study.folder / "results/tripod.html").read_text("utf8")
    model = study.train(method, folds=2, repeats=1)
    predict(model, min((study.folder / "cohort/images").iterdir()), out=tmp_path / "out", jobs=1)
    assert "No command line repeats" in (tmp_path / "out/report.html").read_text("utf8")
    with pytest.raises(TypeError, match=r"call mastotherm\.predict"):
        model.predict("images")
    with pytest.raises(TypeError, match="must be a name or a Method"):
        study.evaluate(GaussianNB())


UNSENDABLE = """
lazy from statistics import mode
from mastotherm.core.parallel import map_in_parallel
type Number = int
def aliased(number) -> Number:
    return number
def rarely_lazy(number):
    return number if number < 9 else mode([number])
for function in aliased, rarely_lazy:
    print(list(map_in_parallel(function, range(4), jobs=2, description="", long=True)))
"""


def test_code_that_workers_cannot_take_runs_here_and_says_why():
    done = subprocess.run([sys.executable, "-c", UNSENDABLE], capture_output=True, text=True)
    assert done.stdout == "[0, 1, 2, 3]\n" * 2
    assert all(reason in done.stderr for reason in ("'Number'", "'lazy_import'"))
    assert "Traceback" not in done.stderr
