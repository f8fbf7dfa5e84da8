"""Sorting uploaded images into visits, and noticing where they may not be one woman's."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mastotherm.core.exams import Image
from mastotherm.quality.duplicates import group_by_body
from mastotherm.web.sequences import shown_together

#: By what disagrees ("names", "dates" or "bodies"): the patients, the days or an image of each.
Doubts = dict[str, list[str]]


def by_day(images: Sequence[Image]) -> list[Image]:
    """Make each day a visit of its own, where one visit would otherwise have several."""
    days = _days(images)
    return [
        replace(image, identity=replace(image.identity, visit=str(day)))
        if len(days[image.identity.visit]) > 1 and (day := _day(image))
        else image
        for image in images
    ]


def doubts_about(images: Sequence[Image], owners: Sequence[str]) -> Doubts:
    """Return what disagrees among the images, whose names give these ``owners``."""
    days = {day for own in _days(images).values() if len(own) > 1 for day in own}
    # Her own pattern changes between visits, so there a name is the better evidence.
    comparable = defaultdict(list)
    # Cooling hides the pattern, so a sequence's last frame speaks for it. If two frames have that
    # number, they may be two women's.
    repeats = {
        frame
        for series in shown_together(images)
        for frame in series.frames[:-1]
        if frame.number is None or frame.number != series.frames[-1].number
    }
    for image in (image for image in images if image not in repeats):
        comparable[image.view, image.identity.visit if owners else None].append(image)
    bodies = (
        [own[group[0]].name for group in group_by_body([image.scan for image in own])]
        for own in comparable.values()
    )
    found = {
        "names": list(owners),
        "dates": sorted(map(str, days)),
        "bodies": max(bodies, key=len, default=[]),
    }
    return {about: rivals for about, rivals in found.items() if len(rivals) > 1}


def _day(image: Image) -> datetime.date | None:
    return image.identity.date or image.scan.date


def _days(images: Iterable[Image]) -> dict[str, set[datetime.date]]:
    days = defaultdict(set)
    for image in images:
        if day := _day(image):
            days[image.identity.visit].add(day)
    return days
