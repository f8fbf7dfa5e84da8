"""A page of the app, driven in the image's own pixels."""

from dataclasses import astuple

from mastotherm.study.store import Store


class Tab:
    def __init__(self, page, address, desk):
        self.page, self.desk = page, desk
        page.goto(address)
        self.settle()

    def settle(self):
        """Until all that was asked of the page has ended, well or badly."""
        self.page.wait_for_selector("#stage[data-number]", state="attached")
        self.page.evaluate("import('./work.js').then((work) => work.run(() => {}))")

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

    @property
    def image(self):
        return self.desk.images[self.number]

    def go_to_frontal(self):
        while self.image.identity.view != "frontal":
            self.press("ArrowRight")

    def stored(self, image=None):
        with Store.open(self.desk.folder) as store:
            circles = store.drawn_circles().get((image or self.image).id, {})
        return {side: astuple(circle) for side, circle in circles.items()}

    def _placement(self):
        """From where the browser has put the canvas, and not from the page's own arithmetic."""
        box = self.page.locator("#picture").bounding_box()
        scale = box["width"] / self.image.content.columns
        return box["x"] + scale / 2, box["y"] + scale / 2, scale

    def on_screen(self, x, y):
        left, top, scale = self._placement()
        return left + x * scale, top + y * scale

    def shown(self, side):
        left, top, scale = self._placement()
        ring = self.page.locator(f"#overlay [data-side={side}] .ring")
        box = ring.evaluate("(ring) => ring.getBoundingClientRect().toJSON()")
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
