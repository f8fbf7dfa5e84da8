"""The command that audits another program's scores."""

from pathlib import Path
from typing import Annotated

import typer

import mastotherm
from mastotherm.cli import summaries
from mastotherm.cli.options import (
    Columns,
    Jobs,
    Prevalence,
    Where,
    grouped,
    of_table,
    option,
    share,
)


@grouped
def audit(
    scores: Annotated[
        Path,
        typer.Argument(
            metavar="SCORES", help="A table of patient, label, probability, covariates."
        ),
    ],
    *,
    out: Annotated[Path, option("Gets metrics.json and report.html.", "DIR")],
    study: Annotated[
        Path | None, option("Adds what these patients' images show.", "STUDY", "--study")
    ] = None,
    where: Where = None,
    threshold: Annotated[
        float | None,
        option("Above it is suspicious.", show_default="the table's, or 0.5", callback=share),
    ] = None,
    prevalence: Prevalence = 0.01,
    jobs: Jobs = None,
    probability_column: Annotated[str | None, of_table("The column of scores.", "NAME")] = None,
    columns: Columns,
) -> None:
    """Audit any program's held-out scores for confounders, and write a report."""
    result = mastotherm.audit(
        scores,
        out=out,
        study=study,
        table=columns.options(probability_column=probability_column),
        where=where,
        threshold=threshold,
        prevalence=prevalence,
        jobs=jobs,
    )
    summaries.say(*summaries.evaluated(result, out), synthetic=result.cohort.synthetic, scores=True)
