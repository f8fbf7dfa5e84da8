"""The marking page loses no work, and stores nothing that was not seen."""

from urllib.parse import urlsplit

import pytest

from mastotherm.study.store.store import Store
from tests.conftest import drawn_circles
from tests.web.tab import near

TICKED = ".tile[aria-checked=true]"


def marked(tab):
    with Store.open(tab.session.folder) as store:
        drawn = drawn_circles(store)
    return {number for number, image in tab.session.images.items() if image.id in drawn}


def last_region(tab):
    with Store.open(tab.session.folder) as store:
        return store.journal.histories()[tab.image.id].regions[-1]


def kill(server):
    server[0].kill()
    server[0].wait()


def test_a_second_opinion_is_stored_although_the_first_came_meanwhile(server, tab, open_tab):
    tab.go_to_frontal()
    image, second = tab.image, open_tab(server[1])
    second.become("Bo", alone=True)
    assert second.image is image
    tab.press("Enter")
    second.draw(50, 60, 12)
    second.press("Enter")
    assert (second.text("#saving"), tab.stored(image)["right"]) == ("Saved", near(50, 60, 12))
    (pair,) = tab.session.agreement()
    assert (pair.breasts, pair.dice < 0.95) == (2, True)


def test_ticks_are_kept_and_two_presses_accept_one_sheet(tab):
    tab.press("g")
    for _ in range(3):
        tab.page.locator(TICKED).first.click()
    ticked = tab.tiles(TICKED).keys()
    for leave in (lambda: tab.press("o"), lambda: tab.press("Escape"), tab.reload):
        leave()
        tab.press("g")
        assert tab.tiles(TICKED).keys() == ticked
    for twice in (
        lambda: tab.press("Enter", "Enter"),
        lambda: tab.page.dblclick("#accept-sheet", delay=150),
    ):
        twice()
        tab.settle()
        assert (marked(tab), bool(tab.tiles(TICKED))) == (ticked, True)
        tab.press("u", "g", "g")


def test_the_sheet_shows_the_retrained_proposals(tab):
    for number in list(tab.session.images)[:12]:
        tab.page.evaluate("(n) => import('./actions.js').then((a) => a.open(n))", number)
        tab.press("l", "ArrowUp", "ArrowUp", "r", "ArrowUp", "ArrowUp", "Enter")
    tab.press("g")
    before = tab.tiles()
    tab.press("t")
    tab.page.wait_for_selector("#notice:text('new proposals')", timeout=120_000)
    after = tab.tiles(TICKED)
    assert any(circles != before[number] for number, circles in after.items())
    tab.click("#accept-sheet")
    assert {number: tab.stored(tab.session.images[number]) for number in after} == after


def test_a_new_tab_and_a_restart_ask_who_is_marking(server, tab, open_tab, launch):
    tab.go_to_frontal()
    tab.become("Bo", alone=True)
    for radius in (12, 14):
        if radius == 14:
            kill(server)
            server = launch()
        new = open_tab(server[1])
        new.press("Escape")
        new.page.wait_for_selector("#asking[open]")
        new.press("Enter")
        new.draw(50, 60, radius)
        assert (new.text("#who"), last_region(new).rater) == ("Bo, second opinion", "Bo")
        assert new.stored()["right"] == near(50, 60, radius)


def test_undo_names_what_it_undid_and_redo_brings_it_back(tab):
    tab.go_to_frontal()
    tab.press("g", "Enter", "g")
    sheet = marked(tab)
    tab.draw(50, 60, 12)
    tab.press("u")
    assert f"Undone: the right circle of image {tab.number}." in tab.text("#notice")
    tab.press("u")
    assert f"the circles of {len(sheet)} images" in tab.text("#notice")
    assert marked(tab) == set()
    tab.reload()
    tab.press("Shift+U")
    assert marked(tab) == sheet
    tab.click("#redo")
    assert (tab.stored()["right"], tab.page.is_disabled("#redo")) == (near(50, 60, 12), True)


@pytest.mark.parametrize("where", ["new tab", pytest.param("same tab", marks=pytest.mark.slow)])
def test_an_edit_outlives_the_server_but_the_token_does_not(server, tab, open_tab, launch, where):
    tab.go_to_frontal()
    kill(server)
    tab.draw(50, 60, 12)
    _, address = launch()
    tab.click("#retry")
    assert (tab.text("#saving"), tab.stored()) == ("Not saved", {})
    assert "Open the address" in tab.text("#problem")
    if where == "new tab":
        open_tab(address)
        tab.click("#retry")
    else:
        tab.page.on("dialog", lambda dialog: dialog.accept())
        with tab.page.expect_event("load"):
            tab.page.evaluate("(address) => { location.href = address; }", address)
        tab.settle()
    assert (tab.text("#saving"), tab.stored()) == ("Saved", {"right": near(50, 60, 12)})

    def status(launched, query=""):
        headers = {"Authorization": f"Bearer {urlsplit(launched).fragment}"}
        url = f"{address.partition('#')[0]}api/study{query}"
        return tab.page.request.get(url, headers=headers).status

    assert (status(server[1]), status(address), status(address, "?study=other")) == (403, 200, 421)
    assert "another launch" in open_tab(server[1]).text("#problem")
