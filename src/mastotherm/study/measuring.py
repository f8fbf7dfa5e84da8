"""Measuring a folder, a file or a study, and writing the table and the pages."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, cast

from mastotherm.core.cache import Cache, resumable
from mastotherm.core.errors import ReadError, StorageError
from mastotherm.core.exams import HEALTHY, Exam, images_of
from mastotherm.core.options import ImageOptions
from mastotherm.features.base import FeatureSet
from mastotherm.io import files
from mastotherm.io.cohort.zips import unzipped
from mastotherm.io.files import PathLike
from mastotherm.io.outputs import Content, check_no_slip, write_outputs
from mastotherm.io.tables import TableLike, source_if_any, starts_with_columns
from mastotherm.models.prediction import Prediction
from mastotherm.pipeline.measuring import Measured, has_lone_breast
from mastotherm.pipeline.reading import read_exams
from mastotherm.quality.checks import MOVED
from mastotherm.report.commands import Command, Input, reading_command
from mastotherm.report.pages import patient_files
from mastotherm.report.patients import Chart, charts
from mastotherm.study.datasets import measure_study
from mastotherm.study.loading import check_images, current_exams
from mastotherm.study.store.store import Store
from mastotherm.study.study import Study
from mastotherm.thermometry.reference import FEWEST_HEALTHY, Reference, shipped_reference
from mastotherm.thermometry.table import COLUMNS, MeasuredVisit, Measurements
from mastotherm.thermometry.visits import locate

TABLE = "measurements.csv"

_KIND = "measurements"


class Opened(NamedTuple):
    """Exams, and where work on them is kept. That is the store itself, if they are a study's."""

    exams: list[Exam]
    cache: Cache


def measure(
    images: PathLike,
    *,
    out: PathLike | None = None,
    circles: TableLike | None = None,
    pattern: str | None = None,
    options: ImageOptions | None = None,
    jobs: int | None = None,
) -> Measurements:
    """Measure the breasts' temperatures at each visit. This needs no model and no diagnoses.

    Args:
        images: A folder of thermograms, a ZIP file of them, one file, or a study.
        out: The folder that gets ``measurements.csv``, ``report.html`` and each patient's page.
        circles: Drawn circles, used wherever there are any. A study uses its own instead.
        pattern: How the paths are named, as in ``"{patient}_{view}_*"``.
        options: How the files are read, where they do not say it themselves.
        jobs: The number of processes, by default one for each core.

    Returns:
        Each visit's temperatures. Its ``table`` has a row for each.
    """
    if out:
        check_no_slip(
            Path(out, TABLE), _KIND, lambda file: starts_with_columns(file, list(COLUMNS)[:5])
        )
    with opened(images, circles, pattern, options, jobs, out and Path(out, TABLE)) as (
        exams,
        cache,
    ):
        for root in {image.root.path for image in images_of(exams) if not image.root.path.exists()}:
            raise ReadError(f"{root} is gone, and temperatures need the images.\n{MOVED}")
        if isinstance(cache, Store):
            measured = measure_study(cache, check_images(exams)[1], None, jobs)
        else:
            measured = locate(exams, cache=cache, jobs=jobs)
        command = reading_command(
            "measure",
            Input(images, "IMAGES"),
            out=out,
            circles=circles,
            pattern=pattern,
            options=options,
        )
        return report_on(measured, None, out=out, kind=_KIND, jobs=jobs, command=command)


@contextmanager
def opened(
    images: PathLike,
    circles: TableLike | None,
    pattern: str | None,
    options: ImageOptions | None,
    jobs: int | None,
    output: PathLike | None,
    features: FeatureSet | None = None,
) -> Iterator[Opened]:
    """Read a folder, a file or a study. Beside an ``output``, an interrupted run can resume."""
    study, cache = Study(images, jobs=jobs), cast(Cache, {})
    if study.exists and (source_if_any(circles, "circles") or pattern or options):
        raise StorageError(
            f"{images} is a study, which keeps its own circles and reading options.\n"
            "Give them to `mastotherm import`, and leave them out here."
        )
    with ExitStack() as stack:
        if output:
            stack.enter_context(files.locked(Path(output)))
            cache = stack.enter_context(resumable(Path(output).with_name(".scoring")))
        if study.exists:
            store = stack.enter_context(Store.open(study.folder))
            yield Opened(list(check_images(current_exams(store, jobs))[0]), store)
        else:
            folder, _, drawn = stack.enter_context(unzipped(images, circles=circles))
            exams = read_exams(
                folder,
                circles=drawn,
                pattern=pattern,
                options=options,
                jobs=jobs,
                cache=cache,
                features=features,
            )
            yield Opened(exams, cache)


def report_on(
    measured: Measured,
    prediction: Prediction | None,
    *,
    out: PathLike | None,
    kind: str,
    jobs: int | None,
    command: Command,
) -> Measurements:
    """Measure the temperatures. With ``out``, write the pages and the tables as well."""
    reference, visits = _reference(measured, jobs), list[MeasuredVisit]()
    synthetic = any(image.root.synthetic for image in images_of(measured))
    result = Measurements(visits=visits, reference=reference, synthetic=synthetic)

    def each_chart() -> Iterator[Chart]:
        for chart in charts(measured, reference, pictures=bool(out), jobs=jobs):
            visits.extend(visit for visit, _ in chart)
            yield chart

    def outputs() -> Iterable[tuple[str, Content]]:
        yield from patient_files(each_chart(), measured, prediction, command)
        yield ("patients.csv", prediction.patients) if prediction else (TABLE, result.table)

    if out:
        write_outputs(Path(out), outputs(), kind=kind)
    else:
        list(each_chart())
    return result


def _reference(measured: Measured, jobs: int | None) -> Reference:
    """A study's own healthy patients, each at her first visit, if there are enough of them."""
    healthy = {e.patient: e for e in reversed(list(measured)) if e.diagnosis.label == HEALTHY}
    whole = {e: measured[e] for e in healthy.values() if not has_lone_breast(measured[e])}
    found = charts(
        whole if len(whole) >= FEWEST_HEALTHY else {},
        shipped_reference(),
        pictures=False,
        jobs=jobs,
    )
    own = Reference.of("this study", (chart[0][0].temperatures for chart in found))
    return own or shipped_reference()
