"""A page of the app, driven in the image's own pixels."""

from dataclasses import astuple

import pytest

from mastotherm.study.store.store import Store
from tests.conftest import drawn_circles

_READ_TILES = """(tiles) => tiles.map((tile) => [
    tile.dataset.number,
    [...tile.querySelectorAll(".mark")].map((mark) => [
        mark.dataset.side,
        ["cx", "cy", "r"].map((name) => +mark.querySelector(".ring").getAttribute(name)),
    ]),
])"""


def near(*circle):
    return pytest.approx(circle, abs=0.2)


class Stage:
    """What both pages share. Each says how to `settle`, and how many `columns` its image has."""

    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def text(self, selector):
        return self.page.inner_text(selector)

    def reload(self):
        self.page.reload()
        self.settle()

    @property
    def number(self):
        return int(self.page.get_attribute("#stage", "data-number"))

    def _placement(self):
        """From where the browser has put the canvas, and not from the page's own arithmetic."""
        box = self.page.locator("#picture").bounding_box()
        scale = box["width"] / self.columns
        return box["x"] + scale / 2, box["y"] + scale / 2, scale

    def on_screen(self, x, y):
        left, top, scale = self._placement()
        return left + x * scale, top + y * scale

    def shown(self, side):
        left, top, scale = self._placement()
        box = self.page.wait_for_function(  # in one step, because a redraw replaces the ring
            "(ring) => document.querySelector(ring)?.getBoundingClientRect().toJSON()",
            arg=f"#overlay [data-side={side}] .ring",
        ).json_value()
        radius = box["width"] / 2
        return (box["x"] + radius - left) / scale, (box["y"] + radius - top) / scale, radius / scale

    def drag(self, start, end, button="left"):
        mouse, start, end = self.page.mouse, self.on_screen(*start), self.on_screen(*end)
        mouse.move(*start)
        mouse.down(button=button)
        mouse.move(*end, steps=3)
        mouse.up(button=button)
        self.settle()

    def draw(self, x, y, radius):
        self.page.keyboard.down("Shift")
        self.drag((x, y), (x, y + radius))
        self.page.keyboard.up("Shift")


class Tab(Stage):
    def __init__(self, page, address, session):
        self.session = session
        super().__init__(page, address)

    def settle(self):
        """Until all that was asked of the page has ended, well or badly."""
        self.page.wait_for_selector(
            "#stage[data-number], #asking[open], #problem:not([hidden])", state="attached"
        )
        self.page.evaluate("import('./work.js').then((work) => work.run(() => {}))")
        # The stage follows a change of its size in the next frame.
        self.page.evaluate("new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")

    @property
    def image(self):
        return self.session.images[self.number]

    @property
    def columns(self):
        return self.image.scan.columns

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def become(self, name, *, alone):
        self.page.fill("#rater", name)
        self.press("Enter")
        if self.page.is_checked("#alone") != alone:
            self.click("#alone")

    def tiles(self, selector=".tile"):
        """By number and side, the circles on the contact sheet."""
        return {
            int(number): {side: tuple(circle) for side, circle in circles}
            for number, circles in self.page.eval_on_selector_all(selector, _READ_TILES)
        }

    def go_to_frontal(self):
        while self.image.identity.view != "frontal":
            self.press("ArrowRight")

    def stored(self, image=None):
        with Store.open(self.session.folder) as store:
            circles = drawn_circles(store).get((image or self.image).id, {})
        return {side: astuple(circle) for side, circle in circles.items()}


class ScoringTab(Stage):
    def __init__(self, page, address):
        self.devtools = page.context.new_cdp_session(page)
        super().__init__(page, address)

    def settle(self):
        self.page.wait_for_selector("#disclaimer:not(:empty)")
        self.page.evaluate("import('./score/session.js').then((session) => session.run(() => {}))")

    @property
    def summary(self):
        return self.page.evaluate("import('./state.js').then(({ state }) => state.summary)")

    @property
    def columns(self):
        return int(self.page.get_attribute("#picture", "width"))

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def choose(self, paths):
        self.page.set_input_files("#files", paths)
        self.settle()

    def drop(self, paths, *, at):
        """As from a file manager, so that folders come as folders."""
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "dragOver", "drop"):
            event = {"type": kind, "x": at[0], "y": at[1], "data": data}
            self.devtools.send("Input.dispatchDragEvent", event)
        self.settle()

    def swipe(self, start, end):
        points = [[dict(zip("xy", self.on_screen(*at), strict=True))] for at in (start, end)]
        for kind, touched in zip(("Start", "Move", "End"), [*points, []], strict=True):
            event = {"type": f"touch{kind}", "touchPoints": touched}
            self.devtools.send("Input.dispatchTouchEvent", event)
        self.settle()

    def downloaded(self):
        with self.page.expect_download() as download:
            self.page.click("#download")
        return download.value.path().read_text("utf-8")
