"""The command that adapts a model to another clinic."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import mastotherm
from mastotherm.cli import summaries
from mastotherm.cli.options import (
    ModelFile,
    Selecting,
    StudyFolder,
    Workers,
    grouped,
    option,
    share,
)
from mastotherm.core.errors import StorageError, count
from mastotherm.report import wording
lazy from mastotherm.models.model import check_model_replaceable


@grouped
def recalibrate(
    model: ModelFile,
    study: StudyFolder,
    *,
    out: Annotated[Path, option("The new model file to write.", "MODEL")],
    sensitivity: Annotated[
        float | None, option("The threshold's target.", show_default="the model's", callback=share)
    ] = None,
    selecting: Selecting,
    seed: Annotated[int, option("Seeds the folds.", min=0, max=2**32 - 1)] = 0,
    workers: Workers,
) -> None:
    """Give a model a new probability scale and threshold for another clinic."""
    given = mastotherm.Model.load(model)
    if out.exists() and out.samefile(model):
        raise StorageError(
            f"{out} is the model to recalibrate, so it is kept. Choose another name."
        )
    check_model_replaceable(out)  # before the work, and not after it
    new = mastotherm.recalibrate(
        given, study, sensitivity=sensitivity, seed=seed, **vars(selecting), **vars(workers)
    )
    new.save(out)
    lines = *summaries.validation(new.validation), *_changes(new.validation["recalibration"])
    summaries.say(*lines, f"Model: {out}", synthetic=new.synthetic, scores=True)


def _changes(record: Mapping[str, Any]) -> Iterator[str]:
    before, training = record["before"], record["training"]
    yield record["sentence"]
    yield (
        f"In training: AUC {wording.interval(training['auc'])}. "
        f"{wording.verdict(training['audit'])}."
    )
    yield (
        f"Before the recalibration, it had sensitivity {wording.interval(before['sensitivity'])} "
        f"and specificity {wording.interval(before['specificity'])} here."
    )
    if before["declined"]:
        yield (
            f"It would have declined {count(before['declined'], 'patient')} as unlike its images. "
            "The new model expects images like this study's."
        )
