"""Arguments and options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from mastotherm.options import DateOrder, ImageOptions, StoredUnit


class CircleFormat(StrEnum):
    CSV = "csv"
    LABELME = "labelme"


class VisitRule(StrEnum):
    EARLIEST = "earliest"
    LATEST = "latest"
    ALL = "all"


def table_path(path: Path) -> Path:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise typer.BadParameter(f"{path} must end in .csv or .parquet.")
    return path


StudyFolder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `train`.")]
TableOut = Annotated[
    Path,
    typer.Option("--out", metavar="FILE", help="A .csv or .parquet file.", callback=table_path),
]
CirclesFile = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH", help="Drawn circles: CSV, labelme, VIA, CVAT or masks; a file or a folder."
    ),
]
Network = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="For embeddings and cnn: a Hugging Face name, or a folder.",
        rich_help_panel="The method",
    ),
]
Jobs = Annotated[
    int | None, typer.Option(min=1, show_default="all cores", help="Processes to use.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read and measure the images on this Dask cluster."),
]
What = Annotated[str, typer.Argument(metavar="WHAT", help="A patient's ID, or an image's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@contextmanager
def as_usage_error() -> Iterator[None]:
    """The API's complaints about arguments are, here, about options."""
    try:
        yield
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _checked_pattern(pattern: str | None) -> str | None:
    if pattern:
        from mastotherm.cohort.names import compile_pattern  # not needed for --help

        with as_usage_error():
            compile_pattern(pattern)
    return pattern


def _of_images(help: str, **settings: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Reading images", **settings)


def _of_table(help: str, **settings: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="Reading the table", **settings)


Pattern = Annotated[
    str | None,
    _of_images('How paths are named, as in "{patient}_{view}_*".', callback=_checked_pattern),
]
UnitOption = Annotated[StoredUnit | None, _of_images("Of files that declare none; else °C.")]
Scale = Annotated[float | None, _of_images("Degrees for each count, in files of whole numbers.")]
Offset = Annotated[float | None, _of_images("Degrees at a count of 0.")]
Emissivity = Annotated[float | None, _of_images("In place of a FLIR file's own; skin's is 0.98.")]
Reflected = Annotated[float | None, _of_images("Reflected °C, in place of a FLIR file's own.")]
PatientColumn = Annotated[str | None, _of_table("The column of IDs.", metavar="NAME")]
DiagnosisColumn = Annotated[str | None, _of_table("The column of diagnoses.", metavar="NAME")]
SickWords = Annotated[list[str] | None, _of_table("Means sick. Repeat for more.", metavar="WORD")]
HealthyWords = Annotated[
    list[str] | None, _of_table("Means healthy. Repeat for more.", metavar="WORD")
]
Dates = Annotated[DateOrder | None, _of_table("For dates such as 01/02/2020.")]


def image_options(
    unit: StoredUnit | None,
    scale: float | None,
    offset: float | None,
    emissivity: float | None,
    reflected: float | None,
) -> ImageOptions | None:
    """None if none was given, so that a folder keeps those of its last import."""
    with as_usage_error():
        options = ImageOptions(
            unit=unit and unit.value,
            scale=scale,
            offset=offset,
            emissivity=emissivity,
            reflected=reflected,
        )
    return None if options == ImageOptions() else options
