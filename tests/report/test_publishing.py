import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import mastotherm
from mastotherm import ImageOptions, Study, TableOptions, make_method
from mastotherm.cli.commands import app
from mastotherm.evaluation.dataset import Selection
from mastotherm.evaluation.splits import Plan
from mastotherm.report.commands import Input, command, fitting_command
from tests.conftest import QUICK
from tests.made import plain

pytestmark = pytest.mark.skipif(not shutil.which("sh"), reason="the lines are for a POSIX shell")

ODD = "Ana's <b> $HOME; é"


def line_in(folder):
    page = Path(folder, "report.html").read_text("utf-8")
    return html.unescape(re.search('<pre id="command">(.*?)</pre>', page)[1])


def words_of(line):
    """As a real shell hands them to the program."""
    script = f"mastotherm() {{ printf '%s\\0' \"$@\"; }}; {line}"
    return subprocess.check_output(["sh", "-c", script], encoding="utf-8").split("\0")[:-1]


def check_repeats(folder, name):
    line, first = line_in(folder), Path(folder, name).read_bytes()
    Path(folder, name).unlink()
    app([*words_of(line), "--jobs", "1"], standalone_mode=False)
    assert Path(folder, name).read_bytes() == first
    assert line_in(folder) == line


def test_the_line_of_an_evaluation_from_python_gives_the_same_metrics(study, tmp_path):
    study = Study(study.folder.rename(tmp_path / ODD), jobs=1)
    method = make_method("paper", trees=7, select=20)
    where = "age > 0 and resolution = '160 × 120'"
    study.evaluate(method, folds=3, repeats=1, seed=5, where=where, prevalence=0.2)
    check_repeats(study.folder / "results", "metrics.json")
    assert f"The command was: {line_in(study.folder / 'results')}" in answers(study)["12g"]


@pytest.mark.slow
def test_the_line_of_a_comparison_on_saved_folds_gives_the_same_figures(study):
    def figures():
        return pl.read_csv(study.folder / "comparison/methods.csv").drop("seconds")

    study.compare([QUICK, "logistic:paper"], split=study.folder / "results/folds.csv")
    first, line = figures(), line_in(study.folder / "comparison")
    shutil.rmtree(study.folder / "comparison")
    app([*words_of(line), "--jobs", "1"], standalone_mode=False)
    assert figures().equals(first)


def test_the_lines_of_predict_and_measure_give_the_same_tables(cohort_folder, model_file, tmp_path):
    images = shutil.copytree(cohort_folder / "images/synthetic-001", tmp_path / ODD)
    options = ImageOptions(unit="celsius", offset=0.0, scale=1.0)
    mastotherm.predict(model_file, images, out=tmp_path / "scores", options=options, jobs=1)
    check_repeats(tmp_path / "scores", "patients.csv")
    mastotherm.measure(images, out=tmp_path / "measured", jobs=1)
    check_repeats(tmp_path / "measured", "measurements.csv")


@pytest.fixture
def scores():
    rows = {
        "patient": [f"W{n}" for n in range(40)],
        "label": [0] * 20 + [1] * 20,
        "my score": np.random.default_rng(0).uniform(size=40),
        "age": [None, *range(41, 60), *range(50, 70)],
        "smoker": ["yes"] * 5 + ["no"] * 15 + ["yes"] * 10 + ["no"] * 10,
        "site": ["A"] * 20 + ["B"] * 20,
    }
    return pl.DataFrame(rows)


def test_an_audits_line_and_baseline_table(scores, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = TableOptions(probability_column="my score", subgroup=("smoker", "site"))
    mastotherm.audit(scores, out="out", table=table, threshold=0.3)
    assert line_in("out").startswith("mastotherm audit SCORES.csv --out out ")
    assert "it was a Python object" in Path("out/report.html").read_text("utf-8")
    scores.write_csv("SCORES.csv")
    check_repeats("out", "metrics.json")

    rows = {row[:2]: row[2:] for row in pl.read_csv("out/tables/cohort.csv").rows()}
    # (59.5 − 50) / √((31.67 + 35) / 2), and (0.5 − 0.25) / √((0.1875 + 0.25) / 2)
    assert rows["age", "median (quartiles)"][2:] == ("55 (50 to 59.5)", 1, 1.65)
    assert rows["age", "unknown"][:4] == ("1 (5 %)", "0 (0 %)", "1 (2 %)", 1)
    assert rows["smoker", "yes"] == ("5 (25 %)", "10 (50 %)", "15 (38 %)", 0, 0.53)
    assert rows["site", "A"][-1] == -np.inf


def test_an_anonymous_validation_holds_no_path(study, model_file, tmp_path):
    model = mastotherm.Model.load(model_file)
    assert "mastotherm evaluate" not in json.dumps(model.validation)
    replace(model, training_hashes=model.recalibration_hashes).save(tmp_path / "private.model")
    study.validate(tmp_path / "private.model", anonymous=True)
    results = study.folder / "results"
    assert line_in(results).startswith("mastotherm evaluate STUDY --model MODEL ")
    for path in filter(Path.is_file, results.rglob("*")):
        assert not re.search(f"{tmp_path.name}|private|synthetic-0", path.read_text("utf-8")), path
    assert answers(study)["12c"] == "This run developed no model."


def line_of(*methods, **plan):
    return fitting_command(Path("s"), methods, Plan(**plan), Selection()).line


def test_a_line_is_given_only_for_what_the_command_line_can_express():
    assert line_of(
        make_method("paper", trees=500), make_method("blend", trees=500), split="site"
    ) == (
        "mastotherm compare s --method paper --method blend --trees 500 --split site --seed 0 "
        "--visits earliest"
    )
    assert "--balance-on a --balance-on 'b c'" in line_of(make_method(balance_on=["a", "b c"]))
    assert line_of(plain("logistic")) is None
    assert line_of(replace(QUICK, name="mine")) is None
    assert line_of(replace(QUICK, symmetric=True)) is None
    assert line_of(QUICK, make_method("blend", trees=9)) is None
    assert line_of(*(make_method(name, sensitivity=0.9) for name in ("svm", "logistic"))) is None


def test_paths_that_a_shell_or_a_page_would_misread():
    assert command("measure", Input("-a", "IMAGES")).line == "mastotherm measure ./-a"
    assert command("measure", Input("\udce9", "IMAGES")).line == "mastotherm measure IMAGES"


def answers(study):
    return dict(pl.read_csv(study.folder / "results/tables/tripod.csv")["item", "answer"].rows())


def test_the_checklist_answers_from_the_run_and_leaves_the_rest(evaluated_study):
    own, results = answers(evaluated_study), evaluated_study.folder / "results"
    assert len(own) == 52
    assert {int(item.rstrip("abcdefg")) for item in own} == set(range(1, 28))
    auc = json.loads((results / "metrics.json").read_text())["auc"]
    assert f"AUC {auc['value']:.3f} ({auc['low']:.3f}" in own["23a"]
    assert "4-fold cross-validation by patient" in own["12a"]
    assert "12 scored (sick)" in own["20a"]
    assert own["8a"] is own["17"] is own["18a"] is None
    assert own["20a"] in (results / "tripod.html").read_text("utf-8")


def test_figures_are_one_column_wide_with_type_of_seven_points_or_more(evaluated_study):
    paths = list(evaluated_study.folder.glob("results/figures/*.svg"))
    assert len(paths) >= 4
    for path in paths:
        assert ElementTree.parse(path).getroot().get("width") == "252pt"
        assert min(map(float, re.findall(r"([\d.]+)px", path.read_text("utf-8")))) >= 7
