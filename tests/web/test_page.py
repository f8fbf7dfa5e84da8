"""The app in Chromium, against a server in a process of its own."""

import re

import pytest

from benchmarks.annotate import serving
from mastotherm import Study
from mastotherm.pipeline.scanning import read_image
from mastotherm.study.store.store import Store
from tests.conftest import drawn_circles
from tests.web.tab import near


def test_draw_drag_and_resize_under_zoom_then_reload_and_undo(tab):
    tab.go_to_frontal()
    proposed = tab.shown("left")
    assert tab.stored() == {}
    tab.draw(50, 60, 20)
    assert tab.stored() == {"right": near(50, 60, 20)}

    tab.page.mouse.move(*tab.on_screen(105, 62))
    tab.page.mouse.wheel(0, -450)
    tab.page.wait_for_selector("#zoom:text('246 %')")
    tab.drag((105, 62), (101, 60), button="right")
    tab.draw(108, 58, 14)
    tab.drag((105, 60), (102, 64))
    assert tab.stored()["left"] == near(105, 62, 14)
    tab.drag((119, 62), (122, 62))
    tab.press("Shift+ArrowLeft", "Shift+ArrowLeft", "ArrowUp", "ArrowRight", "ArrowLeft")
    assert tab.stored() == {"right": near(50, 60, 20), "left": near(103, 62, 18)}
    assert tab.shown("left") == near(103, 62, 18)

    tab.page.mouse.move(*tab.on_screen(110, 55))
    assert tab.text("#reading") == f"{read_image(tab.image).values[55, 110]:.2f} °C"

    number = tab.number
    tab.reload()
    assert (tab.number, tab.shown("left")) == (number, near(103, 62, 18))
    tab.press("Delete")
    assert (list(tab.stored()), tab.text("#status")) == (["left"], "Lacks a breast")
    tab.press("u")
    assert tab.stored()["right"] == near(50, 60, 20)
    while tab.stored():
        tab.press("Control+z")
    assert (tab.shown("left"), tab.text("#status")) == (near(*proposed), "To do")

    looks = set()
    for key in "12345p":
        tab.press(key)
        looks.add(tab.page.evaluate("document.getElementById('picture').toDataURL()"))
    tab.page.fill("#low", "31")
    tab.press("Enter")
    assert (len(looks), tab.text("#ticks :first-child")) == (6, "31.0 °C")


def test_accept_copy_correct_the_view_and_exclude(tab, folder):
    tab.go_to_frontal()
    image, shown = tab.image, {side: near(*tab.shown(side)) for side in ("left", "right")}
    tab.press("Enter")
    assert tab.image is not image
    assert tab.stored(image) == shown
    assert tab.text("#remaining") == "35 more until features use your circles"
    tab.press("u", "c")
    (twin,) = (
        i for i in tab.session.images.values() if i.identity == image.identity and i != image
    )
    assert tab.stored(twin) == tab.stored(image) == shown

    tab.page.select_option("#view", "left45")
    tab.settle()
    assert list(tab.stored()) == ["left"]
    assert "looks like frontal" in tab.text("#warnings")
    tab.press("x")
    tab.page.keyboard.type("<b>arm</b> in the way")
    tab.press("Enter")
    manual = [(f.image, f.message) for f in Study(folder).check() if f.kind == "manual"]
    assert manual == [(image.name, "<b>arm</b> in the way")]
    assert tab.text("#done") == "1 of 35 images marked"


def test_a_killed_server_shows_as_unsaved_and_resumes_in_place(server, tab, open_tab, folder):
    tab.press("Enter", "ArrowRight")
    tab.go_to_frontal()
    tab.draw(50, 60, 20)
    assert "Saved" in tab.text("#saving")
    server[0].kill()
    server[0].wait()
    tab.drag((50, 60), (55, 65))
    number = tab.number
    tab.press("ArrowRight")
    assert (tab.text("#saving"), tab.number) == ("Not saved", number)
    assert "does not answer" in tab.text("#problem")

    with serving(folder, "--rater", "Ana") as (_, address):
        again = open_tab(address)
        assert address.partition("#")[2] != server[1].partition("#")[2]
        assert (again.number, again.shown("right")) == (number, near(50, 60, 20))
        again.press("u")
        assert again.stored() == {}


def test_two_tabs_a_failed_save_and_a_second_opinion(server, tab, open_tab):
    tab.go_to_frontal()
    other = open_tab(server[1])
    tab.draw(50, 60, 20)
    other.draw(45, 55, 15)
    assert "changed elsewhere" in other.text("#problem")
    assert other.stored()["right"] == near(50, 60, 20)
    assert other.shown("right") == near(50, 60, 20)

    other.page.fill("#rater", "<img src=x>")
    other.press("Enter")
    other.page.check("#alone")
    other.settle()
    assert other.text("#sides [value=right] small") == "proposed"
    other.page.route("**/api/edits?*", lambda route: route.abort(), times=1)
    other.draw(50, 60, 10)
    assert other.text("#saving") == "Not saved"
    other.page.click("#retry")
    other.settle()
    assert (other.text("#saving"), other.stored()["right"]) == ("Saved", near(50, 60, 10))
    other.page.click("#show-agreement")
    other.settle()
    *pair, dice = other.page.locator("#pairs td").all_inner_texts()
    assert (pair, float(dice)) == (["<img src=x>", "Ana", "1"], pytest.approx(0.4, abs=0.01))


def test_the_contact_sheet_and_learning(tab, folder):
    tab.press("g")
    tiles = tab.page.locator(".tile[aria-checked=true]")
    tiles.first.click()
    ticked = {int(tile.get_attribute("data-number")) for tile in tiles.all()}
    assert 12 < len(ticked) < 24
    tab.press("Enter")
    with Store.open(folder) as store:
        assert drawn_circles(store).keys() == {tab.session.images[number].id for number in ticked}
        untaught = store.locator()[1].to_bytes()
    assert tab.page.locator(".tile").count() == 12

    tab.press("g", "t")
    tab.page.wait_for_selector("#dice", timeout=120_000)
    assert re.search(r"Frontal\s+[01]\.\d{3}\s+[01]\.\d{3}", tab.text("#dice"))
    with Store.open(folder) as store:
        assert store.locator()[1].to_bytes() != untaught
    tab.press("u")
    assert tab.text("#done") == "0 of 36 images marked"
