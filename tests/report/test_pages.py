import json
import shutil

import polars as pl
import pytest

import mastotherm
from mastotherm.report import wording


@pytest.fixture
def show(browser):
    """Opens a report, and fails if it asks for anything outside itself."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def opened(path):
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert wording.SYNTHETIC in page.inner_text("body")
        assert wording.DISCLAIMER in page.inner_text("body")
        return page

    yield opened
    page.close()


def test_the_study_report_shows_the_results(show, evaluated_study):
    results = evaluated_study.folder / "results"
    page, patients = show(results / "report.html"), pl.read_csv(results / "patients.csv")
    metrics = json.loads((results / "metrics.json").read_text())
    assert page.inner_text("#auc") == f"{metrics['auc']['value']:.3f}"
    missed = len(patients.filter(label=1, decision=0))
    assert page.locator("#confusion tr:last-child td").all_inner_texts() == [
        str(missed),
        str(12 - missed),
    ]
    assert page.locator("#roc svg").bounding_box()["height"] > 200
    assert page.locator(".gallery image").count() == 12 < page.locator(".gallery circle").count()


def test_odd_names_stay_text(show, cohort_folder, model_file, tmp_path):
    names = ["<img src=x onerror=alert(1)>", "=1+1", "José"]
    for name, source in zip(names, sorted(cohort_folder.glob("images/*/*.1.1.S.*")), strict=False):
        (tmp_path / "images" / name).mkdir(parents=True)
        shutil.copy(source, tmp_path / "images" / name / "front.txt")
    mastotherm.predict(model_file, tmp_path / "images", out=tmp_path)
    assert (
        show(tmp_path / "report.html").locator("#scores td:first-child").all_inner_texts() == names
    )
    assert pl.read_csv(tmp_path / "patients.csv")["patient"].to_list() == [
        names[0],
        "'=1+1",
        "José",
    ]
