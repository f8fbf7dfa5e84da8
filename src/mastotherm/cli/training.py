"""The commands that fit a method."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from mastotherm.cli import summaries
from mastotherm.cli.options import (
    Fitting,
    Prevalence,
    Selecting,
    StudyFolder,
    Workers,
    grouped,
    of_method,
    option,
    share,
)
lazy from mastotherm.models.catalogue import COMPARED
lazy from mastotherm.models.model import check_model_replaceable

_METHODS = (
    "default, paper, or a classifier with optional feature sets, as in svm:thermal+hog. "
    "An unknown name lists the known ones."
)
_FOR_A_MODEL = (
    *("study", "model", "prevalence", "anonymous", "jobs", "scheduler"),
    *("visits", "where", "protocol"),
)
_of_folds = partial(option, rich_help_panel="The validation")


MethodName = Annotated[str, of_method(_METHODS, "NAME")]
Sensitivity = Annotated[
    float | None, of_method("The threshold's target.", show_default="balanced", callback=share)
]
Split = Annotated[
    str | None,
    _of_folds("Hold out by date, by a covariate such as site, or as in a folds.csv.", "BY"),
]


@dataclass(frozen=True)
class Folding:
    """The settings of a cross-validation."""

    folds: Annotated[
        int | None, _of_folds("Folds of the cross-validation.", min=2, show_default="10")
    ] = None
    repeats: Annotated[
        int | None, _of_folds("Cross-validations, each with other folds.", min=1, show_default="3")
    ] = None
    seed: Annotated[int, _of_folds("Seeds the folds and the classifier.", min=0, max=2**32 - 1)] = 0


@grouped
def evaluate(
    context: typer.Context,
    study: StudyFolder,
    *,
    model: Annotated[
        Path | None, option("Validate it, and fit nothing.", "MODEL", "--model")
    ] = None,
    prevalence: Prevalence = 0.01,
    anonymous: Annotated[
        bool, option("Leave out patients' images and IDs, for sharing.", None, "--anonymous")
    ] = False,
    workers: Workers,
    method: MethodName = "default",
    sensitivity: Sensitivity = None,
    fitting: Fitting,
    folding: Folding,
    selecting: Selecting,
    split: Split = None,
    permutations: Annotated[int, _of_folds("Shuffles, for a permutation test.", min=0)] = 0,
) -> None:
    """Cross-validate by patient, audit for confounders, and write a report."""
    opened = workers.open(study)
    output: dict[str, Any] = {"prevalence": prevalence, "anonymous": anonymous}
    if model:
        for each in context.command.params:
            is_given = context.params[each.name or ""] not in (each.default, ())
            if is_given and each.name not in _FOR_A_MODEL:
                raise typer.BadParameter(f"{each.opts[0]} does not apply to a saved model.")
        result = opened.validate(model, **vars(selecting), **output)
    else:
        chosen = fitting.method(method, sensitivity)
        result = opened.evaluate(
            chosen,
            split=split,
            permutations=permutations,
            **vars(folding),
            **vars(selecting),
            **output,
        )
    summaries.say(
        *summaries.evaluated(result, study / "results"),
        synthetic=result.cohort.synthetic,
        scores=True,
    )


@grouped
def compare(
    study: StudyFolder,
    *,
    workers: Workers,
    method: Annotated[
        list[str] | None, of_method(f"Repeat it; the first is the baseline. {_METHODS}", "NAME")
    ] = None,
    fitting: Fitting,
    folding: Folding,
    selecting: Selecting,
    split: Split = None,
) -> None:
    """Compare methods on the same folds."""
    names = list(dict.fromkeys(method or COMPARED))
    if len(names) == 1:  # against the paper's, or that against the default
        names = list(dict.fromkeys([COMPARED[0], *names, COMPARED[1]]))[:2]
    opened = workers.open(study)
    result = opened.compare(
        list(map(fitting.method, names)), split=split, **vars(folding), **vars(selecting)
    )
    summaries.say(*summaries.compared(result, study), synthetic=opened.synthetic, scores=True)


@grouped
def train(
    study: StudyFolder,
    *,
    out: Annotated[Path, option("The model file to write.", "MODEL")],
    workers: Workers,
    method: MethodName = "default",
    sensitivity: Sensitivity = None,
    fitting: Fitting,
    folding: Folding,
    selecting: Selecting,
) -> None:
    """Fit on all patients, and save a model with its validation."""
    chosen = fitting.method(method, sensitivity)
    check_model_replaceable(out)  # before the work, and not after it
    model = workers.open(study).train(chosen, **vars(folding), **vars(selecting))
    model.save(out)
    lines = *summaries.validation(model.validation), f"Model: {out}"
    summaries.say(*lines, synthetic=model.synthetic, scores=True)
