"""Matching the rows of a circles file with a study's images."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mastotherm.cohort.lookup import PathIndex
from mastotherm.errors import ReadError, concerning, count, name_some
from mastotherm.regions.circle_files import LOCATED, Mark, check_circles
from mastotherm.study.records import Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Circle, Side

log = logging.getLogger(__name__)


def apply_marks(store: Store, marks: Sequence[Mark], root: Path) -> None:
    """Store the circles that are new or changed."""
    # Taking an export's located circles as drawn would mix the two styles without anyone knowing.
    if located := sum(mark.source == LOCATED for mark in marks):
        log.warning(
            "Passed over %s whose source is 'located'. Change that to 'drawn' to accept one.",
            count(located, "circle"),
        )
    before = store.drawn_circles()
    drawn = [mark for mark in marks if mark.source != LOCATED]
    for image, circles in _by_image(drawn, store.images(), root).items():
        earlier = before.get(image.id, {})
        with concerning(image.name):
            content = image.content
            check_circles(
                {**earlier, **circles}, image.identity.view, content.rows, content.columns
            )
        for side, circle in circles.items():
            if earlier.get(side) != circle:
                store.draw(image, side, circle)


def _by_image(
    marks: Sequence[Mark], images: Sequence[Image], root: Path
) -> dict[Image, dict[Side, Circle]]:
    at_path = defaultdict(list)
    for image in images:
        for path in image.paths:
            at_path[path].append(image)
    index, unknown = PathIndex(at_path), {}
    circles: dict[Image, dict[Side, Circle]] = defaultdict(dict)
    for mark in marks:
        with concerning(f"line {mark.line}"):
            if (found := index.find(mark.image, Path(mark.root), root)) is None:
                unknown[mark.image] = mark
                continue
            for image in at_path[found]:
                if circles[image].setdefault(mark.side, mark.circle) != mark.circle:
                    raise ReadError(f"{mark.image} has a second {mark.side} circle.")
    if unknown and not circles:
        raise ReadError(
            f"none of its images ({name_some(unknown, most=2)}) is in the folder.\n"
            f"Name them relative to it, as in {images[0].name}."
        )
    if unknown:
        log.warning(
            "Circles name %s not found: %s", count(len(unknown), "image"), name_some(unknown)
        )
    return {image: own for image, own in circles.items() if not image.content.unreadable}
