"""Bringing a folder of images, its diagnoses and its circles into a store."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mastotherm.cohort.ambiguity import check_patients
from mastotherm.cohort.diagnoses import Entry, read_entries
from mastotherm.cohort.folder import is_synthetic, list_files
from mastotherm.cohort.labels import folder_label
from mastotherm.cohort.lookup import PathIndex
from mastotherm.cohort.names import BY_ROW, Identity, Layout
from mastotherm.cohort.patients import Record, apply_table, merge
from mastotherm.errors import ReadError, concerning, name_some
from mastotherm.options import ImageOptions, TableOptions
from mastotherm.regions.circle_files import read_marks
from mastotherm.study.discovery import File, discover
from mastotherm.study.marking import apply_marks
from mastotherm.study.records import Root
from mastotherm.study.store import Store
from mastotherm.thermogram import View

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    """One import. Options and a pattern that are not given stay as at the folder's last import."""

    images: Path
    labels: Path | None = None
    circles: Path | None = None
    pattern: str | None = None
    options: ImageOptions | None = None
    table: TableOptions = field(default_factory=TableOptions)
    #: Whether it fails if no image is usable. Scoring gives each visit its reason instead.
    strict: bool = True


def import_into(store: Store, request: Request, jobs: int | None) -> None:
    """Everything is read before anything is written, and then all is written or nothing."""
    entries = read_entries(request.labels, request.table) if request.labels else []
    marks = read_marks(request.circles) if request.circles else []
    root, names = _root_and_names(store, request)
    before, stored = store.imported_images(), store.patients()
    files = discover(store, root, names, before, jobs, strict=request.strict)

    diagnosed = [patient for patient, record in stored.items() if record.table]
    layout = Layout(
        root.pattern, request.table, diagnosed + [e.patient or e.image for e in entries]
    )
    own = _identify(root, files, layout, request.table)
    replaced = {image for file in files for image in file.earlier}
    unlisted = (image for image in before if image not in replaced)
    replaced |= {i for i in unlisted if i.path.is_relative_to(root.path) and not i.path.exists()}
    others = [image for image in before if image not in replaced]
    identities = {**{image.path: image.identity for image in others}, **own}
    with concerning(request.labels):
        listed = apply_table(
            entries, _files_named(entries, identities, root), identities, request.table
        )
        if request.labels and own:
            _check_overlap(listed, [identities[path].patient for path in own])
    with concerning(request.images):
        in_tables = {*diagnosed, *(patient for patient in listed if listed[patient].table)}
        check_patients(identities.values(), in_tables, request.table)

    with store.changing_images():
        store.put_root(root)
        store.mark_absent(replaced)
        for file in (file for file in files if root.path / file.name in own):
            for image in file.earlier:
                store.move_image(image, root, file.name)
            store.put_file(root, file.name, identities[root.path / file.name], file.frames)
        for image in others:
            if identities[image.path].source == BY_ROW:
                store.put_identity(image, identities[image.path])
        store.put_patients(merge(stored, listed, identities.values()))
        if marks:
            with concerning(request.circles):
                apply_marks(store, marks, root.path)


def _root_and_names(store: Store, request: Request) -> tuple[Root, list[str]]:
    folder, names = list_files(request.images)
    path = folder.resolve()
    last = next((root for root in store.roots().values() if root.path == path), None)
    root = Root(
        path=path,
        options=request.options or (last.options if last else ImageOptions()),
        pattern=request.pattern or (last.pattern if last else None),
        synthetic=is_synthetic(path),
    )
    # The circles may be a folder of masks among the images.
    given = [each.resolve() for each in (request.labels, request.circles) if each]
    inside = [each for each in given if not path.is_relative_to(each)]
    return root, [name for name in names if not any(map((path / name).is_relative_to, inside))]


def _identify(
    root: Root, files: Sequence[File], layout: Layout, options: TableOptions
) -> dict[Path, Identity]:
    """By path, except where an earlier table's row said whose the file is."""
    identities, misfits = {}, []
    for file in files:
        with concerning(path := root.path / file.name):
            identity = layout.read(file.name)
        if identity and not identity.view_given:
            identity = replace(identity, view=_recognised_view(file))
        if file.earlier and file.earlier[0].identity.source == BY_ROW:
            identities[path] = file.earlier[0].identity
        elif identity is None:
            misfits.append(file.name)
        elif identity.label is None:
            identities[path] = replace(identity, label=folder_label(root.path.name, options))
        else:
            identities[path] = identity
    if misfits and not identities:
        raise ReadError(f"{root.path}: no name fits the pattern, not {name_some(misfits, most=2)}.")
    if misfits:
        log.warning("Passed over what does not fit the pattern: %s", name_some(misfits))
    return identities


def _recognised_view(file: File) -> View:
    """What an earlier import settled for these pixels stands, since circles may rest on it."""
    content, earlier = file.frames[0], file.earlier[0] if file.earlier else None
    if earlier and earlier.content.digest == content.digest and not earlier.identity.view_given:
        return earlier.identity.view
    return content.view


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
