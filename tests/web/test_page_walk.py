"""A random walk through the marking page, after which the study must hold what the page showed.

The expected circles come from the screen alone: each edit that the page showed as saved.
"""

import random
from dataclasses import astuple

import pytest

from mastotherm.study.store.store import Store
from tests.web.tab import near

KEYS = ["Enter", "Enter", "ArrowRight", "ArrowLeft", "n", "l", "r", "ArrowUp", "Shift+ArrowLeft"]
RATERS = [("Ana", False), ("Bo", True), ("Bo", False), ("Cy", True)]


class Walk:
    def __init__(self, tab, server, launch, open_tab, seed):
        self.tab, self.server, self.launch, self.open_tab = tab, server, launch, open_tab
        self.random, self.rater = random.Random(seed), RATERS[0]
        #: What the page called saved, oldest first: each a list of (number, side, rater, circle).
        self.done = []

    def on_stage(self):
        """By side: the circle's class and its place."""
        marks = self.tab.page.eval_on_selector_all(
            "#overlay .mark", "(marks) => marks.map((m) => [m.dataset.side, m.classList[1]])"
        )
        return {side: (kind, self.tab.shown(side)) for side, kind in marks}

    def note(self, rows):
        if rows:
            assert self.tab.text("#saving") == "Saved"
            self.done.append([(n, side, self.rater[0], circle) for n, side, circle in rows])

    def edit(self, act, then=lambda: None):
        """Do something to the circles, and note those that changed and are now shown as saved."""
        before = self.on_stage()
        act()
        then()
        self.tab.page.wait_for_selector("#saving:not(.saving)")
        self.tab.settle()
        if self.tab.page.is_visible("#problem"):  # refused, as swapped sides are
            self.tab.click("#dismiss")
        moved = {s: now for s, now in self.on_stage().items() if now != before.get(s)}
        self.note([(self.tab.number, s, c) for s, (kind, c) in moved.items() if kind == "drawn"])

    def move_a_circle(self):
        _, (x, y, _) = self.random.choice(list(self.on_stage().values()))
        by = [self.random.choice((-3, -2, 2, 3)) for _ in "xy"]
        self.tab.drag((x, y), (x + by[0], y + by[1]))

    def key(self):
        key = self.random.choice(KEYS)
        if key in ("ArrowUp", "Shift+ArrowLeft"):
            self.edit(lambda: self.tab.press(key))
            return
        number, marks = self.tab.number, self.on_stage()
        self.tab.press(key)
        if key == "Enter":
            self.note([(number, s, c) for s, (kind, c) in marks.items() if kind == "proposed"])

    def drag(self):
        self.edit(self.move_a_circle)

    def sheet(self):
        tab = self.tab
        tab.press("g")
        for number in (shown := list(tab.tiles())):
            if len(shown) > 3 and self.random.random() < 0.8:
                tab.page.dispatch_event(f".tile[data-number='{number}']", "click")
        ticked = tab.tiles(".tile[aria-checked=true]")
        tab.press("g", "g")
        tab.page.keyboard.press("Enter")
        tab.press("Enter", "g")
        self.note([(n, s, c) for n, circles in ticked.items() for s, c in circles.items()])

    def retrace(self, key, word):
        self.tab.page.evaluate("document.getElementById('notice').textContent = ''")
        self.tab.press(key)
        said = self.tab.page.text_content("#notice")
        if self.tab.page.is_visible("#problem"):  # someone else has edited it since
            self.tab.reload()  # which offers that edit again
        return said.startswith(word)

    def undo(self):
        own = [edit for edit in self.done if edit[0][2] == self.rater[0]]
        if self.retrace("u", "Undone") and not (
            self.random.random() < 0.5 and self.retrace("Shift+U", "Redone")
        ):
            self.done = [edit for edit in self.done if edit is not own[-1]]

    def become(self):
        self.rater = self.random.choice(RATERS)
        self.tab.become(self.rater[0], alone=self.rater[1])

    def reload(self):
        self.tab.reload()
        assert self.tab.text("#who") == self.rater[0] + ", second opinion" * self.rater[1]

    def kill(self):
        def restart():
            assert self.tab.text("#saving") == "Not saved"
            self.server = self.launch()
            self.open_tab(self.server[1]).page.close()
            self.random.choice([self.reload, *(lambda b=b: self.tab.click(b) for b in buttons)])()

        buttons = ("#retry", "#dismiss")
        self.server[0].kill()
        self.server[0].wait()
        self.edit(self.move_a_circle, restart)

    def check(self):
        def in_order(rows):
            return sorted(rows, key=lambda row: row[:3])

        with Store.open(self.tab.session.folder) as store:
            histories = store.journal.histories()
        stored = [
            (number, region.side, region.rater, astuple(region.circle))
            for number, image in self.tab.session.images.items()
            for region in histories[image.id].regions
        ]
        shown = [(*row[:3], near(*row[3])) for edit in self.done for row in edit]
        assert stored
        assert in_order(stored) == in_order(shown)


@pytest.mark.parametrize(
    ("seed", "rounds"), [(0, 1), *(pytest.param(n, 3, marks=pytest.mark.slow) for n in range(1, 9))]
)
def test_the_study_holds_what_the_page_showed_as_saved(tab, server, launch, open_tab, seed, rounds):
    tab.page.on("dialog", lambda dialog: dialog.accept())
    walk = Walk(tab, server, launch, open_tab, seed)
    steps = [walk.key] * 6 + [walk.drag, walk.undo, walk.become] * 2
    steps = [*steps, walk.sheet, walk.reload, walk.kill] * rounds
    walk.random.shuffle(steps)
    for step in [*steps, walk.drag]:
        step()
    walk.check()
