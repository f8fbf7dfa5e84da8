"""Whose each file of an import is, given its path, the table and what the study knows."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mastotherm.core.errors import ReadError, count, name_some
from mastotherm.core.exams import BY_ROW, Identity, Image, Root, Scan
from mastotherm.core.text import plain
from mastotherm.io.cohort.diagnoses import Entry
from mastotherm.io.cohort.lookup import loose_id, match_numbers, match_patients
from mastotherm.io.cohort.patients import Record
from mastotherm.io.tables import number
from mastotherm.study.following import Earlier, follow
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)

_FOLLOW_UP = 5  # years


def earlier_images(
    root: Root, files: Mapping[Path, Sequence[Scan]], by_path: Mapping[Path, Identity], store: Store
) -> Earlier:
    """Follow moved files. A folder that is only offline keeps its images, unless all have moved."""

    def is_hers(image: Image, path: Path) -> bool:
        patient = by_path[path].patient if path in by_path else None
        return patient == image.identity.patient or path.relative_to(root.path) == Path(image.file)

    ids = {image.scan.digest: image for image in store.imported_images()}
    # By folder: how many more of its pictures are here under their own ID than under another.
    votes: Counter[Path] = Counter()
    for path, (scan, *_) in files.items():
        if image := ids.get(scan.digest):
            votes[image.root.path] += 1 if is_hers(image, path) else -1

    def may_move(image: Image, path: Path) -> bool:
        is_in_sight = image.path.is_relative_to(root.path) or image.path.parent.exists()
        return is_in_sight or is_hers(image, path) or votes[image.root.path] > 0

    return follow(files, store, may_move)


def identities_of(
    root: Root,
    files: Mapping[Path, Sequence[Scan]],
    by_path: Mapping[Path, Identity],
    earlier: Earlier,
    before: Sequence[Image],
    diagnosed: Collection[str],
) -> dict[Path, Identity]:
    """Return what each path says, unless an earlier import has settled it otherwise."""
    at_path, identities = {image.path: image for image in before}, {}
    for path in files:
        now, was = by_path.get(path), earlier[path][0] if path in earlier else None
        # A table's row names a path. It follows the file, unless that moves to a known patient.
        row = at_path.get(path, was)
        is_refiled = (
            row and row.path.parts[-2:] != path.parts[-2:] and now and now.patient in diagnosed
        )
        if row and row.identity.source == BY_ROW and not is_refiled:
            patient = root.prefix + row.identity.patient.removeprefix(row.root.prefix)
            now = replace(row.identity, patient=patient)
        elif now and was and was.scan.digest == files[path][0].digest:
            # A view that was settled for these pixels stands, as circles may rest on it.
            is_guessed = not (was.identity.view_given or now.view_given)
            now = replace(now, view=was.view) if is_guessed else now
        if now:
            identities[path] = now
    return identities


def respelt(
    entries: Sequence[Entry], root: Root, own: Collection[str], others: Collection[str]
) -> list[Entry]:
    """Give the table's IDs the folder's prefix, and the letters that only the files' IDs have."""
    bare = {patient.removeprefix(root.prefix) for patient in own}
    written = {entry.patient for entry in entries} - {""}
    matches = match_patients(written, bare)
    if root.prefix and len(match_patients(written, own)) > len(matches):
        return list(entries)  # they have the prefix already
    is_matched = matches or (not root.prefix and match_patients(written, others))
    if not is_matched and (matches := match_numbers(written, bare)):
        log.info("The IDs match by their numbers: the table's %s is %s.", *min(matches.items()))
    elif not root.prefix:
        return list(entries)
    return [
        replace(
            each, patient=each.patient and root.prefix + matches.get(each.patient, each.patient)
        )
        for each in entries
    ]


def check_same_women(
    new: Iterable[tuple[Identity, Scan]],
    elsewhere: Sequence[Image],
    stored: Mapping[str, Record],
    records: Mapping[str, Record],
) -> None:
    """Refuse new images under IDs from another folder, if they seem to be of other women."""

    def place(each: Identity) -> object:
        return each.patient, each.visit, each.view, each.protocol

    places, pictured = (
        {place(i.identity) for i in elsewhere},
        {i.identity.patient for i in elsewhere},
    )
    pictures = {(image.identity.patient, image.scan.digest) for image in elsewhere}
    new, spellings = list(new), {loose_id(patient): patient for patient in pictured}
    for patient in {identity.patient for identity, _ in new} - pictured:
        if known := spellings.get(loose_id(patient)):
            raise ReadError(
                f"it has {patient}, and the study has {known}. Are they one woman?\n"
                f"If so, rename her files to {known}. If not, give a prefix, as in --prefix B-."
            )
    shared = [(identity, scan) for identity, scan in new if identity.patient in pictured]
    proven = {each.patient for each, scan in shared if (each.patient, scan.digest) in pictures}
    doubtful = {each.patient: each for each, _ in shared if each.patient not in proven}
    taken = [
        each.patient for each, _ in shared if each.patient in doubtful and place(each) in places
    ]
    differing = [patient for patient in doubtful if _differ(stored[patient], records[patient])]
    if taken or differing:
        why = (
            "another diagnosis, age or site"
            if differing
            else "other pictures of the same visit and view"
        )
        raise ReadError(
            f"the study has {len(doubtful):,} of these IDs already, and has {why} for "
            f"{name_some(dict.fromkeys(differing or taken), most=3)}. Are they the same women?\n"
            "If they are others, keep them apart with a prefix, as in --prefix B-. "
            "If they are the same, give --same-patients."
        )
    if doubtful:
        log.warning(
            "Added images to %s that the study had already (%s). If these are other women, import "
            "the folder again with --prefix.",
            *(count(len(doubtful), "patient"), name_some(doubtful, most=3)),
        )


def _differ(was: Record, now: Record) -> bool:
    """Whether two records seem to be of two women."""
    label = was.diagnosis.label
    old, new = (
        {plain(name): text for name, text in each.covariates.items()} for each in (was, now)
    )
    before, after = (number(each.get("age", "")) for each in (old, new))
    return bool(
        (label is not None and {*now.table, *now.folders} - {label})
        or (before and after and abs(after - before) > _FOLLOW_UP)
        or any(old[name] != new.get(name, old[name]) for name in old.keys() & {"site", "clinic"})
    )
