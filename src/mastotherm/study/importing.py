"""Bringing a folder of images, its diagnoses and its circles into a store."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mastotherm.core.cache import Cache
from mastotherm.core.errors import ReadError, concerning, count, name_some
from mastotherm.core.exams import BY_ROW, Identity, Image, Root, Scan, by_file
from mastotherm.core.options import ImageOptions, Role, TableOptions
from mastotherm.core.text import plain
from mastotherm.features.base import FeatureSet
from mastotherm.io.annotations import read_annotations
from mastotherm.io.annotations.annotation import Annotation
from mastotherm.io.cohort.covariates import roles_of
from mastotherm.io.cohort.diagnoses import AFFECTED, Entry, read_entries
from mastotherm.io.cohort.lookup import PathIndex
from mastotherm.io.cohort.patients import Record, apply_table
from mastotherm.io.cohort.updating import Listing, merge
from mastotherm.io.tables import Source
from mastotherm.pipeline.annotations import annotate
from mastotherm.pipeline.reading import check_fit, identify, list_root, scan_root
from mastotherm.study.following import carry_exclusions, exclude_copies
from mastotherm.study.identifying import check_same_women, earlier_images, identities_of, respelt
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)


class Request(NamedTuple):
    """One import. Options, a pattern or a prefix that is None stays as at the last one."""

    images: Path
    labels: Source | None
    circles: Source | None
    pattern: str | None
    options: ImageOptions | None
    table: TableOptions
    prefix: str | None = None
    same_patients: bool = False
    #: Extracted while each file is at hand, which costs less than reading it again.
    features: FeatureSet | None = None


def import_into(store: Store, request: Request, cache: Cache, jobs: int | None) -> int:
    """Read everything, then write all of it or nothing. Return how many images are new."""
    entries = read_entries(request.labels, request.table) if request.labels else []
    annotations = read_annotations(request.circles) if request.circles else []
    before, stored = store.imported_images(), store.patients()
    root, named = _discover(store, request, before, cache, jobs)
    files = {root.path / name: scans for name, scans in named.items()}

    diagnosed = [p for p, record in stored.items() if record.table and p.startswith(root.prefix)]
    in_tables = [*diagnosed, *(entry.patient or entry.image for entry in entries)]
    with concerning(request.images):
        layout = identify(root, named, request.table, in_tables)
        by_path = {root.path / name: identity for name, identity in layout.identities.items()}
        earlier = earlier_images(root, files, by_path, store)
        known = {*in_tables, *(root.prefix + patient for patient in in_tables)}
        own = identities_of(root, files, by_path, earlier, before, known)
        check_fit(named, {name for name in named if root.path / name in own})
    replaced = {image.id for images in earlier.values() for image in images}
    replaced |= {i.id for i in before if i.path in files or _is_gone(i, root)}
    others = [image for image in before if image.id not in replaced]

    identities = {image.path: image.identity for image in others} | own
    with concerning(request.labels):
        ids = [{each.patient for each in part} for part in (own.values(), identities.values())]
        entries = respelt(entries, root, *ids)
        rows = _files_named(entries, own if root.prefix else identities, root)
        listed = apply_table(entries, rows, identities, request.table)
        settled = {path for path, entry in zip(rows, entries, strict=True) if entry.patient}
    settled |= {path for path in own if own[path].source == BY_ROW}
    with concerning(request.images):
        layout.check([name for name in named if root.path / name in settled])
    if request.labels and own:
        with concerning(request.labels):
            _check_overlap(listed, [identities[path].patient for path in own])
    source = store.stored_path(request.labels.resolve()) if isinstance(request.labels, Path) else ""
    table = Listing(source, entries[0].columns if entries else (), listed)
    records = merge(stored, table, identities.values(), request.table)
    roles = _roles(store.roles(), records, table, request.table)
    elsewhere = [image for image in others if image.root.path != root.path]
    shared = {identities[path].patient for path in own if path in earlier}
    if not (request.same_patients or shared & {image.identity.patient for image in elsewhere}):
        with concerning(request.images):
            new = ((identities[path], files[path][0]) for path in own if path not in earlier)
            check_same_women(new, elsewhere, stored, records)

    with store.changing_images():
        store.put_root(root)
        store.remove_images(replaced)
        store.put_files(root, {p: (earlier.get(p, ()), identities[p], files[p]) for p in own})
        for image in others:
            if identities[image.path].source == BY_ROW:
                store.put_identity(image, identities[image.path])
        carry_exclusions(store, earlier, identities, before)
        exclude_copies(store)
        store.put_patients(records)
        store.put_roles(roles)
        if annotations:
            with concerning(request.circles):
                _store_annotations(store, annotations, root.path)
        _record_changes(store, stored, records, (request.labels or request.images).name)
    here = {image.id for image in before}
    return sum(max(0, len(files[p]) - sum(i.id in here for i in earlier.get(p, ()))) for p in own)


def _is_gone(image: Image, root: Root) -> bool:
    return image.path.is_relative_to(root.path) and not image.path.exists()


def _record_changes(
    store: Store, stored: Mapping[str, Record], records: Mapping[str, Record], source: str
) -> None:
    for patient in (patient for patient in stored if patient in records):
        was, now = stored[patient].diagnosis, records[patient].diagnosis
        other_side = was.sick_sides and now.sick_sides and was.sick_sides != now.sick_sides
        if was.label is not None and (was.label != now.label or other_side):
            store.journal.change_diagnosis(patient, str(was), str(now), source)
            log.warning("%s: her diagnosis changes from %s to %s.", patient, was, now)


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
) -> tuple[Root, dict[str, list[Scan]]]:
    """The folder, and the scans of its image files."""
    root, names = list_root(request.images, filter(None, (request.labels, request.circles)))
    last = next((each for each in store.roots().values() if each.path == root.path), root)
    root = replace(
        root,
        options=request.options or last.options,
        pattern=request.pattern or last.pattern,
        prefix=last.prefix if request.prefix is None else request.prefix,
    )
    known = {path: images for (path, _), images in by_file(before).items()}
    # A file that came in under another root, above or below this one, stays there.
    elsewhere = {image.path for image in before if image.root.path != root.path}
    own = [name for name in names if root.path / name not in elsewhere]
    features = None if request.circles else request.features  # drawn circles would outdate them
    files = scan_root(root, own, known, cache, jobs, features, store)
    if len(own) == len(names):
        _check_usable(root, files)
    if request.prefix is None and not root.prefix:  # a folder that has moved keeps its prefix
        gone = {(i.file, i.scan.digest): i.root.prefix for i in before if not i.root.path.exists()}
        prefixes = (gone.get((name, scans[0].digest)) for name, scans in files.items())
        root = replace(root, prefix=next(filter(None, prefixes), ""))
    return root, files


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
