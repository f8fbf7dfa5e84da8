"""The scoring page in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.annotate import serving
from mastotherm.report.wording import DISCLAIMER, SYNTHETIC
from tests.web.tab import ScoringTab, near

LEFT_OF_THE_PAGE, OVER_THE_REPORT = (300, 400), (1100, 400)


@pytest.fixture
def open_scoring(context, scorer):
    tabs = []
    yield lambda: tabs.append(ScoringTab(context.new_page(), scorer[0])) or tabs[-1]
    for tab in tabs:
        tab.page.evaluate("import('./score/session.js').then((session) => session.clear())")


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
    assert tab.text("#rival-names") == "José, synthetic-002"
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


def test_the_marking_page_links_to_it(context, open_tab, folder, model_file):
    with serving(folder, "--model", str(model_file), "--jobs", "1") as (_, address):
        marking = open_tab(address)
        with context.expect_page() as opened:
            marking.page.click("#scoring")
        opened.value.wait_for_selector("#disclaimer:not(:empty)")
        assert opened.value.url == address.replace("#", "score.html#")
