"""The features of a cohort as one matrix, with a row for each breast."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from mastotherm.core.types import Floats, Side
from mastotherm.features.base import FeatureSet
from mastotherm.pipeline.measuring import Measured


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Features by breast. Where an image shows one breast, comparisons with the other are NaN."""

    #: ``patient, visit, image, side, view``, and ``number``, which counts the images from 0.
    rows: pl.DataFrame
    values: Floats
    names: Sequence[str]

    @classmethod
    def of(cls, measured: Measured, feature_set: FeatureSet) -> Self:
        """Collect the features of the images that have any."""
        names = feature_set.breast_names(paired=True)
        columns: dict[int, Any] = {
            2: slice(None),
            1: list(map(names.index, feature_set.breast_names(paired=False))),
        }
        found = [
            (e, m, m.features) for e in measured for m in measured[e] if m.features is not None
        ]
        rows = [
            (exam.patient, exam.visit, each.image.name, str(side), str(each.image.view), number)
            for number, (exam, each, _) in enumerate(found)
            for side in each.circles
        ]
        values, start = np.full((len(rows), len(names)), np.nan, np.float32), 0
        for _, each, features in found:
            breasts = len(each.circles)
            values[start : start + breasts, columns[breasts]] = features.reshape(breasts, -1)
            start += breasts
        schema = {
            **dict.fromkeys(("patient", "visit", "image", "side", "view"), str),
            "number": int,
        }
        return cls(pl.DataFrame(rows, schema, orient="row"), values, names)

    def by_image(self) -> pl.DataFrame:
        """Return a row for each image: ``image, patient``, then the left and the right breast."""
        table = self.rows.unique("number", maintain_order=True).select("image", "patient")
        for side in Side:
            own = (self.rows["side"] == side).to_numpy()
            values = np.full((len(table), len(self.names)), np.nan, np.float32, order="F")
            values[self.rows["number"].to_numpy()[own]] = self.values[own]
            names = [f"{side}_{name}" for name in self.names]
            table = table.hstack(
                pl.DataFrame(list(values.T), names, orient="col", nan_to_null=True)
            )
        return table
