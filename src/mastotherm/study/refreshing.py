"""Keeping what a study knows of its files true, and reading as few of them as possible."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from mastotherm.archive import fingerprint
from mastotherm.cohort.names import BY_ROW
from mastotherm.parallel import batches
from mastotherm.study.records import MOVED, Content, Image, Source, by_file
from mastotherm.study.scanning import checksum_of, scan_files, stamp_of
from mastotherm.study.store import Store

log = logging.getLogger(__name__)

_SAVED_TOGETHER = 32  # files


def current_contents(
    store: Store, earlier: Mapping[Source, Sequence[Image]], jobs: int | None
) -> dict[Source, Sequence[Content]]:
    """Each file's frames. What is read is saved on the way, so that an interruption loses none."""
    known = {file: _unchanged(store, file, images) for file, images in earlier.items()}
    unread = [file for file, frames in known.items() if frames is None]
    with closing(scan_files(unread, jobs)) as scans:  # so that an error here stops the workers
        for batch in batches(unread, _SAVED_TOGETHER):
            found = [(file, next(scans)) for file in batch]
            with store.transaction():
                for file, frames in found:
                    known[file] = frames and store.put_scan(_key(file, frames[0].stamp), frames)
        next(scans, None)  # lets them finish, where closing would kill them
    return {file: frames or [] for file, frames in known.items()}


def _unchanged(store: Store, file: Source, images: Sequence[Image]) -> Sequence[Content] | None:
    if not (stamp := stamp_of(*file)):
        return None
    frames = [image.content for image in images]
    if frames and frames[0].stamp == stamp:
        return frames
    if (scanned := store.scan(_key(file, stamp))) and scanned[0].stamp:
        return scanned
    with suppress(OSError):
        if frames and frames[0].checksum == checksum_of(*file):  # it was only copied or touched
            return [replace(frame, stamp=stamp) for frame in frames]
    return None


def _key(file: Source, stamp: str) -> str:
    return fingerprint(repr(file), stamp)


def current_images(store: Store, jobs: int | None) -> list[Image]:
    """The study's images, with those that were edited since read again."""
    images = store.images()
    for root in {image.root for image in images}:
        if not root.path.exists():
            log.warning("%s is gone, so only what was kept of it can be used. %s", root.path, MOVED)
    edited = by_file(i for i in images if stamp_of(*i.source) not in ("", i.content.stamp))
    if not edited:
        return images
    contents = current_contents(store, edited, jobs)
    with store.changing_images():
        # As they are now, for another command may have been quicker.
        for image in store.imported_images(own[0].id for own in edited.values()):
            if image.source in edited and image.content == edited[image.source][0].content:
                _update(store, image, contents[image.source])
        store.forget_scans()
    return store.images()


def _update(store: Store, image: Image, frames: Sequence[Content]) -> None:
    gone = Content(stamp=stamp_of(*image.source), unreadable="it no longer holds an image.")
    frames, identity = frames or [gone], image.identity
    is_guessed = not identity.view_given and identity.source != BY_ROW
    if is_guessed and frames[0].digest != image.content.digest:
        identity = replace(identity, view=frames[0].view)
    store.put_file(image.root, image.file, identity, frames)
