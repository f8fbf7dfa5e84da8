"""The commands. `mastotherm`'s names load lazily, so nothing numeric is imported for `--help`."""

import json
from dataclasses import asdict
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

import mastotherm
from mastotherm.cli import summaries
from mastotherm.cli.auditing import audit
from mastotherm.cli.options import (
    CirclesFile,
    Columns,
    Jobs,
    ModelFile,
    Network,
    Pattern,
    Reading,
    StudyFolder,
    Workers,
    as_usage_error,
    grouped,
    of_table,
    option,
    table_path,
)
from mastotherm.cli.patching import patches
from mastotherm.cli.recalibrating import recalibrate
from mastotherm.cli.serving import annotate, score
from mastotherm.cli.training import compare, evaluate, train
from mastotherm.core.errors import CohortError, count
from mastotherm.report import wording
lazy from mastotherm.quality.policy import FINAL

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


What = Annotated[str, typer.Argument(metavar="WHAT", help="A patient's ID, or an image's name.")]
AsJson = Annotated[bool, option("Print JSON.", None, "--json")]


class CircleFormat(StrEnum):
    """How `circles` exports."""

    CSV = "csv"
    LABELME = "labelme"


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
        *summaries.evaluated(result.evaluation, study / "results"),
        "",
        *summaries.predicted(result.prediction, study / "predictions", result.truth),
        synthetic=True,
        scores=True,
    )


@app.command("import")
@grouped
def import_(
    images: Annotated[Path, typer.Argument(metavar="IMAGES", help="A folder of thermograms.")],
    *,
    study: Annotated[Path, option("The study's folder, made if need be.", "STUDY", "--study")],
    labels: Annotated[Path | None, option("A table of patient, diagnosis.", "TABLE")] = None,
    circles: CirclesFile = None,
    pattern: Pattern = None,
    prefix: Annotated[
        str | None, option("Put before each ID, as for a second clinic.", "TEXT")
    ] = None,
    same_patients: Annotated[
        bool, option("IDs that the study has are the same women.", None, "--same-patients")
    ] = False,
    method: Annotated[
        str, option("Extract this method's features now, which saves reading again.", "NAME")
    ] = "default",
    reading: Reading,
    columns: Columns,
    affected_column: Annotated[str | None, of_table("Which breast is sick.", "NAME")] = None,
    workers: Workers,
) -> None:
    """Add a folder of images and their diagnoses to a study."""
    with as_usage_error():
        expected = mastotherm.make_method(method)
    result = workers.open(study).import_images(
        images,
        labels=labels,
        circles=circles,
        pattern=pattern,
        options=reading.options,
        table=columns.options(affected_column=affected_column),
        prefix=prefix,
        same_patients=same_patients,
        method=expected,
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
@grouped
def check(study: StudyFolder, workers: Workers, as_json: AsJson = False) -> None:
    """List what is wrong with the data, and what is set aside."""
    opened = workers.open(study)
    findings = opened.check()
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings], indent=2))
    else:
        summaries.say(*summaries.checked(findings), synthetic=opened.synthetic)


@app.command()
def exclude(
    study: StudyFolder,
    what: What,
    reason: Annotated[str, option("Stored, and shown in the report.")] = "set aside on request.",
) -> None:
    """Keep a patient or an image out of every result and export."""
    print(*map(summaries.finding, mastotherm.Study(study).exclude(what, reason=reason)), sep="\n")


@app.command()
def include(study: StudyFolder, what: What, reason: Annotated[str, option("Stored.")] = "") -> None:
    """Take back an exclusion by hand, or else overrule the checks."""
    findings = mastotherm.Study(study).include(what, reason=reason)
    if final := [summaries.finding(f) for f in findings if f.excluded and f.kind in FINAL]:
        raise CohortError("\n".join(["this cannot be overruled.", *final]))
    print(f"Included {what}.", *map(summaries.finding, findings), sep="\n")


app.command()(annotate)
app.command()(score)


@app.command()
@grouped
def circles(
    study: StudyFolder,
    *,
    out: Annotated[Path, option("A .csv or .parquet file; for labelme, a folder.", "FILE")],
    format: Annotated[CircleFormat, option("A table, or files for labelme.")] = CircleFormat.CSV,
    located: Annotated[bool, option("The locator's, even where drawn.", None, "--located")] = False,
    workers: Workers,
) -> None:
    """Export every image's circles, drawn or located."""
    opened = workers.open(study)
    if format is CircleFormat.CSV:
        table_path(out)
    table = opened.circles(located=located)
    if format is CircleFormat.LABELME:
        mastotherm.write_labelme(table, opened.images(), out, jobs=workers.jobs)
    else:
        mastotherm.write_table(table, out, replace_only_its_like=True)
    drawn = len(table.filter(source="drawn"))
    wrote = f"Wrote {count(table['radius'].count(), 'circle')} ({drawn:,} drawn) to {out}"
    summaries.say(wrote, synthetic=opened.synthetic)


@app.command()
@grouped
def features(
    study: StudyFolder,
    *,
    out: Annotated[Path, option("A .csv or .parquet file.", "FILE", callback=table_path)],
    sets: Annotated[str, option("Feature sets, as in paper+thermal.", "NAMES")] = "paper",
    network: Network = None,
    workers: Workers,
) -> None:
    """Export the features, a row for each image."""
    with as_usage_error():
        feature_set = mastotherm.features.feature_set_named(sets, network=network)
    opened = workers.open(study)
    table = opened.features(feature_set)
    mastotherm.write_table(table, out, replace_only_its_like=True)
    wrote = f"Wrote {table.width - 2} features of {count(len(table), 'image')} to {out}"
    summaries.say(wrote, synthetic=opened.synthetic)


app.command()(patches)
app.command()(evaluate)
app.command()(audit)
app.command()(compare)
app.command()(train)
app.command()(recalibrate)


@app.command()
@grouped
def predict(
    model: ModelFile,
    images: Annotated[Path, typer.Argument(metavar="IMAGES", help="A folder, ZIP, file or study.")],
    *,
    out: Annotated[Path, option("Gets patients.csv and report.html.", "DIR")],
    circles: CirclesFile = None,
    pattern: Pattern = None,
    reading: Reading,
    workers: Workers,
) -> None:
    """Score new patients."""
    given: dict[str, Any] = {"circles": circles, "pattern": pattern, "options": reading.options}
    result = mastotherm.predict(model, images, out=out, **given, **vars(workers))
    summaries.say(*summaries.predicted(result, out), synthetic=result.synthetic, scores=True)


@app.command()
@grouped
def measure(
    images: Annotated[
        Path, typer.Argument(metavar="IMAGES", help="A folder, ZIP file, image or study.")
    ],
    *,
    out: Annotated[Path, option("Gets measurements.csv and report.html.", "DIR")],
    circles: CirclesFile = None,
    pattern: Pattern = None,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """Measure each breast's temperatures, without a model."""
    given: dict[str, Any] = {"circles": circles, "pattern": pattern, "options": reading.options}
    result = mastotherm.measure(images, out=out, jobs=jobs, **given)
    summaries.say(
        *summaries.measured(result, out), wording.NO_DIAGNOSIS, synthetic=result.synthetic
    )


@app.command()
@grouped
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One thermogram.")],
    *,
    model: Annotated[Path | None, option("Locate with this model.", "MODEL", "--model")] = None,
    study: Annotated[Path | None, option("Locate as this study does.", "STUDY", "--study")] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    """Show what is read from one file, and where the breasts are."""
    if model and study:
        raise typer.BadParameter("give --model or --study, not both.")
    result = mastotherm.inspect(file, options=reading.options, model=model, study=study)
    if as_json:
        print(json.dumps(result.to_json(), indent=2))
    else:
        summaries.say(*summaries.inspected(result.to_json()), synthetic=result.synthetic)
