import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import mastotherm
from mastotherm import Study
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Cohort
from mastotherm.evaluation.evaluating import evaluate
from mastotherm.evaluation.splits import Plan
from mastotherm.report import wording
from mastotherm.report.pages import evaluation_files
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import QUICK
from tests.made import patient, plain

ODD = ["<script>alert(1)", "=1+1", "José"]
COLUMN, SITES = "=site$x^$</svg>", ["=cmd|<i>", "Zürich 東京"]


@pytest.fixture(scope="module")
def odd_study(tmp_path_factory):
    """Odd IDs, of whom one is set aside, and an odd covariate that follows the diagnosis."""
    folder = tmp_path_factory.mktemp("odd")
    cohort = SyntheticCohort(patients=33, frontal_frames=1, side_views=False, shape=(120, 160))
    mastotherm.write_cohort(cohort, folder, marked=0)
    names = [*ODD, *(each.id for each in list(cohort)[3:])]
    for name, each in zip(names, cohort, strict=True):
        (image,) = (folder / "images" / each.id).iterdir()
        (folder / "exams" / name).mkdir(parents=True)
        shutil.copy(image, folder / "exams" / name / "secret-front.txt")
    table = {
        "patient": names,
        "diagnosis": ["sick" if each.sick else "healthy" for each in cohort],
        "date": [each.date for each in cohort],
        "weight": [61.17 + number for number in range(33)],
        "surname": [f"Secret{number}" for number in range(33)],
        COLUMN: [SITES[each.sick] for each in cohort],
    }
    pl.DataFrame(table).write_csv(folder / "table.csv")
    study = Study(folder / "study")
    study.import_images(folder / "exams", labels=folder / "table.csv")
    study.exclude(ODD[0], reason="=secret <b>reason</b>")
    return study


def test_it_shows_the_results(show, evaluated_study):
    results = evaluated_study.folder / "results"
    page, patients = show(results / "report.html"), pl.read_csv(results / "patients.csv")
    metrics = json.loads((results / "metrics.json").read_text())
    assert wording.SYNTHETIC in page.inner_text("body")
    for name in ("auc", "accuracy", "ppv", "brier"):
        assert page.inner_text(f"#{name}") == f"{metrics[name]['value']:.3f}"
    missed = len(patients.filter(label=1, decision=0))
    cells = page.locator("#confusion tr:last-child td").last.inner_text()
    assert cells == str(12 - missed)
    assert page.locator("#roc-plot img").bounding_box()["height"] > 200
    errors = (patients["label"] != patients["decision"]).sum()
    assert page.locator("#errors image").count() == errors
    assert page.locator(".gallery image").count() == 12 < page.locator(".gallery circle").count()
    assert "a random forest of 40 trees" in page.inner_text("#methods")
    assert pl.read_csv(results / "tables/families.csv")["share"].sum() == pytest.approx(1)


def test_the_real_cohorts_verdict_and_matched_auc_are_on_the_first_screen(
    show, real_study, tmp_path
):
    study = Study(shutil.copytree(real_study.folder, tmp_path / "study"))
    check = study.evaluate(QUICK, repeats=1).audit.decisive
    page = show(study.folder / "results/report.html")
    assert "Explained by a confounder" in page.inner_text("#verdict")
    assert f"AUC matched on date\n{check.matched.auc.value:.3f}" in page.inner_text("#matched")
    headline, matched = (page.locator(each).bounding_box() for each in ("#headline", "#matched"))
    assert headline["y"] == matched["y"] < 400


def test_odd_text_stays_text_in_the_page_the_figures_and_the_tables(show, odd_study):
    odd_study.evaluate("tree:thermal", folds=3, repeats=1)
    results = odd_study.folder / "results"
    page = show(results / "report.html")
    for text in (ODD[0], COLUMN, *SITES, "=secret <b>reason</b>"):
        assert text in page.inner_text("body")
    assert page.locator("#tree-frontal-plot img").bounding_box()["width"] > 600
    assert COLUMN in ElementTree.parse(results / "figures/audit.svg").getroot().itertext()
    assert pl.read_csv(results / "patients.csv")["patient"].to_list().count("'=1+1") == 1
    for path in results.rglob("*.csv"):
        table = pl.read_csv(path, has_header=False, infer_schema=False)
        assert not [cell for row in table.rows() for cell in row if cell and cell[0] in "=+@"], path

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_an_anonymous_run_holds_no_patients_image_name_or_own_value(show, odd_study):
    named = odd_study.evaluate(QUICK, folds=3, repeats=1)
    anonymous = odd_study.evaluate(QUICK, folds=3, repeats=1, anonymous=True)
    assert anonymous.metrics["auc"].value == pytest.approx(named.metrics["auc"].value)
    own = [*ODD, "synthetic-0", "secret", "Secret", "image/jpeg", "62.17", "93.17"]
    own += [str(each.date) for each in named.held_out.patients]
    for path in filter(lambda path: path.is_file(), (odd_study.folder / "results").rglob("*")):
        assert [text for text in own if text in path.read_text("utf-8")] == [], path
    assert "This copy is anonymous" in show(odd_study.folder / "results/report.html").inner_text(
        "body"
    )


def test_the_comparison_report_has_a_row_for_each_method_and_plots(show, odd_study):
    result = odd_study.compare(["svm:thermal", "logistic:hog"], folds=3, repeats=1)
    page = show(odd_study.folder / "comparison/report.html")
    assert page.locator("#methods b").all_inner_texts() == ["svm:thermal", "logistic:hog"]
    assert f"{result.results[1].auc_gain.value:+.3f}" in page.inner_text("#methods")
    assert COLUMN in page.inner_text("#cautions")
    assert page.locator("img").count() == 3


@pytest.mark.parametrize(
    ("settings", "plan", "gap", "phrase"),
    [
        ({"sensitivity": 0.9}, {}, 9, "for a sensitivity of 90 %"),
        ({"balance_on": ["site"]}, {"repeats": 2}, None, "to balance site"),
        ({}, {"split": "site"}, 1, "split by site into 3 groups"),
    ],
)
def test_the_methods_paragraph_is_true_even_of_perfect_or_constant_scores(
    settings, plan, gap, phrase
):
    rng = np.random.default_rng(0)
    people = [
        patient(
            n % 2,
            rng.normal(gap * (n % 2), size=(1, 6)) if gap else [[0] * 6],
            id=str(n),
            site="ABC"[n % 3],
        )
        for n in range(36)
    ]
    validator = Validator(plan=replace(Plan(folds=3, repeats=1, seed=7), **plan))
    result = evaluate(plain("logistic", **settings), Cohort(patients=people), validator)
    page = evaluation_files(result, [])["report.html"]
    assert phrase in page
    assert "the seed was 7" in page
    assert "No exam date is known" in page
