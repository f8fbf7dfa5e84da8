"""Bringing a folder of images, its diagnoses and its circles into a store."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, filterfalse
from pathlib import Path
from typing import NamedTuple

from mastotherm.core.cache import Cache
from mastotherm.core.errors import ReadError, concerning, count, name_some
from mastotherm.core.exams import BY_ROW, Identity, Image, Root, Scan, by_file
from mastotherm.core.options import ImageOptions, Role, TableOptions
from mastotherm.core.text import plain
from mastotherm.io.annotations import read_annotations
from mastotherm.io.annotations.annotation import Annotation
from mastotherm.io.cohort.covariates import roles_of
from mastotherm.io.cohort.diagnoses import AFFECTED, Entry, read_entries
from mastotherm.io.cohort.lookup import PathIndex
from mastotherm.io.cohort.names import Layout, check_patients
from mastotherm.io.cohort.patients import Record, apply_table
from mastotherm.io.cohort.updating import Listing, merge
from mastotherm.pipeline.annotations import annotate
from mastotherm.pipeline.reading import identify, list_root, scan_root
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)


class Request(NamedTuple):
    """One import. Options and a pattern that are not given stay as at the folder's last import."""

    images: Path
    labels: Path | None
    circles: Path | None
    pattern: str | None
    options: ImageOptions | None
    table: TableOptions


def import_into(store: Store, request: Request, cache: Cache, jobs: int | None) -> int:
    """Read everything, then write all of it or nothing. Return how many images are new."""
    entries = read_entries(request.labels, request.table) if request.labels else []
    annotations = read_annotations(request.circles) if request.circles else []
    before, stored = store.imported_images(), store.patients()
    root, files, earlier = _discover(store, request, before, cache, jobs)

    diagnosed = [patient for patient, record in stored.items() if record.table]
    layout = Layout(
        root.pattern, request.table, diagnosed + [e.patient or e.image for e in entries]
    )
    by_row = {n: own[0].identity for n, own in earlier.items() if own[0].identity.source == BY_ROW}
    by_path = identify(root, {n: files[n] for n in files if n not in by_row}, layout, request.table)
    for name in by_path.keys() & earlier.keys():
        # A view that an earlier import settled for these pixels stands, as circles may rest on it.
        was, now = earlier[name][0], by_path[name]
        if was.scan.digest == files[name][0].digest and not (
            was.identity.view_given or now.view_given
        ):
            by_path[name] = replace(now, view=was.view)
    own = {name: root.path / name for name in files if name in by_row or name in by_path}

    replaced = set(chain.from_iterable(earlier.values()))
    replaced |= {i for i in before if i.path.is_relative_to(root.path) and not i.path.exists()}
    others = [image for image in before if image not in replaced]
    identities = {image.path: image.identity for image in others}
    identities |= {path: by_row.get(name) or by_path[name] for name, path in own.items()}
    with concerning(request.labels):
        listed = apply_table(
            entries, _files_named(entries, identities, root), identities, request.table
        )
        if request.labels and own:
            _check_overlap(listed, [identities[path].patient for path in own.values()])
    with concerning(request.images):
        in_tables = {*diagnosed, *(patient for patient in listed if listed[patient].table)}
        check_patients(identities.values(), in_tables, request.table)
    source = store.stored_path(request.labels.resolve()) if request.labels else ""
    table = Listing(source, entries[0].columns if entries else (), listed)
    records = merge(stored, table, identities.values(), request.table)
    roles = _roles(store.roles(), records, table, request.table)

    with store.changing_images():
        store.put_root(root)
        store.remove_images(replaced)
        for name, path in own.items():
            for image in earlier.get(name, ()):
                store.move_image(image, root, name)
            store.put_file(root, name, identities[path], files[name])
        for image in others:
            if identities[image.path].source == BY_ROW:
                store.put_identity(image, identities[image.path])
        store.put_patients(records)
        store.put_roles(roles)
        if annotations:
            with concerning(request.circles):
                _store_annotations(store, annotations, root.path)
    return sum(max(0, len(files[name]) - len(earlier.get(name, ()))) for name in own)


def _roles(
    earlier: Mapping[str, Role],
    records: Mapping[str, Record],
    table: Listing,
    options: TableOptions,
) -> dict[str, Role]:
    """The roles from now on. A column that has left the study takes its role with it."""
    names = chain(*(record.covariates for record in records.values()), table.columns)
    titles = {plain(name): name for name in dict.fromkeys(names) if name != AFFECTED}
    kept = {titles[plain(name)]: role for name, role in earlier.items() if plain(name) in titles}
    return kept | roles_of(options, titles.values())


def _discover(
    store: Store, request: Request, before: Sequence[Image], cache: Cache, jobs: int | None
) -> tuple[Root, dict[str, list[Scan]], dict[str, list[Image]]]:
    """The folder, its image files, and the images that each was before, perhaps at another path."""
    root, names = list_root(request.images, filter(None, (request.labels, request.circles)))
    last = next((each for each in store.roots().values() if each.path == root.path), root)
    root = replace(
        root, options=request.options or last.options, pattern=request.pattern or last.pattern
    )
    known = {path: images for (path, _), images in by_file(before).items()}
    # A file that came in under another root, above or below this one, stays there.
    elsewhere = {image.path for image in before if image.root.path != root.path}
    own = [name for name in names if root.path / name not in elsewhere]
    files = scan_root(root, own, known, cache, jobs)
    if len(own) == len(names):
        _check_usable(root, files)

    # A new file with the pixels of one that has vanished is that file, moved or renamed.
    vanished, earlier = defaultdict(list), {}
    for path in filterfalse(Path.exists, known):
        vanished[known[path][0].scan.digest].append(path)
    for name, (scan, *_) in files.items():
        candidates = vanished[scan.digest]
        # Among copies, and among files without pixels, only the name tells which is which.
        paths = [path for path in candidates if path.name == Path(name).name]
        paths = paths or (candidates if scan.digest and len(candidates) == 1 else [])
        if root.path / name in known:
            earlier[name] = known[root.path / name]
        elif paths:
            earlier[name] = known[paths[0]]
            candidates.remove(paths[0])
    return root, files, earlier


def _check_usable(root: Root, files: Mapping[str, Sequence[Scan]]) -> None:
    """One bad file does not stop a cohort, but all of them do."""
    if not files:
        raise ReadError(f"{root.path}: it holds no images.")
    if all(scan.unreadable or scan.implausible for scans in files.values() for scan in scans):
        (name, (first, *_)), *others = files.items()
        raise ReadError(
            f"{root.path / name}: {first.unreadable or first.implausible}"
            + (f"\nNor can the {count(len(others), 'other file')} be used." if others else "")
        )


def _files_named(
    entries: Sequence[Entry], identities: Mapping[Path, Identity], root: Root
) -> list[Path | None]:
    """The file that each row names. Some tables have patients' IDs under "image"."""
    index, patients = PathIndex(identities), {identity.patient for identity in identities.values()}
    return [
        index.find(entry.image, root.path) if entry.patient or entry.image not in patients else None
        for entry in entries
    ]


def _check_overlap(listed: Mapping[str, Record], patients: Sequence[str]) -> None:
    if not any(listed[patient].table for patient in patients if patient in listed):
        raise ReadError(
            "it diagnoses none of the images' patients "
            f"({name_some(dict.fromkeys(patients), most=3)}). "
            f"It lists {name_some(listed, most=3) or 'no one'}.\n"
            "If the patients' IDs are elsewhere in the paths, say where with --pattern."
        )


def _store_annotations(store: Store, annotations: Sequence[Annotation], root: Path) -> None:
    """Store the regions that are new or changed. An old file must not undo work in the app."""
    histories, corrected = store.journal.histories(), {}
    for image, annotated in annotate(store.images(), annotations, root).items():
        if annotated.view is not image.view:
            store.put_identity(image, annotated.identity)
        for side, region in annotated.regions.items():
            said = [each for each in histories[image.id].regions if each.side is side]
            if said and said[-1].circle == region.circle:
                continue
            if said and said[-1].rater and region.circle in [each.circle for each in said]:
                corrected[image] = image.name
            else:
                store.journal.draw(image.id, side, region.circle)
    if corrected:
        names = count(len(corrected), "image"), name_some(corrected.values(), most=3)
        log.warning("Kept the app's later corrections of these circles in %s: %s", *names)
