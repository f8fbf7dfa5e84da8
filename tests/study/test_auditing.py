"""Auditing any program's scores, the roles of columns, and selecting patients."""

import json
import logging

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import mastotherm
from benchmarks.audit import FLAWS, cost_of_audit, recruits, scored
from mastotherm import MastothermError, TableOptions
from tests.conftest import QUICK, run

FAST = {"folds": 4, "repeats": 1}


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    table = scored(recruits(np.arange(300) % 2, FLAWS[1], rng), FLAWS[1], 0, rng)
    return table.with_row_index("patient")


def with_columns(study, options=None, **columns):
    path = study.folder / "cohort/diagnoses.csv"
    pl.read_csv(path).with_columns(**columns).write_csv(path)
    study.import_images(study.folder / "cohort/images", labels=path, table=options)


def test_the_command_audits_a_table_and_keeps_an_edited_file(scores, tmp_path):
    scores.rename({"age": "<b>age</b>"}).write_csv(tmp_path / "scores.csv")
    (out := tmp_path / "audit").mkdir()
    (out / "report.html").write_text("mine")
    printed = run("audit", tmp_path / "scores.csv", "--out", out).stdout
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics["auc"]["value"] == pytest.approx(
        roc_auc_score(scores["label"], scores["probability"])
    )
    assert printed.startswith("Explained by a confounder. The diagnosis can be told from <b>age")
    assert metrics["audit"]["advice"] in printed
    assert "<b>age" not in (out / "report.html").read_text()
    assert [path.read_text() for path in out.glob("kept/*/report.html")] == ["mine"]


def test_scores_without_any_covariate_are_not_called_clean(scores):
    result = mastotherm.audit(scores.select("patient", "label", "probability"))
    assert (result.audit.verdict, result.audit.confounded) == ("cannot_tell", False)
    assert "exam date" in result.advice.text


@pytest.mark.parametrize(("name", "repeats"), [("patients.csv", 1), ("folds.csv", 2)])
def test_our_own_scores_get_the_same_verdict_and_figures(study, name, repeats):
    ours = study.evaluate(folds=4, repeats=repeats).to_json()
    again = mastotherm.audit(study.folder / "results" / name, study=study).to_json()
    for key in ("auc", "accuracy", "sensitivity", "audit", "subgroups"):
        assert again[key] == ours[key]


def test_a_study_must_agree_with_the_scores(study):
    table = pl.read_csv(study.folder / "results/patients.csv")
    with pytest.raises(MastothermError, match="give 24 patients different diagnoses"):
        mastotherm.audit(table.with_columns(label=1 - pl.col("label")), study=study)
    with pytest.raises(MastothermError, match="has none of the scored patients"):
        mastotherm.audit(table.with_columns(patient=pl.format("x{}", "patient")), study=study)
    study.exclude(table["patient"][0], reason="withdrew")
    assert mastotherm.audit(table, study=study).cohort.left_out == {table["patient"][0]: "withdrew"}


def test_patients_whom_the_study_lacks_are_not_blamed_on_their_files(study):
    table = pl.read_csv(study.folder / "results/patients.csv")["patient", "label", "probability"]
    others = {"patient": [f"other-{n}" for n in range(30)], "label": [1] * 30, "probability": 0.9}
    found = mastotherm.audit(pl.concat([table, pl.DataFrame(others)]), study=study).audit
    assert "images in the study" in found.confounders
    assert not set(found.confounders) & {"file format", "resolution", "noise", "frame count"}


@pytest.mark.parametrize(("signal", "adds"), [(0, False), (1.5, True)])
@pytest.mark.parametrize("words", [False, True])
def test_a_comparator_is_not_accused_and_its_gain_is_paired(signal, adds, words):
    rng, labels = np.random.default_rng(1), np.arange(400) % 2
    birads = rng.normal(2.5 + 1.3 * labels).round().clip(1, 5)
    table = scored(recruits(labels, (0, 0, 0), rng), (0, 0, 0), signal, rng).with_row_index(
        "patient"
    )
    column = pl.Series("BI-RADS", [f"grade {n:g}" for n in birads] if words else birads)
    result = mastotherm.audit(
        table.with_columns(column), table=TableOptions(comparator=("bi-rads",))
    )
    (found,) = result.comparators
    assert result.audit.verdict == "clean"
    assert found.alone.value == pytest.approx(roc_auc_score(labels, birads))
    assert found.thermogram == result.metrics["auc"]
    assert found.gain.value == pytest.approx(found.both.value - found.alone.value)
    assert (found.gain.low > 0, found.gain.high > 0) == (adds, True)


def test_a_split_by_site_is_judged_within_sites_and_so_is_its_table(study):
    number = pl.int_range(pl.len()).over("diagnosis")
    site = pl.when(number < pl.when(diagnosis="sick").then(7).otherwise(5)).then(1).otherwise(2)
    with_columns(study, site=site)
    result = study.evaluate(QUICK, split="site")
    table = result.patients
    pairs = table.filter(label=1).join(table.filter(label=0), on="fold")
    within = (1 + (pairs["probability"] - pairs["probability_right"]).sign().mean()) / 2
    assert result.metrics["auc"].value == pytest.approx(within)
    assert "of the same site" in (study.folder / "results/report.html").read_text()
    assert mastotherm.audit(table, study=study).metrics["auc"] == result.metrics["auc"]


def test_folds_that_differ_in_their_share_of_sick_patients_are_not_pooled():
    rng, fold = np.random.default_rng(0), np.arange(300) % 2
    labels = (rng.random(300) < 0.15 + 0.7 * fold).astype(int)
    odds = rng.normal(labels - 4 * fold)  # each classifier learnt the other site's share
    table = pl.DataFrame({"label": labels, "fold": fold, "probability": 1 / (1 + np.exp(-odds))})
    result = mastotherm.audit(table.with_row_index("patient"))
    assert roc_auc_score(labels, odds) < 0.3 < 0.7 < result.metrics["auc"].value
    roc = result.curves["roc"]
    area = np.trapezoid(roc["sensitivity"], 1 - roc["specificity"])
    assert area == pytest.approx(result.metrics["auc"].value, abs=0.05)


def test_where_selects_patients_and_is_recorded(study):
    with_columns(
        study, TableOptions(ignore=("batch",)), batch=pl.int_range(pl.len()).over("diagnosis")
    )
    printed = run("evaluate", study.folder, "--where", "batch < 8", "--folds", 4, "--repeats", 1)
    metrics = json.loads((study.folder / "results/metrics.json").read_text())
    assert (metrics["patients"], metrics["settings"]["where"]) == (
        {"healthy": 8, "sick": 8},
        "batch < 8",
    )
    assert "batch" not in [check["name"] for check in metrics["audit"]["findings"]]
    assert "batch < 8" in printed.stdout
    assert "batch &lt; 8" in (study.folder / "results/report.html").read_text()
    model = study.train(where="batch < 8", **FAST)
    assert model.validation["patients"] == metrics["patients"]
    compared = study.compare([QUICK, "default"], where="batch < 8", **FAST).to_json()
    assert (compared["patients"], compared["where"]) == (metrics["patients"], "batch < 8")


def test_a_column_that_leaves_the_table_leaves_the_audit(study):
    assert "age" in study.evaluate(QUICK, **FAST).audit.variables
    path = study.folder / "cohort/diagnoses.csv"
    pl.read_csv(path).drop("age").write_csv(path)
    with_columns(study)
    assert "age" not in study.evaluate(QUICK, **FAST).audit.variables


def test_options_that_change_nothing_say_so(study, caplog):
    method = mastotherm.make_method("paper", trees=40, balance_on=["resolution"])
    with caplog.at_level(logging.WARNING):
        study.evaluate(method, split=study.folder / "results/folds.csv", folds=5)
    assert "there is no use for --folds" in caplog.text
    assert "resolution is the same for everyone, so --balance-on" in caplog.text


@pytest.mark.slow
def test_100_000_rows_take_under_a_gigabyte(tmp_path):
    assert cost_of_audit(100_000, tmp_path)[1] < 1e9
