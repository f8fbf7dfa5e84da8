"""Matching the annotations of a circles file with images."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mastotherm.core.errors import ReadError, concerning, count, name_some
from mastotherm.core.exams import Image
from mastotherm.core.types import LOCATED, BreastRegion, Unit, View, circles_of
from mastotherm.io.annotations import Annotation
from mastotherm.io.annotations.annotation import ABSENT
from mastotherm.io.annotations.fitting import Remark, check_circles, fit
from mastotherm.io.cohort.lookup import PathIndex, RenderIndex
from mastotherm.quality.checks import RULED_OUT

log = logging.getLogger(__name__)

_UNSIZED = "Circles are taken to be in the image's own pixels in %s, since no size is stated"


def annotate(
    images: Sequence[Image], annotations: Sequence[Annotation], root: Path
) -> dict[Image, Image]:
    """Map each image that the annotations name to a copy that has their regions and view."""
    annotated, remarks = {}, defaultdict(list)
    for image, own in _by_image(_drawn_breasts(annotations), images, root).items():
        outlines = [each for each in own if each.source != ABSENT]
        view = _view(image, outlines)
        with concerning(image.name):
            circles, remark = fit(outlines, view, *image.scan.shape)
            check_circles({**circles_of(image.regions), **circles}, view, *image.scan.shape)
        said = {**{a.side: None for a in own if a.side and a.source == ABSENT}, **circles}
        regions = {side: BreastRegion(side, circle) for side, circle in said.items()}
        annotated[image] = replace(
            image, identity=replace(image.identity, view=view), regions=regions
        )
        remarks[str(remark)].append(image.name)
        if any(each.foreign and not each.shape for each in own):
            remarks[_UNSIZED].append(image.name)
    for message in (*Remark, _UNSIZED):
        if names := remarks[message]:
            log.warning(f"{message}: %s", count(len(names), "image"), name_some(names, most=3))
    return annotated


def _view(image: Image, outlines: Sequence[Annotation]) -> View:
    """Two marked breasts make a frontal view of one that was only guessed from the pixels."""
    if image.identity.view_given or len({each.circle for each in outlines}) != 2:
        return image.view
    # In other tools people also outline a side view's far breast.
    detection = image.scan.detection
    if outlines[0].foreign and detection and detection.probability(View.FRONTAL) < RULED_OUT:
        return image.view
    return View.FRONTAL


def _drawn_breasts(marks: Sequence[Annotation]) -> list[Annotation]:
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
    marks: Sequence[Annotation], images: Sequence[Image], root: Path
) -> dict[Image, list[Annotation]]:
    at_path = defaultdict(list)
    for image in images if marks else ():
        # A mask that lies among the images is listed as one, and must not find itself.
        if not (image.scan.implausible and image.scan.unit == Unit.GREY):
            for path in image.paths:
                at_path[path].append(image)
    index = PathIndex(at_path)
    renders = RenderIndex(
        {path: own[0].root.path for path, own in at_path.items()}, {mark.image for mark in marks}
    )
    found: dict[Image, list[Annotation]] = defaultdict(list)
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
    return {image: own for image, own in found.items() if not image.scan.unreadable}
