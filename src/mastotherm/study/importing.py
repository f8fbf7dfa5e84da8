"""Bringing a folder of images, its diagnoses and its circles into a store."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mastotherm.cohort.diagnoses import read_diagnoses
from mastotherm.cohort.folder import is_synthetic, list_files
from mastotherm.cohort.names import Identity, identify, names_an_image
from mastotherm.errors import (
    MastothermError,
    NotAnImageError,
    ReadError,
    concerning,
    count,
    name_some,
)
from mastotherm.parallel import map_in_parallel
from mastotherm.regions.circle_file import read_marks
from mastotherm.study.marking import apply_marks
from mastotherm.study.records import Content, Image, read_content, stamp_of
from mastotherm.study.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Imported:
    """What the study holds after an import."""

    images: Sequence[Image]
    new_images: int
    labels: Mapping[str, int]
    marked_images: int
    synthetic: bool


def import_into(
    store: Store, images: Path, *, labels: Path | None, circles: Path | None, jobs: int | None
) -> Imported:
    """Everything is read before anything is written, and then all is written or nothing."""
    diagnoses = read_diagnoses(labels) if labels else {}
    marks = read_marks(circles) if circles else []
    given_root, names = list_files(images)
    root = given_root.resolve()
    known = {image.path: image for image in store.images()}
    tables = {table.resolve() for table in (labels, circles) if table}
    names = [name for name in names if root / name not in tables]
    # A file that came in under another root, above or below this one, stays there.
    elsewhere = {path for path, image in known.items() if image.root != root}
    fresh = [name for name in names if root / name not in elsewhere]
    found = _read_files(given_root, fresh, known, jobs)
    if not found and len(fresh) == len(names):
        raise ReadError(f"{images}: it holds no temperature matrices (.txt or .csv).")

    with store.transaction():
        root_id = store.add_root(root, synthetic=is_synthetic(root))
        store.mark_absent(i for i in known.values() if i.root == root and not i.path.exists())
        for name, (identity, content) in found.items():
            store.put_image(root_id, name, identity, content)
        store.put_labels(diagnoses)
        present = store.images()
        if labels:
            _check_match(
                labels, diagnoses, [i for i in present if i.path.is_relative_to(root)], store
            )
        if circles:
            with concerning(circles):
                apply_marks(store, marks, root)
    drawn = store.drawn_circles()
    return Imported(
        images=present,
        new_images=sum(image.path not in known for image in present),
        labels=store.labels(),
        marked_images=sum(image.id in drawn for image in present),
        synthetic=store.is_synthetic(),
    )


def _read_files(
    root: Path, names: Sequence[str], known: Mapping[Path, Image], jobs: int | None
) -> dict[str, tuple[Identity, Content]]:
    contents: dict[str, Content | None] = {}
    for name in names:
        image = known.get(root.resolve() / name)
        if image and image.content.stamp == stamp_of(image.path):
            contents[name] = image.content
    unread = [name for name in names if name not in contents]
    paths = [root / name for name in unread]
    results = list(map_in_parallel(_try_reading, paths, jobs=jobs, description="Reading images"))
    for name, result in zip(unread, results, strict=True):
        if isinstance(result, MastothermError):
            raise result
        contents[name] = result
    if strays := [name for name in names if contents[name] is None]:
        log.warning(
            "Passed over %s without temperatures: %s", count(len(strays), "file"), name_some(strays)
        )
    found = {}
    for name in names:
        if content := contents[name]:
            with concerning(root / name):
                found[name] = identify(name), content
    return found


def _try_reading(path: Path) -> Content | MastothermError | None:
    """Errors are returned, so that the first by name is the one reported, whatever the jobs."""
    try:
        return read_content(path)
    except NotAnImageError as error:
        return error if names_an_image(path.name) else None
    except MastothermError as error:
        return error


def _check_match(
    table: Path, diagnoses: Mapping[str, int], images: Sequence[Image], store: Store
) -> None:
    patients = dict.fromkeys(image.identity.patient for image in images)
    labels = store.labels()
    undiagnosed = [patient for patient in patients if patient not in labels]
    if len(undiagnosed) == len(patients):
        raise ReadError(
            f"{table}: none of its patients ({name_some(diagnoses, most=3)}) is among those of the "
            f"images ({name_some(patients, most=3)}).\n"
            "Name each patient's folder as the table does."
        )
    if undiagnosed:
        log.warning(
            "No diagnosis for %s: %s", count(len(undiagnosed), "patient"), name_some(undiagnosed)
        )
    pictured = {image.identity.patient for image in store.images()}
    if unseen := [patient for patient in diagnoses if patient not in pictured]:
        log.warning(
            "No images of %s: %s", count(len(unseen), "diagnosed patient"), name_some(unseen)
        )
