"""Matching the marks of a circles file with a study's images."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mastotherm.cohort.lookup import PathIndex, RenderIndex
from mastotherm.errors import ReadError, concerning, count, name_some
from mastotherm.quality.poses import RULED_OUT
from mastotherm.regions.circle_files import LOCATED, Mark
from mastotherm.regions.circle_files.fitting import Remark, check_circles, fit
from mastotherm.study.journal import History
from mastotherm.study.records import Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Circle, Side, Unit, View

log = logging.getLogger(__name__)

_UNSIZED = "Circles are taken to be in the image's own pixels in %s, since no size is stated"
_CORRECTED = "Kept the app's later corrections of these circles in %s"


def apply_marks(store: Store, marks: Sequence[Mark], root: Path) -> None:
    """Store the circles that are new or changed."""
    histories = store.journal.histories()
    remarks: dict[str, list[str]] = defaultdict(list)
    for image, own in _by_image(_drawn_breasts(marks), store.images(), root).items():
        history = histories[image.id]
        earlier = history.circles()
        frame = _view(store, image, own), *image.content.shape
        with concerning(image.name):
            circles, remark = fit(own, *frame)
            check_circles({**earlier, **circles}, *frame)
        for side, circle in circles.items():
            if _was_corrected(history, side, circle):
                remarks[_CORRECTED].append(image.name)
            elif earlier.get(side) != circle:
                store.draw(image, side, circle)
        if remark:
            remarks[remark].append(image.name)
        if any(mark.foreign and not mark.shape for mark in own):
            remarks[_UNSIZED].append(image.name)
    for message in (*Remark, _UNSIZED, _CORRECTED):
        if names := remarks[message]:
            log.warning(f"{message}: %s", count(len(names), "image"), name_some(names, most=3))


def _view(store: Store, image: Image, marks: Sequence[Mark]) -> View:
    """Two marked breasts make a frontal view of one that was only guessed from the pixels."""
    identity, sighting = image.identity, image.content.sighting
    if identity.view_given or len({m.circle for m in marks}) != 2 or identity.view is View.FRONTAL:
        return identity.view
    # In other tools people also outline a side view's far breast.
    if marks[0].foreign and sighting and sighting.probability(View.FRONTAL) < RULED_OUT:
        return identity.view
    store.put_identity(image, replace(identity, view=View.FRONTAL))
    return View.FRONTAL


def _was_corrected(history: History, side: Side, circle: Circle) -> bool:
    """Importing an old file again must not undo work in the app."""
    strokes = [stroke for stroke in history.strokes if stroke.side is side]
    seen_before = any(stroke.circle == circle for stroke in strokes[:-1])
    return seen_before and strokes[-1].rater is not None and strokes[-1].circle != circle


def _drawn_breasts(marks: Sequence[Mark]) -> list[Mark]:
    # Taking an export's located circles as drawn would mix the two styles without anyone knowing.
    if located := sum(mark.source == LOCATED for mark in marks):
        log.warning(
            "Passed over %s whose source is 'located'. To accept one, change that to 'drawn' in "
            "a table; in labelme, move it or tick the image's flag.",
            count(located, "circle"),
        )
    if others := {" ".join(mark.label.split()) for mark in marks if not mark.is_breast}:
        log.warning("Passed over what is no breast: %s", name_some(sorted(others)))
    return [mark for mark in marks if mark.is_breast and mark.source != LOCATED]


def _by_image(
    marks: Sequence[Mark], images: Sequence[Image], root: Path
) -> dict[Image, list[Mark]]:
    at_path = defaultdict(list)
    for image in images:
        # A mask that lies among the images is listed as one, and must not find itself.
        if not (image.content.implausible and image.content.unit == Unit.GREY):
            for path in image.paths:
                at_path[path].append(image)
    index = PathIndex(at_path)
    renders = RenderIndex(
        {path: own[0].root.path for path, own in at_path.items()}, {mark.image for mark in marks}
    )
    found: dict[Image, list[Mark]] = defaultdict(list)
    unknown = {}
    for mark in marks:
        with concerning(mark.where):
            file = index.find(mark.image, Path(mark.root), root)
            file = file or (renders.find(mark.image, root) if mark.foreign else None)
        if file is None:
            unknown[mark.image] = mark
            continue
        for image in at_path[file]:
            found[image].append(mark)
    if unknown and not found:
        raise ReadError(
            f"none of its images ({name_some(unknown, most=2)}) is in the folder.\n"
            f"Name them relative to it, as in {images[0].name}."
        )
    if unknown:
        log.warning(
            "Circles name %s not found: %s", count(len(unknown), "image"), name_some(unknown)
        )
    return {image: own for image, own in found.items() if not image.content.unreadable}
