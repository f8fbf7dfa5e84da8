"""Which stored image a file is. Circles and exclusions belong to pixels, and not to a name."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from mastotherm.core.errors import count, name_some
from mastotherm.core.exams import Decision, Identity, Image, Scan, by_file
from mastotherm.quality.duplicates import is_same_picture
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)

#: By a file's path, the stored images of its frames.
Earlier = dict[Path, list[Image]]


def follow(
    files: Mapping[Path, Sequence[Scan]],
    store: Store,
    may_move: Callable[[Image, Path], bool] = lambda *_: True,
) -> Earlier:
    """Return the images that each file was before, perhaps under another name."""
    stored = by_file(store.imported_images(present=False)) | by_file(store.imported_images())
    known = {path: images for (path, _), images in stored.items()}
    now = {path: scans[0].digest for path, scans in files.items()}
    earlier, homeless = {}, defaultdict(list)
    for path, images in known.items():
        if now.get(path) == images[0].scan.digest:
            earlier[path] = images
        elif path in files or not path.exists():
            homeless[images[0].scan.digest].append(images)
    for path in (path for path in files if path not in earlier):
        candidates = [own for own in homeless[now[path]] if may_move(own[0], path)]
        # Among copies, and among files without pixels, only the name tells which is which.
        named = [own for own in candidates if own[0].path.name == path.name]
        if found := named or (candidates if now[path] and len(candidates) == 1 else []):
            earlier[path] = found[0]
            homeless[now[path]].remove(found[0])
    taken = {images[0] for images in earlier.values()}
    for path in (path for path in files if path not in earlier and path in known):
        if known[path][0] not in taken and _is_edited(known[path][0].scan, files[path][0]):
            earlier[path] = known[path]
            taken.add(known[path][0])
    present = {image.id for image in store.imported_images()}
    replaced = [own[0] for path, own in known.items() if path in files and own[0] not in taken]
    if names := [image.name for image in replaced if image.id in present]:
        log.warning(
            "These files now hold other pictures, so any drawn circles are set aside: %s",
            name_some(names),
        )
    return earlier


def _is_edited(old: Scan, new: Scan) -> bool:
    """Whether a file still shows the same picture, as far as either can be read."""
    if any(scan.unreadable or scan.implausible for scan in (old, new)):
        return True
    return old.shape == new.shape and is_same_picture(old, new)


def carry_exclusions(
    store: Store, earlier: Earlier, owners: Mapping[Path, Identity], before: Sequence[Image]
) -> None:
    """Say which images have got another ID, and keep an excluded woman's images out."""
    decisions = store.journal.decisions()
    renamed: dict[tuple[str, str], list[Image]] = defaultdict(list)
    pictured = {image.identity.patient for image in before}
    for path in (path for path in earlier if path in owners):
        if (was := earlier[path][0].identity.patient) != owners[path].patient:
            renamed[was, owners[path].patient] += earlier[path]
    for (was, now), images in renamed.items():
        decision, note = decisions.get(was), ""
        if decision and decision.excluded and not decisions.get(now, Decision(False, "")).excluded:
            # Under an ID that is another woman's, only these images are hers.
            for image in images if now in pictured else [None]:
                store.journal.decide(now, image, decision)
            if was not in {each.patient for each in owners.values()} and now.endswith(was):
                store.journal.decide(was, None, None)  # a prefix frees the ID for another woman
            note = f" {was} was excluded, so they stay out."
        log.warning("Moved %s from %s to %s.%s", count(len(images), "image"), was, now, note)


def exclude_copies(store: Store) -> None:
    """Exclude each picture of an excluded patient that has come in under another ID as well."""
    decisions = store.journal.decisions()
    out = {patient: own for patient, own in decisions.items() if own.excluded}
    images = store.imported_images() if out else []
    hers = {i.scan.digest: out[i.identity.patient] for i in images if i.identity.patient in out}
    for image in images:
        is_open = not {image.id, image.identity.patient} & decisions.keys()
        if is_open and image.scan.digest and (decision := hers.get(image.scan.digest)):
            store.journal.decide(image.identity.patient, image, decision)
            log.warning(
                "%s is a copy of an excluded patient's picture, so it stays out.", image.name
            )
