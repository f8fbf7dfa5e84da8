"""Matching the rows of a circles file with a study's images."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from mastotherm.errors import ReadError, concerning, count, name_some
from mastotherm.regions.circle_file import LOCATED, Mark, check_circles
from mastotherm.study.records import Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Circle, Side

log = logging.getLogger(__name__)


def apply_marks(store: Store, marks: Sequence[Mark], root: Path) -> None:
    """Store the circles that are new or changed. The locator then has to learn again."""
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
                store.forget_locator()


def _by_image(
    marks: Sequence[Mark], images: Sequence[Image], root: Path
) -> dict[Image, dict[Side, Circle]]:
    by_file_name = defaultdict(list)
    for each in images:
        by_file_name[_parts(each.path)[-1]].append(each)
    circles: dict[Image, dict[Side, Circle]] = defaultdict(dict)
    unknown = {}
    for mark in marks:
        if (image := _image_of(mark, by_file_name, root)) is None:
            unknown[mark.image] = mark
        elif circles[image].setdefault(mark.side, mark.circle) != mark.circle:
            raise ReadError(f"line {mark.line}: {mark.image} has a second {mark.side} circle.")
    if unknown and not circles:
        raise ReadError(
            f"none of its images ({name_some(unknown, most=2)}) is in the folder.\n"
            f"Name them relative to it, as in {images[0].name}."
        )
    if unknown:
        log.warning(
            "Circles name %s not found: %s", count(len(unknown), "image"), name_some(unknown)
        )
    return circles


def _image_of(mark: Mark, by_file_name: Mapping[str, list[Image]], root: Path) -> Image | None:
    """The image at that path below the row's root or this one, else the only one ending so."""
    parts = _parts(PurePosixPath(mark.image))
    endings = [
        image
        for image in by_file_name.get(parts[-1] if parts else "", [])
        if _parts(image.path)[-len(parts) :] == parts
    ]
    for folder in (Path(mark.root), root):
        for image in endings:
            if _parts(image.path) == _parts(folder / mark.image):
                return image
    if len(endings) > 1:
        paths = name_some((image.path for image in endings), most=2)
        raise ReadError(f"line {mark.line}: {mark.image} could be any of {paths}.")
    return endings[0] if endings else None


def _parts(path: Path | PurePosixPath) -> list[str]:
    """macOS spells accents in file names differently from everything else."""
    return [unicodedata.normalize("NFC", part) for part in path.parts]
