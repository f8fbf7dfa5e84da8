"""Scoring a folder, a file or a study, and writing the table and the report."""

from contextlib import ExitStack
from pathlib import Path
from typing import cast

from mastotherm.core.cache import Cache, resumable
from mastotherm.core.cluster import on_cluster
from mastotherm.core.errors import StorageError
from mastotherm.core.options import ImageOptions
from mastotherm.io import files
from mastotherm.io.cohort.zips import unzipped
from mastotherm.io.files import PathLike
from mastotherm.io.outputs import Content, check_no_slip, write_outputs
from mastotherm.io.tables import starts_with_columns
from mastotherm.models.model import Model, as_model
from mastotherm.models.prediction import COLUMNS, Prediction
from mastotherm.pipeline.reading import read_exams
from mastotherm.report.pages import prediction_page
from mastotherm.study.loading import check_images, current_exams
from mastotherm.study.store.store import Store
from mastotherm.study.study import Study

_KIND = "scores"


def predict(
    model: Model | PathLike,
    images: PathLike,
    *,
    out: PathLike | None = None,
    circles: PathLike | None = None,
    pattern: str | None = None,
    options: ImageOptions | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Prediction:
    """Score each visit in a folder, one file or a study.

    Args:
        model: A model, or its file.
        images: A folder of thermograms, a ZIP file of them, one file, or a study.
        out: The folder that gets ``patients.csv`` and ``report.html``.
        circles: Drawn circles, used wherever there are any. A study uses its own instead, once
            every image has them.
        pattern: How the paths are named, as in ``"{patient}_{view}_*"``.
        options: How the files are read, where they do not say it themselves.
        jobs: The number of processes, by default one for each core.
        scheduler: The address of a Dask scheduler, whose workers then read the images.

    Returns:
        A score or a reason for each visit. Its ``patients`` is the table.
    """
    model, study, cache = as_model(model), Study(images, jobs=jobs), cast(Cache, {})
    if study.exists and (circles or pattern or options):
        raise StorageError(
            f"{images} is a study, which keeps its own circles and reading options.\n"
            "Give them to `mastotherm import`, and leave them out here."
        )
    with on_cluster(scheduler), ExitStack() as stack:
        if out:
            table = Path(out, "patients.csv")
            # `patients.csv` is also what people call their diagnoses, and what `evaluate` writes.
            check_no_slip(table, _KIND, lambda file: starts_with_columns(file, list(COLUMNS)[:5]))
            stack.enter_context(files.locked(table))
            cache = stack.enter_context(resumable(Path(out, ".scoring")))
        if study.exists:
            cache = store = stack.enter_context(Store.open(study.folder))
            exams, _ = check_images(current_exams(store, jobs))
        else:
            images, _, circles = stack.enter_context(unzipped(images, circles=circles))
            exams = read_exams(
                images, circles=circles, pattern=pattern, options=options, jobs=jobs, cache=cache
            )
        prediction = model.predict(exams, jobs=jobs, cache=cache)
        if out:
            outputs: dict[str, Content] = {
                table.name: prediction.patients,
                "report.html": prediction_page(prediction),
            }
            write_outputs(Path(out), outputs, kind=_KIND)
    return prediction
