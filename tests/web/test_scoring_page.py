"""The scoring page in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import mastotherm
from benchmarks.annotate import serving
from mastotherm.report.wording import DISCLAIMER, SYNTHETIC
from tests.web.conftest import as_uploaded, scoring
from tests.web.tab import ScoringTab, near

LEFT_OF_THE_PAGE, OVER_THE_REPORT = (300, 400), (1100, 400)


@pytest.fixture
def open_scoring(context, scorer):
    tabs = []
    yield lambda: tabs.append(ScoringTab(context.new_page(), scorer[0])) or tabs[-1]
    for tab in tabs:
        tab.page.evaluate("import('./score/session.js').then((session) => session.close())")


def test_mouse_touch_and_keys_adjust_and_the_report_follows(open_scoring, files_of, predicted):
    tab, files = open_scoring(), files_of(2)
    assert DISCLAIMER in tab.text("body > footer")
    assert SYNTHETIC in tab.text("body > footer")
    tab.choose(files)
    untouched = predicted(files[0].parent)[1]
    assert tab.downloaded() == untouched

    x, y, radius = located = tab.shown("right")
    tab.drag((x, y), (x + 3, y - 2))
    tab.swipe((x + 3, y - 2 + radius), (x + 3, y - 5 + radius))
    tab.press("Shift+ArrowLeft", "ArrowDown", "ArrowRight", "ArrowLeft")
    circle = tab.summary["cards"][0]["marks"]["right"]["circle"].values()
    assert tuple(circle) == near(x + 2, y - 2, radius - 4)
    probability, report = predicted(files[0].parent, (files[0].name, "right", *circle))
    assert (tab.summary["probability"], tab.downloaded()) == (probability, report)
    assert tab.page.get_attribute("#report", "srcdoc") == report != untouched

    tab.press("u")
    assert (tab.shown("right"), tab.downloaded()) == (near(*located), untouched)
    tab.press("v")
    assert "named right45" in tab.text("#warnings")
    tab.press("Delete")
    assert (tab.text("#name"), tab.text("#tally")) == (files[1].name, "5 of 5 images scored")


def test_a_breast_can_be_declared_absent(open_scoring, files_of):
    tab = open_scoring()
    tab.choose(files_of(2)[:1])
    before = tab.summary["probability"]
    tab.page.select_option("#absent", "left")
    tab.settle()
    assert tab.page.locator("#overlay [data-side=left]").count() == 0
    assert "left breast is declared absent" in tab.downloaded()
    assert tab.summary["probability"] is None
    tab.page.select_option("#absent", "")
    tab.settle()
    assert tab.summary["probability"] == before


def test_the_report_is_styled_and_prints_but_runs_no_script(open_scoring, files_of):
    tab, refusals = open_scoring(), []
    tab.page.on("console", lambda message: refusals.append(message.text))
    tab.choose(files_of(1)[:1])
    expect(tab.page.frame_locator("#report").locator("body")).to_have_css("margin-top", "0px")
    assert refusals == []
    assert "allow-scripts" not in tab.page.get_attribute("#report", "sandbox")
    tab.page.evaluate("frames[0].addEventListener('beforeprint', () => (window.printed = true))")
    tab.click("#print")
    assert tab.page.evaluate("window.printed")


def test_a_folder_is_dropped_added_to_and_replaced(open_scoring, files_of, scorer, tmp_path):
    folder, tab = tmp_path / "José", open_scoring()
    (folder / "frontal").mkdir(parents=True)
    shutil.copy(files_of(1)[0], folder / "frontal/1.txt")
    for name in ("<img src=x>.jpg", "notes.txt", ".DS_Store"):
        (folder / name).write_text("no picture", "utf-8")
    tab.page.fill("#patient", "Ana")
    tab.drop([folder], at=LEFT_OF_THE_PAGE)
    assert (tab.summary["patient"], tab.text("#tally")) == ("Ana", "1 of 2 images scored")
    assert tab.text("#name") == "José/<img src=x>.jpg"
    assert tab.text("#warnings").startswith("Not scored")
    assert tab.page.locator("#passed li").all_inner_texts() == [
        "Passed over José/notes.txt: it is no image that mastotherm reads."
    ]

    tab.drop(files_of(2)[:1], at=OVER_THE_REPORT)
    assert tab.text("[data-about=names] b") == "José, synthetic-002"
    assert tab.page.is_disabled("#download")
    tab.click("#vouch")
    assert tab.text("#tally") == "2 of 3 images scored"

    (hers,) = scorer[1].glob("mastotherm-*")
    tab.drop(files_of(3)[:1], at=LEFT_OF_THE_PAGE)
    assert (tab.summary["patient"], tab.text("#tally")) == ("synthetic-003", "1 of 1 image scored")
    assert not hers.exists()
    tab.click("#clear")
    assert tab.page.is_visible("#welcome")
    assert not tab.page.get_attribute("#report", "srcdoc")


def test_two_tabs_and_too_many_files(open_scoring, files_of):
    one, other = open_scoring(), open_scoring()
    one.choose(files_of(1)[:1])
    other.choose(files_of(2)[:2])
    one.choose([{"name": f"{n}.npy", "mimeType": "a/b", "buffer": b"x"} for n in range(201)])
    assert "200 files" in one.text("#problem")
    one.page.fill("#patient", "Bea")
    one.press("Enter")
    assert (one.summary["patient"], len(one.summary["cards"])) == ("Bea", 1)
    assert "Bea" not in other.downloaded()


def renamed(*files):
    """Files to choose, from pairs of a name and a path."""
    return [{"name": name, "mimeType": "a/b", "buffer": path.read_bytes()} for name, path in files]


def answer(tab, value):
    tab.click(f"#answers [value={value}]")


def drop_without_waiting(tab, paths):
    """As the next patient's. A page that asks a question does not settle."""
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    x, y = LEFT_OF_THE_PAGE
    for kind in ("dragEnter", "dragOver", "dragOver", "drop"):
        tab.devtools.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})


def test_two_bodies_under_a_camera_s_names_get_a_question(open_scoring, files_of):
    tab, hers, others = open_scoring(), files_of(1), files_of(2)
    tab.choose(renamed(("IR_0412.txt", hers[0]), ("IR_0413.txt", others[0])))
    assert tab.text("[data-about=bodies] b") == "IR_0412.txt, IR_0413.txt"
    assert tab.summary["probability"] is None
    assert tab.page.is_disabled("#download")
    tab.press("ArrowRight", "Delete")
    tab.choose(renamed(("IR_0414.txt", hers[1]), ("IR_0415.txt", hers[2])))
    assert tab.page.is_hidden("#doubts")
    assert tab.text("#tally") == "3 of 3 images scored"


def test_each_visit_has_the_score_of_predict(open_scoring, files_of, model_file, tmp_path):
    (folder := tmp_path / "images").mkdir()
    names = "T0330.1.1.S.2019-10-02.00.txt", "T0330.2.1.S.2019-03-13.00.txt"
    files = [
        shutil.copy(path, folder / name) for path, name in zip(files_of(1), names, strict=False)
    ]
    visits = mastotherm.predict(model_file, folder, out=tmp_path / "out", jobs=1).exams
    assert [each.exam.visit for each in visits if each.score] == ["2", "1"]
    tab = open_scoring()
    tab.choose(files)
    assert tab.page.locator("#strip .visit").all_inner_texts() == ["Visit 2", "Visit 1"]
    assert tab.downloaded() == as_uploaded(tmp_path / "out/report.html")
    report = tab.page.frame_locator("#report")
    report.locator("[href='#visit-2']").press("Enter")  # Playwright misplaces clicks under zoom
    expect(report.locator("#visit-2")).to_be_in_viewport()

    tab.page.select_option("#absent", "left")
    tab.settle()
    assert [card["absent"] for card in tab.summary["cards"]] == ["left", None]


def test_an_id_never_passes_to_another_woman(open_scoring, files_of):
    tab = open_scoring()
    tab.page.fill("#patient", "Ana")
    tab.choose(files_of(1)[:1])
    tab.click("#remove")
    tab.drop(files_of(2)[:1], at=LEFT_OF_THE_PAGE)
    assert (tab.page.input_value("#patient"), tab.summary["patient"]) == ("", "synthetic-002")

    tab.page.fill("#patient", "Bae")
    tab.press("Enter")
    tab.page.fill("#patient", "Bea")
    with tab.page.expect_download() as download:
        tab.page.click("#download")
        answer(tab, "hers")
    assert download.value.suggested_filename == "report-Bea.html"

    tab.page.fill("#patient", "Cleo")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("#question")).to_be_visible()
    tab.press("Escape")
    assert (tab.page.input_value("#patient"), tab.summary["patient"]) == ("Bea", "Bea")

    tab.page.fill("#patient", "Cleo")
    drop_without_waiting(tab, files_of(3)[:1])
    expect(tab.page.locator("#question")).to_contain_text("those of “Bea”")
    answer(tab, "next")
    assert (tab.summary["patient"], tab.text("#name")) == ("Cleo", files_of(3)[0].name)


def test_download_takes_an_id_that_was_only_typed(open_scoring, files_of):
    tab = open_scoring()
    tab.choose(renamed(*((f"IR_{n}.txt", files_of(1)[n % 2]) for n in range(20))))
    tab.page.fill("#patient", "Ana Lopes")
    with tab.page.expect_download() as download:
        tab.page.click("#download", delay=50, force=True)  # a person does not wait for the button
    assert download.value.suggested_filename == "report-Ana Lopes.html"
    assert "Ana Lopes" in download.value.path().read_text("utf-8")


def test_adjusted_circles_are_kept_or_asked_about(open_scoring, files_of, scorer, tmp_path):
    tab = open_scoring()
    tab.choose(files_of(1)[:1])
    x, y, radius = tab.shown("right")
    tab.drag((x, y), (x + 3, y - 2))

    with tab.page.expect_event("dialog") as leaving:
        tab.page.evaluate("setTimeout(() => location.reload())")
    assert leaving.value.type == "beforeunload"
    leaving.value.dismiss()
    tab.page.click("#clear")
    answer(tab, "stay")
    drop_without_waiting(tab, files_of(2)[:1])
    answer(tab, "stay")
    for name in ("notes.txt", "broken.jpg"):
        (tmp_path / name).write_text("no picture", "utf-8")
        tab.drop([tmp_path / name], at=LEFT_OF_THE_PAGE)
        assert name in tab.text("#passed")
    assert tab.summary["patient"] == "synthetic-001"
    assert tab.shown("right") == near(x + 3, y - 2, radius)

    drop_without_waiting(tab, files_of(2)[:1])
    answer(tab, "discard")
    assert tab.summary["patient"] == "synthetic-002"
    assert len(list(scorer[1].glob("mastotherm-*"))) == 1
    tab.press("ArrowUp")
    tab.downloaded()
    tab.click("#clear")  # the report has her circles, so there is no question
    assert tab.page.is_visible("#welcome")


def test_without_a_model_the_page_measures(context, files_of, tmp_path):
    with scoring("--jobs=1", tmp_path) as (_, address):
        tab = ScoringTab(context.new_page(), address)
        tab.choose(files_of(1)[:2])
        assert tab.text("#tally") == "2 of 2 images measured"
        located = tab.downloaded()
        assert re.search(r"\d\s°C", located)
        assert tab.summary["probability"] is None
        x, y, _ = tab.shown("right")
        tab.drag((x, y), (x + 5, y - 5))
        assert tab.downloaded() != located


def test_the_marking_page_links_to_it(context, open_tab, folder, model_file):
    with serving(folder, "--model", str(model_file), "--jobs", "1") as (_, address):
        marking = open_tab(address)
        with context.expect_page() as opened:
            marking.page.click("#scoring")
        opened.value.wait_for_selector("#disclaimer:not(:empty)")
        assert opened.value.url == address.replace("#", "score.html#")
