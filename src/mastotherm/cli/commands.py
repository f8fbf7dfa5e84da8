"""The commands. `mastotherm`'s names load lazily, so nothing numeric is imported for `--help`."""

import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

import mastotherm
from mastotherm.cli import summaries
from mastotherm.cli.learning import compare, evaluate, train
from mastotherm.cli.options import (
    AsJson,
    CircleFormat,
    CirclesFile,
    Dates,
    DiagnosisColumn,
    Emissivity,
    HealthyWords,
    Jobs,
    ModelFile,
    Network,
    Offset,
    PatientColumn,
    Pattern,
    Reflected,
    Scale,
    Scheduler,
    SickWords,
    StudyFolder,
    TableOut,
    UnitOption,
    What,
    as_usage_error,
    image_options,
    table_path,
)
from mastotherm.cli.serving import annotate, score
from mastotherm.errors import CohortError, count

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mastotherm {version('mastotherm')}")
        raise typer.Exit


@app.callback()
def _describe(
    _: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """From breast thermograms and diagnoses to a classifier that is validated by patient.

    Research software, not a diagnostic device. Start with `mastotherm demo`.
    """


@app.command()
def demo(study: StudyFolder = Path("demo-study"), jobs: Jobs = None) -> None:
    """Run the whole job on a synthetic cohort."""
    result = mastotherm.demo(study, jobs=jobs)
    summaries.say(
        *summaries.imported(result.imported),
        "",
        *summaries.evaluated(result.evaluation, study),
        "",
        *summaries.predicted(result.prediction, study / "predictions", result.truth),
        synthetic=True,
        scores=True,
    )


@app.command("import")
def import_(
    images: Annotated[Path, typer.Argument(metavar="IMAGES", help="A folder of thermograms.")],
    study: Annotated[
        Path, typer.Option("--study", metavar="STUDY", help="The study's folder, made if need be.")
    ],
    labels: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="A table of patient, diagnosis.")
    ] = None,
    circles: CirclesFile = None,
    pattern: Pattern = None,
    unit: UnitOption = None,
    scale: Scale = None,
    offset: Offset = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    patient_column: PatientColumn = None,
    diagnosis_column: DiagnosisColumn = None,
    sick: SickWords = None,
    healthy: HealthyWords = None,
    dates: Dates = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Add a folder of images and their diagnoses to a study."""
    options = image_options(unit, scale, offset, emissivity, reflected)
    with as_usage_error():
        table = mastotherm.TableOptions(
            patient_column=patient_column,
            diagnosis_column=diagnosis_column,
            sick=tuple(sick or ()),
            healthy=tuple(healthy or ()),
            dates=dates,
        )
    result = mastotherm.Study(study, jobs=jobs, scheduler=scheduler).import_images(
        images, labels=labels, circles=circles, pattern=pattern, options=options, table=table
    )
    summaries.warn_of(result.findings, study)
    summaries.say(*summaries.imported(result), synthetic=result.synthetic)


@app.command()
def relink(
    study: StudyFolder,
    old: Annotated[
        str, typer.Argument(metavar="OLD", help="Where an imported folder, or one above it, was.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Where that is now.")],
    jobs: Jobs = None,
) -> None:
    """Point a study at its images again, after they have moved."""
    found = mastotherm.Study(study, jobs=jobs).relink(old, new)
    print(f"Found {count(found, 'image')} in {new}")


@app.command()
def check(
    study: StudyFolder, as_json: AsJson = False, jobs: Jobs = None, scheduler: Scheduler = None
) -> None:
    """List what is wrong with the data, and what is set aside."""
    opened = mastotherm.Study(study, jobs=jobs, scheduler=scheduler)
    findings = opened.check()
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings], indent=2))
    else:
        summaries.say(*summaries.checked(findings), synthetic=opened.synthetic)


@app.command()
def exclude(
    study: StudyFolder,
    what: What,
    reason: Annotated[
        str, typer.Option(help="Stored, and shown in the report.")
    ] = "set aside on request.",
) -> None:
    """Set a patient or an image aside."""
    print(*map(summaries.finding, mastotherm.Study(study).exclude(what, reason=reason)), sep="\n")


@app.command()
def include(
    study: StudyFolder, what: What, reason: Annotated[str, typer.Option(help="Stored.")] = ""
) -> None:
    """Overrule the exclusion of a patient or an image."""
    findings = mastotherm.Study(study).include(what, reason=reason)
    if remaining := [finding for finding in findings if finding.excluded]:
        raise CohortError(
            "\n".join(["this cannot be overruled.", *map(summaries.finding, remaining)])
        )
    print(f"Included {what}.", *map(summaries.finding, findings), sep="\n")


app.command()(annotate)
app.command()(score)


@app.command()
def circles(
    study: StudyFolder,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .csv or .parquet file; for labelme, a folder.")
    ],
    format: Annotated[
        CircleFormat, typer.Option(help="A table, or files for labelme.")
    ] = CircleFormat.CSV,
    located: Annotated[
        bool, typer.Option("--located", help="The locator's, even where drawn.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Export every image's circles, drawn or located."""
    opened = mastotherm.Study(study, jobs=jobs, scheduler=scheduler)
    if format is CircleFormat.CSV:
        table_path(out)
    table = opened.circles(located=located)
    if format is CircleFormat.LABELME:
        mastotherm.write_labelme(table, opened.images(), out, jobs=jobs)
    else:
        mastotherm.write_table(table, out, replace_only_its_like=True)
    drawn = len(table.filter(source="drawn"))
    summaries.say(
        f"Wrote {count(len(table), 'circle')} ({drawn:,} drawn) to {out}",
        synthetic=opened.synthetic,
    )


@app.command()
def features(
    study: StudyFolder,
    out: TableOut,
    sets: Annotated[
        str, typer.Option(metavar="NAMES", help="Feature sets, as in paper+thermal.")
    ] = "paper",
    network: Network = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Export the features, a row for each image."""
    with as_usage_error():
        feature_set = mastotherm.features.feature_set_named(sets, network=network)
    opened = mastotherm.Study(study, jobs=jobs, scheduler=scheduler)
    table = opened.features(feature_set)
    mastotherm.write_table(table, out, replace_only_its_like=True)
    summaries.say(
        f"Wrote {table.width - 2} features of {count(len(table), 'image')} to {out}",
        synthetic=opened.synthetic,
    )


app.command()(evaluate)
app.command()(compare)
app.command()(train)


@app.command()
def predict(
    model: ModelFile,
    images: Annotated[
        Path, typer.Argument(metavar="IMAGES", help="A folder, one file or a study.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets patients.csv and report.html.")],
    circles: CirclesFile = None,
    pattern: Pattern = None,
    unit: UnitOption = None,
    scale: Scale = None,
    offset: Offset = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score new patients."""
    options = image_options(unit, scale, offset, emissivity, reflected)
    result = mastotherm.predict(
        model,
        images,
        out=out,
        circles=circles,
        pattern=pattern,
        options=options,
        jobs=jobs,
        scheduler=scheduler,
    )
    summaries.say(*summaries.predicted(result, out), synthetic=result.synthetic, scores=True)


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One thermogram.")],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="Locate with this model.")
    ] = None,
    study: Annotated[
        Path | None, typer.Option("--study", metavar="STUDY", help="Locate as this study does.")
    ] = None,
    as_json: AsJson = False,
    unit: UnitOption = None,
    scale: Scale = None,
    offset: Offset = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
) -> None:
    """Show what is read from one file, and where the breasts are."""
    if model and study:
        raise typer.BadParameter("give --model or --study, not both.")
    options = image_options(unit, scale, offset, emissivity, reflected)
    result = mastotherm.inspect(file, options=options, model=model, study=study)
    if as_json:
        print(json.dumps(result.to_json(), indent=2))
    else:
        summaries.say(*summaries.inspected(result.to_json()), synthetic=result.synthetic)
