"""Which frames a page shows as one item."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from mastotherm.core.exams import Image, is_excluded
from mastotherm.core.sequences import Series, series_in
from mastotherm.core.types import View


def shown_together(images: Iterable[Image]) -> list[Series]:
    """Return the sequences among some images, which must be in the order of names.

    Frames that were excluded or given another view together stay together, so that one step
    takes this back.
    """
    groups: dict[object, dict[Image, Image]] = defaultdict(dict)
    for image in images:
        who = image.identity
        as_frontal = replace(image, identity=replace(who, view=View.FRONTAL))
        groups[who.patient, who.visit, who.view, is_excluded(image)][as_frontal] = image
    return [
        replace(series, frames=[group[frame] for frame in series.frames])
        for group in groups.values()
        for series in series_in(group)
    ]
