"""A study's locator, and the rule on which circles its features come from."""

import logging
from collections.abc import Mapping, Sequence

from mastotherm.errors import CohortError, count
from mastotherm.parallel import map_in_parallel
from mastotherm.regions.circle_files import DRAWN, LOCATED
from mastotherm.regions.descriptor import Sketch
from mastotherm.regions.teaching import Lesson, TaughtLocator
from mastotherm.study.measuring import Measurement
from mastotherm.study.records import Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Circles

log = logging.getLogger(__name__)

_ENOUGH_PATIENTS = 10


def study_locator(store: Store, jobs: int | None) -> TaughtLocator:
    """The stored one, taught first if circles have been imported since."""
    if archive := store.locator():
        return TaughtLocator.from_bytes(archive)
    drawn = store.drawn_circles()
    # More frames of one pose add nothing to what the first teaches.
    sound = (i for i in store.images() if not (i.content.unreadable or i.content.implausible))
    poses = {i.identity: (i, drawn[i.id]) for i in reversed(list(sound)) if i.id in drawn}
    if not poses:
        raise CohortError(
            f"{store.folder}: no image has circles, so the locator has nothing to learn from.\n"
            f"Mark the breasts of {_ENOUGH_PATIENTS} or more patients, "
            "and import again with --circles."
        )
    marked = list(reversed(poses.values()))
    lessons = map_in_parallel(_lessons, marked, jobs=jobs, description="Reading marked images")
    locator = TaughtLocator.teach([lesson for each in lessons for lesson in each])
    store.put_locator(locator.to_bytes())
    return locator


def _lessons(marked: tuple[Image, Circles]) -> list[Lesson]:
    image, circles = marked
    thermogram, identity = image.read(), image.identity
    return [
        Lesson(identity.patient, identity.view.group, Sketch.of(thermogram, side), circles[side])
        for side in identity.view.sides
        if side in circles
    ]


def undrawn(images: Sequence[Image], drawn: Mapping[int, Circles]) -> int:
    """How many images still lack a drawn circle."""
    return sum(len(drawn.get(i.id, {})) < len(i.identity.view.sides) for i in images)


def plan_circles(
    store: Store, images: Sequence[Image], jobs: int | None
) -> tuple[list[Measurement], str, Mapping[str, float]]:
    """Drawn circles if every image has them, and otherwise located ones for everyone.

    The two differ in style, and who was drawn can follow the diagnosis. Returns what to measure,
    which kind it uses, and how well the locator did.
    """
    drawn = store.drawn_circles()
    if not (lacking := undrawn(images, drawn)):
        log.info("Using drawn circles: every image has them.")
        return [Measurement(image=i, circles=drawn[i.id], locator=None) for i in images], DRAWN, {}
    locator = study_locator(store, jobs)
    log.info(
        "Using located circles for everyone: drawn ones are missing in %s.", count(lacking, "image")
    )
    for group in locator.whole.cascades:
        marked = {
            i.identity.patient for i in images if i.id in drawn and i.identity.view.group is group
        }
        if len(marked) < _ENOUGH_PATIENTS:
            log.warning(
                "The locator has learnt %s views from only %s. Look at its circles in the report.",
                group,
                count(len(marked), "patient"),
            )
    wanted = [
        Measurement(image=image, circles={}, locator=locator.for_patient(image.identity.patient))
        for image in images
    ]
    return wanted, LOCATED, locator.dice
