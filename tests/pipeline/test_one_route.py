"""Whatever is wrong with an exam, every way to a score gives the same score or the same reason."""

import json
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import mastotherm
from mastotherm import Model, Side, Study, View
from mastotherm.features import PaperFeatures
from mastotherm.quality.policy import check_exams
from mastotherm.study.store.store import Store
from mastotherm.web.annotation.cards import Change, Rater
from mastotherm.web.annotation.session import AnnotationSession
from tests.conftest import QUICK, SMALL, run
from tests.web.client import Client
from tests.web.conftest import scoring

NEW = replace(SMALL, patients=1, seed=11, prefix="new")
ANA = Rater(name="Ana")
CIRCLES = "image,side,x,y,radius,source\n"


@pytest.fixture
def visit(tmp_path):
    """A new patient's files: two frontal frames, then four side views."""
    mastotherm.write_cohort(NEW, tmp_path / "new", marked=1)
    return sorted(tmp_path.glob("new/images/*/*"))


@pytest.fixture(scope="module")
def real_model(real_study, tmp_path_factory):
    folder = shutil.copytree(real_study.folder, tmp_path_factory.mktemp("real") / "study")
    Study(folder).train(QUICK, folds=2, repeats=1).save(folder / "model")
    return folder / "model"


def cut_off(path, rows):
    path.write_text("".join(path.read_text("utf-8").splitlines(keepends=True)[:rows]), "utf-8")


def row_of(model, images, **options):
    (row,) = mastotherm.predict(model, images, **options).patients.to_dicts()
    return row


def declare_absent(study, patient, side):
    session = AnnotationSession(study.folder)
    hers = (n for n, image in session.images.items() if image.identity.patient == patient)
    number = next(n for n in hers if session.images[n].view is View.FRONTAL)
    revision = session.card(number, ANA).revision
    session.edit([Change(number=number, revision=revision, circles={side: None})], ANA)


def test_an_excluded_patient_is_in_no_output_and_trains_no_locator(study, model_file, tmp_path):
    her, session = "synthetic-002", AnnotationSession(study.folder)
    mastotherm.write_labelme(study.circles(), study.images(), tmp_path / "labelme")
    study.exclude(her, reason="withdrew her consent")
    mastotherm.write_labelme(study.circles(), study.images(), tmp_path / "labelme")
    scores = mastotherm.predict(model_file, study.folder, out=tmp_path / "out").patients
    for names in (
        study.features()["image"],
        study.circles()["image"],
        study.circles(located=True)["image"],
        [path.name for path in tmp_path.glob("labelme/*/*")],
        scores["patient"],
        [exam.patient for exam in study.exams()],
        [image.name for image in AnnotationSession(study.folder).images.values()],
        [session.images[number].name for number in session.queue(ANA)],
    ):
        assert (
            len({name[:13] for name in names} - {her}) == len({name[:13] for name in names}) == 23
        )
    assert her not in (tmp_path / "out/report.html").read_text("utf-8")
    with Store.open(study.folder) as store:
        assert her not in store.locator()[1].copy_of


@pytest.mark.parametrize("rows", [240, 320])
def test_real_matrices_are_declined_where_a_breast_is_cut_off(
    data, real_study, real_model, tmp_path, rows
):
    (folder := tmp_path / "cut").mkdir()
    ends = real_study.circles().group_by("image").agg(end=(pl.col("y") + pl.col("radius")).max())
    for name in ends.filter(pl.col("end") > rows).sort("image")["image"][::3]:
        cut_off(shutil.copy(data / "dmr-ir/frontal" / name, folder / name[6:]), rows)
    table = mastotherm.predict(real_model, folder).patients
    assert table["probability"].null_count() == len(table) > 40
    assert table["reason"].str.contains("cuts off|not show a torso|looks like").all()


def test_a_cut_that_spares_the_breasts_stands_beside_the_score(model_file, visit):
    cut_off(visit[0], 110)
    assert "It may be cut off" in row_of(model_file, visit[0])["warnings"]
    assert "left out: it has 110 rows" in row_of(model_file, visit[0].parent)["warnings"]


def test_a_picture_votes_once(model_file, visit):
    before = row_of(model_file, visit[0].parent)
    for number in range(5):
        shutil.copy(visit[0], visit[0].with_stem(f"{visit[0].stem[:-2]}1{number}"))
    after = row_of(model_file, visit[0].parent)
    assert (after["probability"], before["warnings"]) == (before["probability"], None)
    assert f"and 4 more: left out: it is a copy of {visit[0].name}" in after["warnings"]


def test_an_absent_breast_is_never_measured(study, model_file, tmp_path, monkeypatch):
    her, extract, measured = "synthetic-024", PaperFeatures.extract, set()
    declare_absent(study, her, Side.LEFT)
    monkeypatch.setattr(PaperFeatures, "extract", lambda s, p: measured.update(p) or extract(s, p))
    features = Study(study.folder, jobs=1).features().filter(patient=her)
    assert measured == {Side.RIGHT}
    assert features["right_original_fos_mean"].count() == len(features) == 4
    assert features["left_original_fos_mean"].count() == 0
    circles = study.circles().drop_nulls("x")
    assert set(circles.filter(pl.col("image").str.contains(her))["side"]) == {"right"}

    why = "her left breast is declared absent"
    scores = mastotherm.predict(model_file, study.folder, out=tmp_path).patients.filter(patient=her)
    assert (scores["probability"][0], why in scores["reason"][0]) == (None, True)
    assert why in study.evaluate(QUICK, folds=4, repeats=1).cohort.left_out[her]
    for report in (tmp_path / "report.html", study.folder / "results/report.html"):
        assert why in report.read_text("utf-8")


def test_blur_a_lost_breast_and_drawn_circles_stand_beside_the_score(data, real_model, tmp_path):
    dmr, out = data / "dmr-ir", tmp_path / "out"
    drawn = pl.read_csv(dmr / "circles-frontal.csv")["image"][0][:5]
    expected = {"T0184": "somewhat blurred", "T0185": "absent or covered", drawn: "drawn circles"}
    for patient in expected:
        shutil.copytree(dmr / "frontal" / patient, tmp_path / "images" / patient)
    circles = "--circles", dmr / "circles-frontal.csv"
    printed = run("predict", real_model, tmp_path / "images", *circles, "--out", out).stdout
    for row in pl.read_csv(out / "patients.csv").to_dicts():
        assert row["probability"] is not None
        for text in (row["warnings"], printed, (out / "report.html").read_text("utf-8")):
            assert expected[row["patient"]] in text


def test_a_wrong_view_stands_beside_the_score(model_file, visit):
    visit[2].rename(visit[2].with_name(visit[3].name.replace("00.txt", "01.txt")))
    visit[0].rename(visit[0].with_name(visit[5].name.replace("00.txt", "01.txt")))
    warnings = row_of(model_file, visit[0].parent)["warnings"]
    assert "01.txt: it is named right90, but looks like right45." in warnings
    assert "01.txt: left out: it is named left90, but looks like frontal." in warnings


def test_a_strong_tumour_costs_no_image(tmp_path):
    mild = replace(SMALL, patients=30, frontal_frames=1, tumour_strength=2)
    mastotherm.write_cohort(mild, tmp_path / "mild", marked=0)
    strong = replace(mild, patients=6, sick_share=1, tumour_strength=6, seed=1)
    mastotherm.write_cohort(strong, tmp_path / "strong", marked=0)
    (study := Study(tmp_path / "study")).import_images(
        tmp_path / "mild/images", labels=tmp_path / "mild/diagnoses.csv"
    )
    model = study.train(QUICK, folds=2, repeats=1)
    format_1 = replace(model, distribution=replace(model.distribution, cameras={}))
    for own in (model, format_1):
        prediction = mastotherm.predict(own, tmp_path / "strong/images")
        assert [len(each.score.frames) for each in prediction.exams] == [5] * 6
        assert prediction.patients["warnings"].str.contains("Disease can do that").any()


def test_scoring_a_folder_opens_no_database(model_file, visit, tmp_path, monkeypatch):
    monkeypatch.delattr("sqlite3.connect")
    assert row_of(model_file, visit[0].parent, out=tmp_path / "out")["probability"] > 0


def spoil(files, rng):
    """Give a patient's files some of the flaws, at random."""
    flaws = {flaw for flaw in ("copy", "cut", "missing", "noisy") if rng.random() < 0.25}
    if "copy" in flaws:
        shutil.copy(files[0], files[0].with_stem(f"{files[0].stem[:-2]}07"))
    if "noisy" in flaws:
        for path in files[: rng.choice([1, 6])]:
            np.savetxt(path, rng.normal(np.loadtxt(path), 0.5), "%.2f")
    if "cut" in flaws:
        rows = rng.choice([60, 80, 110])
        for path in files[: rng.choice([1, 2, 6])]:
            cut_off(path, rows)
    if "missing" in flaws:
        for path in rng.choice(files, rng.integers(1, 6), replace=False):
            path.unlink()


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 8))]
)
def test_every_route_gives_the_same_score_or_reason(model_file, tmp_path, seed):
    rng, images, study = np.random.default_rng(seed), tmp_path / "images", Study(tmp_path / "study")
    mastotherm.write_cohort(replace(NEW, patients=26, seed=100 + seed), tmp_path, marked=0)
    for folder in sorted(images.iterdir()):
        spoil(sorted(folder.iterdir()), rng)
    study.import_images(images, labels=tmp_path / "diagnoses.csv")
    frontal = study.images().filter(view="frontal").unique("patient", keep="first").sort("patient")
    *lacking, withdrawn = frontal.sample(3, seed=seed).select("patient", "image").rows()
    absent = {patient: (image, rng.choice(["left", "right"])) for patient, image in lacking}
    rows = "".join(f"{image},{side},,,,absent\n" for image, side in absent.values())
    (circles := tmp_path / "absent.csv").write_text(CIRCLES + rows, "utf-8")
    study.import_images(images, circles=circles)
    study.exclude(withdrawn[0], reason="withdrew")

    run("predict", model_file, study.folder, "--out", tmp_path / "out")
    expected = pl.read_csv(tmp_path / "out/patients.csv", schema_overrides={"visit": pl.String})
    assert len(expected) == 25
    assert 2 < expected["probability"].null_count() < 14
    model = Model.load(model_file)
    assert model.predict(study.exams()).patients.equals(expected)
    for table in (
        mastotherm.predict(model, images, circles=circles).patients,
        model.predict(mastotherm.read_exams(images, circles=circles)).patients,
    ):
        assert table.filter(pl.col("patient") != withdrawn[0]).equals(expected)

    run("evaluate", study.folder, "--model", model_file)
    validated = pl.read_csv(study.folder / "results/patients.csv")
    scores = "patient", "probability", "decision"
    assert validated.select(scores).equals(expected.drop_nulls("probability").select(scores))
    declined = expected.filter(pl.col("probability").is_null()).select("patient", "reason")
    metrics = json.loads((study.folder / "results/metrics.json").read_bytes())
    assert metrics["left_out"] == {**dict(declined.rows()), withdrawn[0]: "withdrew"}

    with scoring(model_file, tmp_path) as (_, address):
        for row in expected.to_dicts():
            client = Client(address)
            for path in (images / row["patient"]).iterdir():
                client.put(f"{row['patient']}/{path.name}", path.read_bytes())
            if row["patient"] in absent:
                number = client.ask("GET")["cards"][0]["number"]
                client.ask("PUT", f"/images/{number}/absent", {"side": absent[row["patient"]][1]})
            client.ask("POST", "/vouch")  # a spoilt picture can look like another woman's
            summary = client.ask("GET")
            assert (summary["probability"], summary["decision"]) == (
                row["probability"],
                row["decision"],
            )
            for card in summary["cards"]:
                for said in filter(None, [card["refusal"], *card["warnings"]]):
                    assert said in (row["warnings"] or row["reason"])


def test_taking_back_an_exclusion_leaves_the_checks_in_force(study):
    first, second, *_ = sorted(study.folder.glob("cohort/images/synthetic-024/*"))
    cut_off(first, 70)
    study.exclude(second.name, reason="another woman")
    before = study.check()
    study.exclude("synthetic-024", reason="withdrew")
    study.include("synthetic-024")
    assert study.check() == before
    assert not any(finding.excluded for finding in study.include("synthetic-024"))


def test_any_image_can_declare_a_breast_absent_unless_it_is_excluded(study, tmp_path):
    her = min(study.folder.glob("cohort/images/synthetic-024/*.1.2.S.*"))  # her right side
    (table := tmp_path / "absent.csv").write_text(f"{CIRCLES}{her.name},left,,,,absent", "utf-8")
    study.import_images(her.parents[1], circles=table)
    assert list(study.exams()[-1].absent) == ["left"]
    session = AnnotationSession(study.folder)
    numbers = {image.path.name: number for number, image in session.images.items()}
    card = session.card(numbers[min(her.parent.iterdir()).name], ANA)
    assert card.marks[Side.LEFT].circle is None
    assert f"absent on image {numbers[her.name]}." in card.warnings[0]
    study.exclude(her.name, reason="another woman")
    assert not study.exams()[-1].absent


def test_a_drawn_circle_is_cut_off_whatever_the_detector_sees(visit, tmp_path):
    (table := tmp_path / "drawn.csv").write_text(
        f"{CIRCLES}{visit[0].name},left,99,110,20", "utf-8"
    )
    checked = check_exams(mastotherm.read_exams(visit[0], circles=table), poses=False)
    assert list(checked.refused.values()) == ["the frame cuts off the left breast."]
