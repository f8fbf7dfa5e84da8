"""Fitting a study's locator to its drawn circles."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from statistics import fmean

from mastotherm.core.exams import Exam, Identity, Image
from mastotherm.core.parallel import map_in_parallel
from mastotherm.core.types import circles_of
from mastotherm.pipeline.measuring import measure
from mastotherm.pipeline.scanning import read_image
from mastotherm.quality.policy import Checked
from mastotherm.regions.cascade import Thumbnail
from mastotherm.regions.refinement import Example, StudyLocator
from mastotherm.study.loading import current_exams, is_foreign
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)


def study_locator(store: Store, jobs: int | None) -> StudyLocator:
    """Return the stored locator. Fit it first if its examples have changed."""
    version, stored = store.locator()
    return stored or _fit(store, version, jobs)


def refit(store: Store, jobs: int | None) -> tuple[Mapping[str, float], Mapping[str, float]]:
    """Fit the locator to the circles as they are now. Return held-out Dice before and after."""
    current_exams(store, jobs)
    (version, stored), marked = store.locator(), _marked(store)
    exams = [Exam(patient=i.identity.patient, images=[replace(i, regions={})]) for i in marked]
    old, before = stored or StudyLocator.fit([]), defaultdict(list)
    located = measure(Checked(exams=exams), old.for_patient, None, cache=store, jobs=jobs)
    for image, (each,) in zip(marked, located.values(), strict=True):
        for side, drawn in circles_of(image.regions).items():
            before[str(image.view.group)].append(
                each.circles[side].dice(drawn) if each.circles else 0
            )
    after = _fit(store, version, jobs).dice
    return {group: fmean(before[group]) for group in sorted(before)}, after


def _fit(store: Store, version: int, jobs: int | None) -> StudyLocator:
    marked = _marked(store)
    examples = map_in_parallel(_examples, marked, jobs=jobs, description="Reading marked images")
    if foreign := bool(marked) and is_foreign(store.images()):
        log.warning("The shipped locator sees no torso in most images. Only your circles train it.")
    locator = StudyLocator.fit(list(chain.from_iterable(examples)), foreign=foreign)
    store.put_locator(version, locator)
    return locator


def _marked(store: Store) -> list[Image]:
    """One image for each pose, as more frames add nothing to the first."""
    poses: dict[Identity, Image] = {}
    for image in store.marked_images():
        if not (image.scan.unreadable or image.scan.implausible or image.is_removed):
            poses.setdefault(image.identity, image)
    return list(poses.values())


def _examples(image: Image) -> list[Example]:
    thermogram, detection = read_image(image), image.scan.detection
    assert detection
    return [
        Example(
            image.identity.patient, image.view, Thumbnail.of(thermogram, side), detection, circle
        )
        for side, circle in circles_of(image.regions).items()
    ]
