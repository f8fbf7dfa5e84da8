"""Exporting a cohort's patches, labels and folds, for training elsewhere."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from mastotherm.core.errors import StorageError
from mastotherm.core.exams import Image
from mastotherm.core.parallel import map_in_parallel
from mastotherm.core.types import Circles, Side
from mastotherm.evaluation.dataset import Dataset
from mastotherm.evaluation.splits import Plan
from mastotherm.io.outputs import Content, write_outputs
from mastotherm.pipeline.scanning import read_image
from mastotherm.regions.patch_files import patch_file
from mastotherm.regions.patches import cut_patches

TABLE = "patches.csv"

_COLUMNS = {
    **{"file": str, "patient": str, "label": int, "fold": int},
    **{"left_label": int, "right_label": int},
    **dict.fromkeys(("visit", "view", "unit", "image"), str),
}


def write_patches(dataset: Dataset, plan: Plan, out: Path, jobs: int | None) -> pl.DataFrame:
    """Write a file for each image that votes, one at a time. Write and return their table."""
    roots = {each.image.root.path for _, each in dataset.sources.values()}
    if any(map(out.resolve().is_relative_to, roots)):
        raise StorageError(
            f"{out} is among the study's images, so its patches would be imported as more.\n"
            "Choose a folder elsewhere."
        )
    patients, rows, tasks = dataset.cohort.voters, [], []
    for patient, fold in zip(patients, plan.deal(patients)[0].tolist(), strict=True):
        sides = [patient.side_labels.get(side) if patient.label else 0 for side in Side]
        for exam, each in map(dataset.sources.__getitem__, patient.frames):
            tasks.append((image := each.image, each.circles))
            about = exam.visit, str(image.view), str(image.scan.unit), image.name
            rows.append(
                (f"patches/{len(tasks):06}.npz", patient.id, patient.label, fold, *sides, *about)
            )
    table = pl.DataFrame(rows, schema=_COLUMNS, orient="row")

    def outputs() -> Iterator[tuple[str, Content]]:
        files = map_in_parallel(_file_of, tasks, jobs=jobs, description="Cutting patches")
        yield from zip(table["file"], files, strict=True)
        yield TABLE, table

    write_outputs(out, outputs(), kind="patches")
    return table


def _file_of(task: tuple[Image, Circles]) -> bytes:
    image, circles = task
    return patch_file(cut_patches(read_image(image), circles))
