"""A study's locator, and the rule on which circles its features come from."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from mastotherm.errors import count
from mastotherm.parallel import map_in_parallel
from mastotherm.regions.circle_files import DRAWN, LOCATED
from mastotherm.regions.descriptor import Miniature
from mastotherm.regions.teaching import Lesson, TaughtLocator
from mastotherm.scoring.model import Model
from mastotherm.study.checking import is_foreign
from mastotherm.study.measuring import Measurement, measure
from mastotherm.study.records import Image
from mastotherm.study.refreshing import current_images
from mastotherm.study.store import Store
from mastotherm.thermogram import Circles

log = logging.getLogger(__name__)


def study_locator(store: Store, jobs: int | None) -> TaughtLocator:
    """The stored one, taught first if its lessons have changed since."""
    version, stored = store.locator()
    return stored or _teach(store, version, jobs)


def relearn(store: Store, jobs: int | None) -> tuple[Mapping[str, float], Mapping[str, float]]:
    """Teach it from the circles as they are now. Returns held-out Dice before and after."""
    current_images(store, jobs)
    (version, stored), marked = store.locator(), _marked(store)
    old = stored or TaughtLocator.teach([])
    wanted = [_to_locate(image, old) for image, _ in marked]
    before: dict[str, list[float]] = defaultdict(list)
    for each, (image, drawn) in zip(measure(store, wanted, None, jobs), marked, strict=True):
        agreement = (each.circles[side].dice(drawn[side]) if each.circles else 0 for side in drawn)
        before[str(image.identity.view.group)].extend(agreement)
    after = _teach(store, version, jobs).dice
    return {group: fmean(before[group]) for group in sorted(before)}, after


def _teach(store: Store, version: int, jobs: int | None) -> TaughtLocator:
    lessons = map_in_parallel(
        _lessons, _marked(store), jobs=jobs, description="Reading marked images"
    )
    drawn = store.drawn_circles()
    if foreign := bool(drawn) and is_foreign(store.images(), drawn):
        log.warning("The shipped locator sees no torso in most images. Only your circles teach it.")
    locator = TaughtLocator.teach([lesson for each in lessons for lesson in each], foreign=foreign)
    store.put_locator(version, locator)
    return locator


def _marked(store: Store) -> list[tuple[Image, Circles]]:
    """One image for each pose: more frames add nothing to what the first teaches."""
    drawn, poses = store.drawn_circles(), {}
    for image in reversed(store.images_among(drawn)):
        if not (image.content.unreadable or image.content.implausible or image.is_removed):
            poses[image.identity] = image, drawn[image.id]
    return list(reversed(poses.values()))


def _lessons(marked: tuple[Image, Circles]) -> list[Lesson]:
    image, circles = marked
    thermogram, identity, sighting = image.read(), image.identity, image.content.sighting
    assert sighting
    return [
        Lesson(
            identity.patient, identity.view, Miniature.of(thermogram, side), sighting, circles[side]
        )
        for side in identity.view.sides
        if side in circles
    ]


def _to_locate(image: Image, locator: TaughtLocator) -> Measurement:
    return Measurement(image=image, circles={}, locator=locator.for_patient(image.identity.patient))


def _as_drawn(images: Sequence[Image], drawn: Mapping[int, Circles]) -> list[Measurement]:
    return [Measurement(image=image, circles=drawn[image.id], locator=None) for image in images]


def _undrawn(images: Sequence[Image], drawn: Mapping[int, Circles]) -> int:
    """How many images still lack a drawn circle."""
    return sum(not image.is_fully_marked(drawn.get(image.id, {})) for image in images)


def plan_circles(
    store: Store, images: Sequence[Image], jobs: int | None
) -> tuple[list[Measurement], str, Mapping[str, float]]:
    """Drawn circles if every image has them, and otherwise located ones for everyone.

    The two differ in style, and who was drawn can follow the diagnosis. Returns what to measure,
    which kind it uses, and how well the locator did.
    """
    drawn = store.drawn_circles()
    if not (lacking := _undrawn(images, drawn)):
        log.info("Using drawn circles: every image has them.")
        return _as_drawn(images, drawn), DRAWN, {}
    locator = study_locator(store, jobs)
    log.info(
        "Using located circles for everyone: drawn ones are missing in %s.", count(lacking, "image")
    )
    return [_to_locate(image, locator) for image in images], LOCATED, locator.dice


def plan_export(
    store: Store, images: Sequence[Image], drawn: Mapping[int, Circles], jobs: int | None
) -> list[Measurement]:
    """These drawn circles, and the study's locator for the rest. Never for features."""
    if not _undrawn(images, drawn):
        return _as_drawn(images, drawn)
    locator = study_locator(store, jobs)
    return [replace(_to_locate(i, locator), circles=drawn.get(i.id, {})) for i in images]


def plan_for_model(
    store: Store, images: Sequence[Image], model: Model, *, all_drawn_only: bool
) -> list[Measurement]:
    """Drawn circles where there are any, and the model's locator for the rest."""
    drawn = store.drawn_circles()
    if all_drawn_only and _undrawn(images, drawn):
        drawn = {}
    given = sum(image.id in drawn for image in images)
    learnt_from = model.validation["settings"]["circles"]
    for kind, number in ((DRAWN, given), (LOCATED, len(images) - given)):
        if number and kind == learnt_from:
            log.info("Using %s circles in %s.", kind, count(number, "image"))
        elif number:
            log.warning(
                "Using %s circles in %s. The model learnt from %s ones, so scores may shift.",
                *(kind, count(number, "image"), learnt_from),
            )
    return [
        Measurement(image=i, circles=drawn.get(i.id, {}), locator=model.locator) for i in images
    ]
