"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class MethodName(StrEnum):
    PAPER = "paper"


class VisitRule(StrEnum):
    EARLIEST = "earliest"
    LATEST = "latest"
    ALL = "all"


def _table_path(path: Path) -> Path:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise typer.BadParameter(f"{path} must end in .csv or .parquet.")
    return path


StudyFolder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
TableOut = Annotated[
    Path,
    typer.Option("--out", metavar="FILE", help="A .csv or .parquet file.", callback=_table_path),
]
CirclesFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Drawn circles: a table of image, side, x, y, radius."),
]
MethodOption = Annotated[MethodName, typer.Option(help="The classifier and its features.")]
Folds = Annotated[int, typer.Option(min=2, help="Folds of the cross-validation.")]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, help="Seeds the folds and the classifier.")
]
Visits = Annotated[VisitRule, typer.Option(help="Which of a patient's usable visits count.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, show_default="all cores", help="Processes to use.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
