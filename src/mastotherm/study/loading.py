"""A study's exams as they are now, reading as few files as possible."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

from mastotherm.core.cache import Cache, resumable
from mastotherm.core.errors import StorageError
from mastotherm.core.exams import BY_ROW, Exam, Identity, Image, Scan, Source, by_file, images_of
from mastotherm.core.types import circles_of
from mastotherm.pipeline.reading import group_exams
from mastotherm.pipeline.scanning import scan_files, stamp_of
from mastotherm.quality.checks import MOVED, Finding, Kind
from mastotherm.quality.policy import Checked, check_cohort, check_exams
from mastotherm.study.following import carry_exclusions, follow
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)


def scan_cache(folder: Path) -> AbstractContextManager[Cache]:
    """Return where scans wait until they are stored, so that an interruption loses none."""
    return resumable(folder / ".reading", for_later=True)


def current_exams(store: Store, jobs: int | None) -> list[Exam]:
    """Return all exams, with all drawn circles. Files that were edited since are read again."""
    images = store.images()
    for root in {image.root for image in images}:
        if not root.path.exists():
            log.warning("%s is gone, so only what was kept of it can be used. %s", root.path, MOVED)
    if edited := by_file(i for i in images if stamp_of(*i.source) not in ("", i.scan.stamp)):
        _rescan(store, edited, jobs)
        images = store.images()
    records, decisions = store.patients(), store.journal.decisions()
    if any(image.identity.patient not in records for image in images):
        raise StorageError(
            f"{store.folder}: some images' patients are not in it.\n"
            "If an import has just run, try again. If not, the study is damaged: import them again."
        )
    return [replace(e, decision=decisions.get(e.patient)) for e in group_exams(images, records)]


def check_images(
    exams: Sequence[Exam], *, drawn: bool | None = None
) -> tuple[Sequence[Exam], Checked]:
    """Return the exams with or without their ``drawn`` circles, and the checks of their images.

    Drawn and located circles differ in style, and who was drawn can follow the diagnosis. So by
    default, drawn ones are used only if every usable image has them.
    """
    images = images_of(exams)
    check = partial(check_exams, poses=not is_foreign(images))
    if drawn is not False and any(circles_of(image.regions) for image in images):
        checked = check(exams)
        if drawn or not undrawn(checked):
            return exams, checked
    exams = [exam.without_circles() for exam in exams]
    return exams, check(exams)


def check_study(store: Store, exams: Sequence[Exam]) -> Checked:
    """Check a study's images, its diagnoses, and pictures that occur twice."""
    exams, checked = check_images(exams)
    check_cohort(checked, exams, store)
    pictured = {exam.patient for exam in exams}
    message = "she has a diagnosis but no images."
    checked.findings.extend(
        Finding(kind=Kind.NO_IMAGES, patient=patient, message=message, excluded=False)
        for patient in store.patients()
        if patient not in pictured
    )
    for patient, was, now, source, day in store.journal.diagnosis_changes():
        message = f"on {day}, {source} changed her diagnosis from {was} to {now}."
        change = Finding(kind=Kind.CHANGED, patient=patient, message=message, excluded=False)
        checked.findings.append(change)
    return checked


def undrawn(checked: Checked) -> int:
    """Count the usable images in which a breast is left to the locator."""
    usable = (
        (e, image) for e in checked.exams for image in e.images if image not in checked.refused
    )
    return sum(not exam.is_annotated(image) for exam, image in usable)


def is_foreign(images: Sequence[Image]) -> bool:
    """Tell whether someone marks breasts in a study where the detector mostly sees no torso."""
    detections = (image.scan.detection for image in images if not image.scan.implausible)
    torsos = [detection.torso for detection in detections if detection]
    return sum(torsos) < len(torsos) / 2 and any(circles_of(image.regions) for image in images)


def _rescan(store: Store, edited: Mapping[Source, Sequence[Image]], jobs: int | None) -> None:
    with scan_cache(store.folder) as cache:
        found = scan_files(edited, cache, jobs)
        with store.changing_images():
            # As they are now, for another command may have been quicker.
            images = store.imported_images(own[0].id for own in edited.values())
            images = [
                i for i in images if i.source in edited and i.scan == edited[i.source][0].scan
            ]
            files = {i.path: found[i.source] or [_no_image(i)] for i in images}
            earlier = follow(
                files, store, lambda image, _: any(map(image.path.is_relative_to, files))
            )
            placed = {
                i: (earlier.get(i.path, ()), _identity(i, files[i.path][0]), files[i.path])
                for i in images
            }
            for root in {image.root for image in images}:
                store.put_files(root, {i.path: own for i, own in placed.items() if i.root == root})
            owners = {image.path: image.identity for image in images}
            carry_exclusions(store, earlier, owners, images)


def _no_image(image: Image) -> Scan:
    return Scan(stamp=stamp_of(*image.source), unreadable="it no longer holds an image.")


def _identity(image: Image, scan: Scan) -> Identity:
    """A view that only the pixels gave is taken from the new pixels."""
    identity = image.identity
    is_guessed = not identity.view_given and identity.source != BY_ROW
    return (
        replace(identity, view=scan.view)
        if is_guessed and scan.digest != image.scan.digest
        else identity
    )
