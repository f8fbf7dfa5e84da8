"""The command that exports patches for deep learning."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from mastotherm.cli import summaries
from mastotherm.cli.options import Selecting, StudyFolder, Workers, grouped, option
from mastotherm.core.errors import count


@grouped
def patches(
    study: StudyFolder,
    *,
    out: Annotated[Path, option("Gets patches.csv, and a NumPy file for each image.", "DIR")],
    folds: Annotated[int, option("Folds of the cross-validation.", min=2)] = 10,
    seed: Annotated[int, option("Seeds the folds.", min=0, max=2**32 - 1)] = 0,
    selecting: Selecting,
    workers: Workers,
) -> None:
    """Export patches, masks, labels and folds, for deep learning."""
    opened = workers.open(study)
    table = opened.patches(out, folds=folds, seed=seed, **asdict(selecting))
    summaries.say(
        f"Wrote the patches of {count(len(table), 'image')} of "
        f"{count(table['patient'].n_unique(), 'patient')} to {out}. patches.csv lists them.",
        synthetic=opened.synthetic,
    )
