"""Scoring a folder, a file or a study, and writing the table and the report."""

from contextlib import ExitStack
from pathlib import Path

from mastotherm.core.cluster import on_cluster
from mastotherm.core.options import ImageOptions
from mastotherm.io.files import PathLike
from mastotherm.io.outputs import check_no_slip
from mastotherm.io.tables import TableLike, starts_with_columns
from mastotherm.models.model import Model, as_model
from mastotherm.models.prediction import COLUMNS, Prediction
from mastotherm.report.commands import ONLY_IN_PYTHON, Input, reading_command
from mastotherm.study.measuring import opened, report_on

_KIND = "scores"


def predict(
    model: Model | PathLike,
    images: PathLike,
    *,
    out: PathLike | None = None,
    circles: TableLike | None = None,
    pattern: str | None = None,
    options: ImageOptions | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Prediction:
    """Score each visit in a folder, one file or a study.

    Args:
        model: A model, or its file.
        images: A folder of thermograms, a ZIP file of them, one file, or a study.
        out: The folder that gets ``patients.csv``, ``report.html`` and each patient's page.
        circles: Drawn circles, used wherever there are any. A study uses its own instead, once
            every image has them.
        pattern: How the paths are named, as in ``"{patient}_{view}_*"``.
        options: How the files are read, where they do not say it themselves.
        jobs: The number of processes, by default one for each core.
        scheduler: The address of a Dask scheduler, whose workers then read the images.

    Returns:
        A score or a reason for each visit. Its ``patients`` is the table.
    """
    inputs = Input(model, "MODEL"), Input(images, "IMAGES")
    command = reading_command(
        "predict", *inputs, out=out, circles=circles, pattern=pattern, options=options
    )
    model, table = as_model(model), out and Path(out, "patients.csv")
    command = ONLY_IN_PYTHON if model.method.foreign_steps else command
    if table:  # it is also what people call their diagnoses, and what `evaluate` writes
        check_no_slip(Path(table), _KIND, lambda file: starts_with_columns(file, list(COLUMNS)[:5]))
    # A locator that has learnt from drawn circles moves them, which outdates such features.
    ahead = None if circles is not None or model.locator.shares else model.method.feature_set
    with ExitStack() as stack:
        with on_cluster(scheduler):
            exams, cache = stack.enter_context(
                opened(images, circles, pattern, options, jobs, table, ahead)
            )
            prediction = model.predict(exams, jobs=jobs, cache=cache)
        if out:
            report_on(
                prediction.measured, prediction, out=out, kind=_KIND, jobs=jobs, command=command
            )
    return prediction
