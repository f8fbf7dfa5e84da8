"""From a folder of files to exams."""

import datetime
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mastotherm.core.cache import Cache
from mastotherm.core.errors import ReadError, concerning, name_some
from mastotherm.core.exams import Exam, Identity, Image, Root, Scan
from mastotherm.core.options import ImageOptions, TableOptions
from mastotherm.io.annotations import read_annotations
from mastotherm.io.cohort.diagnoses import folder_label
from mastotherm.io.cohort.folder import is_synthetic, list_files
from mastotherm.io.cohort.names import Layout, check_patients, natural_order
from mastotherm.io.cohort.patients import Record
from mastotherm.io.files import PathLike
from mastotherm.pipeline.annotations import annotate
from mastotherm.pipeline.scanning import scan_files

log = logging.getLogger(__name__)


def read_exams(
    images: PathLike,
    *,
    circles: PathLike | None = None,
    pattern: str | None = None,
    options: ImageOptions | None = None,
    jobs: int | None = None,
    cache: Cache | None = None,
) -> list[Exam]:
    """Read a folder or one file as exams, for `Model.predict`. Nothing is written.

    Args:
        images: A folder of thermograms, or one file.
        circles: A file or a folder of drawn circles.
        pattern: How the paths are named, as in ``"{patient}_{view}_*"``.
        options: How the files are read, where they do not say it themselves.
        jobs: The number of processes, by default one for each core.
        cache: Where to keep what was read, such as a dict.

    Returns:
        An exam for each visit, by patient and then by date. A bad file is among the images.
    """
    annotations = read_annotations(Path(circles)) if circles else []
    root, names = list_root(Path(images), [Path(circles)] if circles else [])
    root = replace(root, options=options or root.options, pattern=pattern)
    files = scan_root(root, names, {}, {} if cache is None else cache, jobs)
    if not files:
        raise ReadError(f"{root.path}: it holds no images.")
    identities = identify(root, files, Layout(pattern), TableOptions())
    with concerning(images):
        check_patients(identities.values(), (), TableOptions())
    found = [
        Image(root=root, file=name, frame=frame, identity=identity, scan=scan)
        for name, identity in identities.items()
        for frame, scan in enumerate(files[name])
    ]
    with concerning(circles):
        annotated = annotate(found, annotations, root.path)
    return group_exams([annotated.get(image, image) for image in found])


def list_root(images: Path, others: Iterable[Path]) -> tuple[Root, list[str]]:
    """Return a folder and the names of its files, without ``others`` such as a folder of masks."""
    folder, names = list_files(images)
    path = folder.resolve()
    inside = [each for each in map(Path.resolve, others) if not path.is_relative_to(each)]
    own = [name for name in names if not any(map((path / name).is_relative_to, inside))]
    return Root(path=path, synthetic=is_synthetic(path)), own


def scan_root(
    root: Root,
    names: Sequence[str],
    earlier: Mapping[Path, Sequence[Image]],
    cache: Cache,
    jobs: int | None,
) -> dict[str, list[Scan]]:
    """Return the scans of those files of a folder that are images, by their names."""
    files = {(path := root.path / name, root.options): earlier.get(path, []) for name in names}
    scans = dict(zip(names, scan_files(files, cache, jobs).values(), strict=True))
    if strays := [name for name in names if not scans[name]]:
        log.warning("Passed over what is no image: %s", name_some(strays))
    return {name: scans[name] for name in names if scans[name]}


def identify(
    root: Root, files: Mapping[str, Sequence[Scan]], layout: Layout, options: TableOptions
) -> dict[str, Identity]:
    """Read the patient, visit and view of each file from its path. Pixels may supply the view."""
    identities = {}
    for name, scans in files.items():
        with concerning(root.path / name):
            if identity := layout.read(name):
                label = identity.label
                identities[name] = replace(
                    identity,
                    view=identity.view if identity.view_given else scans[0].view,
                    label=folder_label(root.path.name, options) if label is None else label,
                )
    if misfits := [name for name in files if name not in identities]:
        if not identities:
            names = name_some(misfits, most=2)
            raise ReadError(f"{root.path}: no name fits the pattern, not {names}.")
        log.warning("Passed over what does not fit the pattern: %s", name_some(misfits))
    return identities


def group_exams(images: Iterable[Image], records: Mapping[str, Record] | None = None) -> list[Exam]:
    """Group images by patient and visit. Visits go by date, as their numbers may not."""
    by_visit, exams = defaultdict(list), []
    for image in sorted(images, key=lambda image: (natural_order(image.name), image.root.path)):
        by_visit[image.identity.patient, image.identity.visit].append(image)
    for (patient, visit), own in by_visit.items():
        record = records[patient] if records else Record()
        rows = {identity: record.at(identity) for identity in (i.identity for i in own)}
        # A camera's clock is trusted least.
        dates = (i.identity.date or rows[i.identity].date or i.scan.date for i in own)
        exams.append(
            Exam(
                patient=patient,
                visit=visit,
                images=own,
                date=min(filter(None, dates), default=None),
                covariates=rows[own[0].identity].covariates,
                diagnosis=record.diagnosis,
            )
        )
    last = datetime.date.max
    return sorted(
        exams, key=lambda e: (natural_order(e.patient), e.date or last, natural_order(e.visit))
    )
