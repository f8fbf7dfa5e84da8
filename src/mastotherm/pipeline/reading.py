"""From a folder of files to exams."""

import datetime
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mastotherm.core.cache import Cache
from mastotherm.core.errors import ReadError, concerning, name_some
from mastotherm.core.exams import Exam, Image, Root, Scan
from mastotherm.core.options import ImageOptions, TableOptions
from mastotherm.features.base import FeatureSet
from mastotherm.io.annotations import read_annotations
from mastotherm.io.cohort.diagnoses import folder_label
from mastotherm.io.cohort.folder import is_synthetic, list_files
from mastotherm.io.cohort.layout import Layout, read_layout
from mastotherm.io.cohort.names import natural_order
from mastotherm.io.cohort.patients import Record
from mastotherm.io.cohort.words import FIRST_VISIT
from mastotherm.io.cohort.zips import unzipped_until_exit
from mastotherm.io.files import PathLike
from mastotherm.io.tables import Source, TableLike
from mastotherm.pipeline.annotations import annotate
from mastotherm.pipeline.measuring import extracting_ahead
from mastotherm.pipeline.scanning import scan_files

log = logging.getLogger(__name__)


def read_exams(
    images: PathLike,
    *,
    circles: TableLike | None = None,
    pattern: str | None = None,
    options: ImageOptions | None = None,
    jobs: int | None = None,
    cache: Cache | None = None,
    features: FeatureSet | None = None,
) -> list[Exam]:
    """Read a folder, a ZIP file or one file as exams, for `Model.predict`.

    Args:
        images: A folder of thermograms, a ZIP file of them, or one file.
        circles: A file, a folder or a table of drawn circles.
        pattern: How the paths are named, as in ``"{patient}_{view}_*"``.
        options: How the files are read, where they do not say it themselves.
        jobs: The number of processes, by default one for each core.
        cache: Where to keep what was read, such as a dict.
        features: A set to extract into that cache on the way, so that no file is read twice.

    Returns:
        An exam for each visit, by patient and then by date. A bad file is among the images.
    """
    images, _, circles = unzipped_until_exit(images, circles)
    annotations = read_annotations(circles) if circles else []
    root, names = list_root(images, [circles] if circles else [])
    root = replace(root, options=options or root.options, pattern=pattern)
    files = scan_root(root, names, {}, {} if cache is None else cache, jobs, features)
    if not files:
        raise ReadError(f"{images}: it {'is no image' if images.is_file() else 'holds no images'}.")
    with concerning(images):
        layout = identify(root, files, TableOptions())
        check_fit(files, layout.identities)
        layout.check()
    found = [
        Image(root=root, file=name, frame=frame, identity=identity, scan=scan)
        for name, identity in layout.identities.items()
        for frame, scan in enumerate(files[name])
    ]
    with concerning(circles):
        annotated = annotate(found, annotations, root.path)
    return group_exams([annotated.get(image, image) for image in found])


def list_root(images: Path, others: Iterable[Source]) -> tuple[Root, list[str]]:
    """Return a folder and the names of its files, without ``others`` such as a folder of masks."""
    folder, names = list_files(images)
    path = folder.resolve()
    places = (each.resolve() for each in others if isinstance(each, Path))
    inside = [each for each in places if not path.is_relative_to(each)]
    own = [name for name in names if not any(map((path / name).is_relative_to, inside))]
    return Root(path=path, synthetic=is_synthetic(path)), own


def scan_root(
    root: Root,
    names: Sequence[str],
    earlier: Mapping[Path, Sequence[Image]],
    cache: Cache,
    jobs: int | None,
    features: FeatureSet | None = None,
    kept: Cache | None = None,
) -> dict[str, list[Scan]]:
    """Return the scans of those files of a folder that are images, by their names.

    ``features`` are extracted on the way, into ``kept`` or else into the cache.
    """
    ahead = extracting_ahead(features, cache if kept is None else kept) if features else None
    files = {(path := root.path / name, root.options): earlier.get(path, []) for name in names}
    scans = dict(zip(names, scan_files(files, cache, jobs, ahead).values(), strict=True))
    if strays := [name for name in names if not scans[name]]:
        log.warning("Passed over what is no image: %s", name_some(strays))
    return {name: scans[name] for name in names if scans[name]}


def identify(
    root: Root,
    files: Mapping[str, Sequence[Scan]],
    options: TableOptions,
    listed: Collection[str] | None = None,
) -> Layout:
    """Read the patient, visit and view of each file from its path. Pixels may supply the view.

    A study gives the IDs that its tables have ``listed``.
    """
    layout = read_layout(
        files,
        pattern=root.pattern,
        options=options,
        listed=[patient.removeprefix(root.prefix) for patient in listed or ()],
        folder=root.path.name,
        checks_diagnoses=listed is not None,
    )
    label = folder_label(root.path.name, options)
    identities = {
        name: replace(
            own,
            patient=root.prefix + own.patient,
            view=own.view if own.view_given else files[name][0].view,
            label=label if own.label is None else own.label,
        )
        for name, own in layout.identities.items()
    }
    return replace(layout, identities=identities)


def check_fit(names: Collection[str], fitting: Collection[str]) -> None:
    """Warn of the files that do not fit the pattern, and refuse a pattern that none fits."""
    if misfits := [name for name in names if name not in fitting]:
        if not fitting:
            raise ReadError(
                f"no name fits the pattern, not {name_some(misfits, most=2)}.\n"
                "A pattern must match to the end of the path. Use * for any text."
            )
        log.warning("Passed over what does not fit the pattern: %s", name_some(misfits))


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
        exams,
        key=lambda e: (
            natural_order(e.patient),
            e.date or last,
            not FIRST_VISIT.match(e.visit),
            natural_order(e.visit),
        ),
    )
