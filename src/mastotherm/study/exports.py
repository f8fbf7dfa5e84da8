"""A study's contents as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from itertools import chain

import polars as pl

from mastotherm.core.exams import Exam, is_excluded
from mastotherm.io.annotations.annotation import ABSENT
from mastotherm.io.annotations.table import COLUMNS
from mastotherm.io.cohort.covariates import column_name, covariates_of
from mastotherm.io.cohort.names import natural_order
from mastotherm.io.cohort.patients import Record
from mastotherm.pipeline.measuring import Measured


def circle_table(measured: Measured) -> pl.DataFrame:
    """Return a row for each circle, and one without a circle for each declared absence."""
    rows: list[tuple[object, ...]] = []
    for each in chain.from_iterable(measured.values()):
        image, root = each.image.name, str(each.image.root.path)
        for side, circle in () if each.refusal else each.circles.items():
            rows.append((image, str(side), *astuple(circle), root, each.regions[side].source))
        # An image that the checks set aside still speaks for its visit.
        for side, region in () if is_excluded(each.image) else each.image.regions.items():
            if not region.present:
                rows.append((image, str(side), None, None, None, root, ABSENT))
    types = {name: pl.Float64 if name in ("x", "y", "radius") else pl.String for name in COLUMNS}
    return pl.DataFrame(rows, schema=types, orient="row")


def image_table(exams: Sequence[Exam]) -> pl.DataFrame:
    """Return a row for each image, with what was understood of it."""
    rows = [
        {
            "image": image.name,
            "patient": exam.patient,
            "visit": exam.visit,
            "view": str(image.view),
            "date": image.identity.date or image.scan.date,
            **{
                name: None if image.scan.unreadable else getattr(image.scan, name)
                for name in ("rows", "columns", "unit", "format", "camera")
            },
            "patient_from": image.identity.source,
            "root": str(image.root.path),
            "protocol": image.protocol and str(image.protocol),
            "time": image.time,
            "excluded": is_excluded(exam) or is_excluded(image),
        }
        for exam in exams
        for image in exam.images
    ]
    rows.sort(
        key=lambda row: (natural_order(str(row["patient"])), natural_order(str(row["image"])))
    )
    return pl.DataFrame(rows, infer_schema_length=None)


def patient_table(records: Mapping[str, Record]) -> pl.DataFrame:
    """Return ``patient, label, date`` and the covariates."""
    table = pl.DataFrame(
        [(patient, record.diagnosis.label, record.date) for patient, record in records.items()],
        schema={"patient": pl.String, "label": pl.Int64, "date": pl.Date},
        orient="row",
    )
    for name, values in covariates_of({p: each.covariates for p, each in records.items()}).items():
        column = pl.Series([values.get(patient) for patient in records])
        table = table.with_columns(column.alias(column_name(name, taken=name in table)))
    return table
