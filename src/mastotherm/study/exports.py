"""A study's contents as tables."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np
import polars as pl

from mastotherm.cohort.covariates import column_name, covariates_of
from mastotherm.cohort.patients import Record
from mastotherm.features import FeatureSet
from mastotherm.regions.circle_files import COLUMNS, DRAWN, LOCATED
from mastotherm.study.journal import History
from mastotherm.study.measuring import Measurement
from mastotherm.study.records import Image
from mastotherm.thermogram import Circles, Side, View

log = logging.getLogger(__name__)


def circle_table(
    measured: Sequence[Measurement], drawn: Mapping[int, Circles], marked: Mapping[int, History]
) -> pl.DataFrame:
    """A breast that was declared absent has no row."""
    rows = [
        (
            *(each.image.name, str(side), *astuple(circle), str(each.image.root.path)),
            DRAWN if side in drawn.get(each.image.id, {}) else LOCATED,
        )
        for each in measured
        for side, circle in sorted(each.circles.items())
        if not (each.image.id in marked and side in marked[each.image.id].absent())
    ]
    return pl.DataFrame(rows, schema=COLUMNS, orient="row")


def feature_table(measured: Sequence[Measurement], feature_set: FeatureSet) -> pl.DataFrame:
    if len({each.image.content.unit for each in measured}) > 1:
        log.warning("Some rows are in °C and some in grey levels, and these cannot be compared.")
    names = feature_set.names(tuple(Side))
    position = {name: index for index, name in enumerate(names)}
    columns_of = {view: [position[name] for name in feature_set.names(view.sides)] for view in View}
    # Column by column, as Polars keeps it.
    values = np.full((len(measured), len(names)), np.nan, np.float32, order="F")
    for row, each in zip(values, measured, strict=True):
        row[columns_of[each.image.identity.view]] = each.features
    rows = [(each.image.name, each.image.identity.patient) for each in measured]
    table = pl.DataFrame(rows, schema={"image": str, "patient": str}, orient="row")
    return table.hstack(pl.DataFrame(values.T, schema=names, orient="col", nan_to_null=True))


def image_table(images: Sequence[Image]) -> pl.DataFrame:
    rows = [
        {
            "image": image.name,
            "patient": image.identity.patient,
            "visit": image.identity.visit,
            "view": str(image.identity.view),
            "date": image.identity.date or image.content.date,
            **{
                name: None if image.content.unreadable else getattr(image.content, name)
                for name in ("rows", "columns", "unit", "format", "camera")
            },
            "patient_from": image.identity.source,
            "root": str(image.root.path),
        }
        for image in images
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def patient_table(records: Mapping[str, Record]) -> pl.DataFrame:
    table = pl.DataFrame(
        [(patient, record.label, record.date) for patient, record in records.items()],
        schema={"patient": pl.String, "label": pl.Int64, "date": pl.Date},
        orient="row",
    )
    for name, values in covariates_of(records).items():
        column = pl.Series([values.get(patient) for patient in records])
        table = table.with_columns(column.alias(column_name(name, taken=name in table)))
    return table
