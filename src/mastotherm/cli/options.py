"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import mastotherm
from mastotherm.core.options import (
    DateOrder,
    ImageOptions,
    ImagingProtocol,
    StoredUnit,
    TableOptions,
    VisitRule,
)
lazy from mastotherm.io.cohort.patterns import compile_pattern


def table_path(path: Path) -> Path:
    """Refuse a path that is no table's."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise typer.BadParameter(f"{path} must end in .csv or .parquet.")
    return path


def share(value: float | None) -> float | None:
    """Refuse a number that is no share."""
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter(f"{value:g} is not between 0 and 1. Give 90 % as 0.9.")
    return value


@contextmanager
def as_usage_error() -> Iterator[None]:
    """Turn the API's complaints about arguments into complaints about options."""
    try:
        yield
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def grouped[Command: Callable[..., None]](command: Command) -> Command:
    """Let a command take a dataclass of options as one argument. Typer sees the fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**given: Any) -> None:
        made = {
            name: groups[name](**{key: given.pop(key) for key in members[name]}) for name in groups
        }
        command(**given, **made)

    flat = [each for name in own for each in members.get(name, {name: own[name]}).values()]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return cast(Command, run)


def _checked_pattern(pattern: str | None) -> str | None:
    if pattern:
        with as_usage_error():
            compile_pattern(pattern)
    return pattern


def option(help: str, metavar: str | None = None, *names: str, **settings: Any) -> Any:
    """Return a Typer option."""
    return typer.Option(*names, help=help, metavar=metavar, **settings)


of_images = partial(option, rich_help_panel="Reading images")
of_table = partial(option, rich_help_panel="Reading the table")
of_method = partial(option, rich_help_panel="The method")

StudyFolder = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `train`.")]
CirclesFile = Annotated[
    Path | None,
    option("Drawn circles: CSV, labelme, VIA, CVAT or masks; a file or a folder.", "PATH"),
]
Network = Annotated[
    str | None, of_method("For embeddings and cnn: a Hugging Face name, or a folder.", "NAME")
]
Jobs = Annotated[int | None, option("Processes to use.", min=1, show_default="all cores")]
Prevalence = Annotated[float, option("For the predictive values.", callback=share)]
Where = Annotated[
    str | None, option("Only these patients, as in \"age >= 50 and site = 'A'\".", "EXPRESSION")
]
Pattern = Annotated[
    str | None,
    of_images('How paths are named, as in "{patient}_{view}_*".', callback=_checked_pattern),
]


@dataclass(frozen=True)
class Workers:
    """Where the work runs."""

    jobs: Jobs = None
    scheduler: Annotated[
        str | None, option("Read and measure the images on this Dask cluster.", "ADDRESS")
    ] = None

    def open(self, study: Path) -> mastotherm.Study:
        """Return the study in a folder, with these workers."""
        return mastotherm.Study(study, jobs=self.jobs, scheduler=self.scheduler)


@dataclass(frozen=True)
class Reading:
    """How images are read."""

    unit: Annotated[StoredUnit | None, of_images("Of files that declare none; else °C.")] = None
    scale: Annotated[float | None, of_images("Degrees for each count or grey level.")] = None
    offset: Annotated[float | None, of_images("Degrees at a count of 0.")] = None
    emissivity: Annotated[float | None, of_images("In place of a FLIR file's; skin's is 0.98.")] = (
        None
    )
    reflected: Annotated[float | None, of_images("Reflected °C, in place of a FLIR file's.")] = None
    distance: Annotated[float | None, of_images("Metres, in place of a FLIR file's.")] = None
    humidity: Annotated[float | None, of_images("Per cent, in place of a FLIR file's.")] = None
    air_temperature: Annotated[float | None, of_images("°C, in place of a FLIR file's.")] = None
    window_transmission: Annotated[
        float | None, of_images("Of an external window, up to 1, in place of a FLIR file's.")
    ] = None
    window_temperature: Annotated[
        float | None, of_images("That window's °C, in place of a FLIR file's.")
    ] = None
    interval: Annotated[float | None, of_images("Seconds between a sequence's frames.")] = None

    @property
    def options(self) -> ImageOptions | None:
        """None if none was given, so that a folder keeps those of its last import."""
        given: dict[str, Any] = {**vars(self), "unit": self.unit and self.unit.value}
        with as_usage_error():
            return None if self == Reading() else ImageOptions(**given)


def _repeatable(help: str, metavar: str = "COLUMN") -> Any:
    return of_table(f"{help} Repeatable.", metavar)


@dataclass(frozen=True)
class Columns:
    """How a table is read, and the roles of its columns."""

    patient_column: Annotated[str | None, of_table("The column of IDs.", "NAME")] = None
    diagnosis_column: Annotated[str | None, of_table("The column of diagnoses.", "NAME")] = None
    sick: Annotated[list[str] | None, _repeatable("Means sick.", "WORD")] = None
    healthy: Annotated[list[str] | None, _repeatable("Means healthy.", "WORD")] = None
    dates: Annotated[DateOrder | None, of_table("For dates such as 01/02/2020.")] = None
    confounder: Annotated[list[str] | None, _repeatable("Always match on it.")] = None
    subgroup: Annotated[list[str] | None, _repeatable("Only break the results down by it.")] = None
    comparator: Annotated[list[str] | None, _repeatable("Another test, as BI-RADS.")] = None
    ignore: Annotated[list[str] | None, _repeatable("Keep it out of the audit.")] = None

    def options(self, **more: Any) -> TableOptions:
        """Return the options that were given."""
        given: dict[str, Any] = {
            n: tuple(v) if isinstance(v, list) else v for n, v in vars(self).items() if v
        }
        with as_usage_error():
            return TableOptions(**given, **more)


@dataclass(frozen=True)
class Selecting:
    """Which patients and images take part."""

    visits: Annotated[VisitRule, option("Which usable visits count.")] = VisitRule.EARLIEST
    where: Where = None
    protocol: Annotated[ImagingProtocol | None, option("Only the images of this protocol.")] = None


@dataclass(frozen=True)
class Fitting:
    """The settings of a method."""

    balance_on: Annotated[
        list[str] | None,
        of_method("Keep training from using date, camera or a covariate. Repeatable.", "NAME"),
    ] = None
    augment: Annotated[int, of_method("Perturbed copies of each training image.", min=0)] = 0
    select: Annotated[
        int | None,
        of_method("Keep the N features that differ most between the classes.", "N", min=1),
    ] = None
    trees: Annotated[int | None, of_method("In a forest; 500, or 200 in a blend.", min=1)] = None
    network: Network = None

    def method(self, name: str, sensitivity: float | None = None) -> mastotherm.Method:
        """Return the method of that name, with these settings."""
        given: dict[str, Any] = {**vars(self), "balance_on": tuple(self.balance_on or ())}
        with as_usage_error():
            return mastotherm.make_method(name, sensitivity=sensitivity, **given)
