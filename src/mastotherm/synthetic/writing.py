"""Saving a synthetic cohort as the files that a clinic would have."""

import io
from collections.abc import Iterator
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from mastotherm.core.parallel import map_in_parallel
from mastotherm.core.types import Thermogram
from mastotherm.io.cohort.folder import SYNTHETIC_MARKER
from mastotherm.io.cohort.names import DMR_VIEWS
from mastotherm.io.files import PathLike
from mastotherm.io.outputs import Content, write_output, write_outputs
from mastotherm.synthetic import SyntheticCohort, SyntheticPatient

_VIEW_NUMBERS = {view: number for number, view in DMR_VIEWS.items()}


def write_cohort(
    cohort: SyntheticCohort,
    folder: PathLike,
    *,
    marked: int,
    format: Literal["txt", "npy"] = "txt",
    jobs: int | None = None,
) -> None:
    """Save a synthetic cohort as ``images/``, ``diagnoses.csv`` and ``circles.csv``.

    Args:
        cohort: The patients to render.
        folder: Where the files go.
        marked: How many patients, from the first, are in ``circles.csv``. At 0 it is not written.
        format: ``npy`` is quicker to write and to read, but has no place for the camera's name.
        jobs: The number of processes, by default one for each core.

    Returns:
        Nothing. The result is the files.
    """
    if marked < 0:
        raise ValueError(f"marked must be 0 or more, not {marked!r}")
    if format not in _ENCODERS:
        raise ValueError(f"format must be 'txt' or 'npy', not {format!r}")
    note = "mastotherm invented these patients. None is real.\n"
    write_output(Path(folder, SYNTHETIC_MARKER), note, kind="note")
    outputs = _cohort_files(list(cohort), marked, format, jobs)
    write_outputs(Path(folder), outputs, kind=f"cohort {cohort.prefix}")


def _cohort_files(
    patients: list[SyntheticPatient], marked: int, format: str, jobs: int | None
) -> Iterator[tuple[str, Content]]:
    render, circles = partial(_patient_files, format), []
    for images, own in map_in_parallel(
        render, patients, jobs=jobs, description="Inventing patients"
    ):
        yield from images.items()
        circles.append(own)
    diagnoses = {
        "patient": [patient.id for patient in patients],
        "diagnosis": ["sick" if patient.sick else "healthy" for patient in patients],
        "age": [patient.age for patient in patients],
        "affected_side": [patient.tumour_side and str(patient.tumour_side) for patient in patients],
    }
    yield "diagnoses.csv", pl.DataFrame(diagnoses)
    if marked:
        yield "circles.csv", pl.concat(circles[:marked])


def _patient_files(format: str, patient: SyntheticPatient) -> tuple[dict[str, bytes], pl.DataFrame]:
    """Return her images under DMR-IR names, and their true circles."""
    images, rows = {}, []
    for image in patient.images():
        view = f"{_VIEW_NUMBERS[image.view]}.{image.protocol[0].upper()}"
        name = f"{patient.id}/{patient.id}.1.{view}.{patient.date}.{image.frame:02}.{format}"
        images[f"images/{name}"] = _ENCODERS[format](image.thermogram)
        rows += [(name, str(side), *astuple(circle)) for side, circle in image.circles.items()]
    table = pl.DataFrame(rows, schema=["image", "side", "x", "y", "radius"], orient="row")
    return images, table.with_columns(pl.col(pl.Float64).round(1))


def _as_text(thermogram: Thermogram) -> bytes:
    column = pl.Series(thermogram.values.ravel()).to_frame()
    cells = column.write_csv(include_header=False, float_precision=2).split()
    width = thermogram.values.shape[1]
    header = [f"Camera: {thermogram.camera}"] if thermogram.camera else []
    lines = (" ".join(cells[start : start + width]) for start in range(0, len(cells), width))
    return "\n".join([*header, *lines, ""]).encode()


def _as_npy(thermogram: Thermogram) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, thermogram.values)
    return buffer.getvalue()


_ENCODERS = {"txt": _as_text, "npy": _as_npy}
