import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import mastotherm
from mastotherm.report import wording
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import SMALL, run

NEW = SyntheticCohort(patients=2, tumour_strength=5, shape=SMALL.shape, seed=3, prefix="new")


@pytest.fixture(scope="module")
def folder(evaluated_study, tmp_path_factory):
    """New patients' images, and a model of the default method."""
    folder = tmp_path_factory.mktemp("patients")
    study = mastotherm.Study(shutil.copytree(evaluated_study.folder, folder / "study"))
    study.train(folds=2, repeats=1).save(folder / "model")
    mastotherm.write_cohort(NEW, folder, marked=0)
    return folder


@pytest.mark.parametrize("who", list(NEW), ids=lambda who: "sick" if who.sick else "healthy")
def test_it_shows_the_score_its_reasons_and_how_far_to_trust_it(show, folder, who, tmp_path):
    prediction = mastotherm.predict(folder / "model", folder / "images" / who.id, out=tmp_path)
    page, (scored,) = show(tmp_path / "report.html"), prediction.exams
    score, validation = scored.score, prediction.validation
    assert score.decision == who.sick
    assert page.inner_text(".result h2").lower() == wording.DECISIONS[who.sick]
    assert page.inner_text(".reading b") == wording.score(score.probability)
    assert f"threshold {score.threshold:.2f}" in page.inner_text(".gauge")
    assert ("does not rule out cancer" in page.inner_text(".result")) != who.sick

    assert page.inner_text(".side b") == f"{who.tumour_side or score.side} breast"

    assert validation["probes"]["sentence"] in page.inner_text(".trust")
    assert validation["audit"]["sentence"] in page.inner_text(".trust")
    assert f"{validation['auc']['value']:.2f}" in page.inner_text(".trust")
    result, trust = (page.locator(each).bounding_box() for each in (".result", ".trust"))
    assert page.locator(".temperatures").bounding_box()["y"] < result["y"] == trust["y"]

    assert page.locator(".votes .vote").count() == len(score.frames) == 7
    assert page.locator(".difference img").count() == 1
    assert (sum(scored.drivers.values()) > 0) == who.sick
    assert page.locator(".pushes .up, .pushes .down").count() == 3 + 5  # kinds, and features
    assert page.pdf(format="A4").count(b"/Type /Page\n") <= 2


def test_a_mirrored_patient_gets_the_same_score(folder, tmp_path):
    images = folder / "images/new-001"
    for number, path in enumerate(sorted(images.iterdir())):
        for name, values in {"own": (own := np.loadtxt(path)), "mirrored": own[:, ::-1]}.items():
            (tmp_path / name).mkdir(exist_ok=True)
            np.save(tmp_path / name / f"{number}.npy", values)
    mirrored, own = mastotherm.predict(folder / "model", tmp_path).patients["probability"]
    assert mirrored == pytest.approx(own, abs=1e-6)


def test_odd_names_stay_text_and_a_declined_visit_says_why(show, folder, model_file, tmp_path):
    names = ["<img src=x onerror=alert(1)>", "<script>", "=1+1", "José"]
    for name in names:
        (tmp_path / "images" / name).mkdir(parents=True)
        shutil.copy(min(folder.glob("images/*/*")), tmp_path / "images" / name / "front.txt")
    (tmp_path / "images/José/front.txt").write_text("30.1 30.2 30.3 30.4\n30.1")
    mastotherm.predict(model_file, tmp_path / "images", out=tmp_path)
    index = show(tmp_path / "report.html")
    links = {a.inner_text(): a.get_attribute("href") for a in index.locator("#scores a").all()}
    assert list(links) == names  # equal scores keep their order, and the declined come last
    assert pl.read_csv(tmp_path / "patients.csv")["patient"][2:].to_list() == ["'=1+1", "José"]
    page = show(tmp_path / links[names[0]])
    assert page.inner_text("article h1") == names[0]
    assert "The images' majority decides" in page.inner_text("#visit-1")
    assert "lateral and oblique images too" in page.inner_text("#visit-1 .caution")
    page = show(tmp_path / links["José"])
    assert "Not scored" in page.inner_text("#visit-1")
    assert "cut off" in page.inner_text("#visit-1")
    for name in ("report.html", links[names[0]], links["José"]):
        (page := show(tmp_path / name)).set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_every_patient_has_her_pictures_and_the_index_is_in_order(show, folder, tmp_path):
    images = folder / "study/cohort/images"  # 144 of them
    scores = mastotherm.predict(folder / "model", images, out=tmp_path).patients
    listed = show(tmp_path / "report.html").locator("#scores a").all_inner_texts()
    assert listed == scores.sort("probability", descending=True)["patient"].to_list()
    pages = [path.read_text("utf-8") for path in (tmp_path / "patients").iterdir()]
    assert [page.count('class="thermogram"') for page in pages] == [1 + 6] * 24


def test_a_visit_of_24_images_prints_on_two_pages(show, folder, tmp_path):
    mastotherm.write_cohort(
        replace(NEW, patients=1, frontal_frames=20), tmp_path, marked=0, format="npy"
    )
    mastotherm.predict(folder / "model", tmp_path / "images", out=tmp_path)
    assert show(tmp_path / "report.html").pdf(format="A4").count(b"/Type /Page\n") == 2


def test_scoring_imports_nothing_slow(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = run("predict", folder / "model", folder / "images/new-001", "--out", tmp_path).stderr
    assert "jinja2" in imports
    assert not [name for name in ("matplotlib", "sklearn", "scipy.stats") if name in imports]
