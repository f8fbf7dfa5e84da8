"""The commands that fit a method."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mastotherm
from mastotherm.cli import summaries
from mastotherm.cli.options import Jobs, Network, Scheduler, StudyFolder, VisitRule, as_usage_error

if TYPE_CHECKING:
    from mastotherm.methods import Method

_METHODS = (
    "default, paper, or a classifier with optional feature sets, as in svm:thermal+hog. "
    "An unknown name lists the known ones."
)
_NOT_FOR_A_MODEL = (
    *("method", "balance_on", "sensitivity", "augment", "trees", "network"),
    *("folds", "repeats", "seed", "split", "permutations"),
)


def _of_method(help: str, **settings: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="The method", **settings)


def _of_folds(help: str, **settings: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="The validation", **settings)


def _share(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter(f"{value:g} is not between 0 and 1. Give 90 % as 0.9.")
    return value


MethodName = Annotated[str, _of_method(_METHODS, metavar="NAME")]
BalanceOn = Annotated[
    list[str] | None,
    _of_method("Keep training from using date, camera or a covariate. Repeatable.", metavar="NAME"),
]
Sensitivity = Annotated[
    float | None, _of_method("The threshold's target.", show_default="balanced", callback=_share)
]
Augment = Annotated[int, _of_method("Perturbed copies of each training image.", min=0)]
Trees = Annotated[int | None, _of_method("In a forest.", min=1, show_default="500; 200 in a blend")]
Folds = Annotated[int, _of_folds("Folds of the cross-validation.", min=2)]
Repeats = Annotated[int, _of_folds("Cross-validations, each with other folds.", min=1)]
Seed = Annotated[int, _of_folds("Seeds the folds and the classifier.", min=0, max=2**32 - 1)]
Split = Annotated[
    str | None,
    _of_folds("Hold out by date, by a covariate such as site, or as in a folds.csv.", metavar="BY"),
]
Visits = Annotated[VisitRule, _of_folds("Which of a patient's usable visits count.")]


def evaluate(
    context: typer.Context,
    study: StudyFolder,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Validate this model, and fit nothing."),
    ] = None,
    prevalence: Annotated[
        float, typer.Option(help="For the predictive values.", callback=_share)
    ] = 0.01,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Leave out patients' images and IDs, for sharing.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    method: MethodName = "default",
    balance_on: BalanceOn = None,
    sensitivity: Sensitivity = None,
    augment: Augment = 0,
    trees: Trees = None,
    network: Network = None,
    folds: Folds = 10,
    repeats: Repeats = 3,
    seed: Seed = 0,
    split: Split = None,
    permutations: Annotated[
        int, _of_folds("Shuffles of the diagnoses, for a permutation test.", min=0)
    ] = 0,
    visits: Visits = VisitRule.EARLIEST,
) -> None:
    """Cross-validate by patient, audit for confounders, and write a report."""
    opened = mastotherm.Study(study, jobs=jobs, scheduler=scheduler)
    if model:
        for option in context.command.params:
            if option.name in _NOT_FOR_A_MODEL and context.params[option.name] not in (
                option.default,
                (),
            ):
                raise typer.BadParameter(f"{option.opts[0]} does not apply to a saved model.")
        result = opened.validate(
            model, visits=visits.value, prevalence=prevalence, anonymous=anonymous
        )
    else:
        result = opened.evaluate(
            _method(method, context),
            folds=folds,
            repeats=repeats,
            seed=seed,
            split=split,
            visits=visits.value,
            prevalence=prevalence,
            permutations=permutations,
            anonymous=anonymous,
        )
    synthetic = result.cohort.synthetic
    summaries.say(*summaries.evaluated(result, study), synthetic=synthetic, scores=True)


def compare(
    context: typer.Context,
    study: StudyFolder,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    method: Annotated[
        list[str] | None,
        _of_method(f"Repeat it; the first is the baseline. {_METHODS}", metavar="NAME"),
    ] = None,
    balance_on: BalanceOn = None,
    augment: Augment = 0,
    trees: Trees = None,
    network: Network = None,
    folds: Folds = 10,
    repeats: Repeats = 3,
    seed: Seed = 0,
    split: Split = None,
    visits: Visits = VisitRule.EARLIEST,
) -> None:
    """Compare methods on the same folds."""
    from mastotherm.methods.catalogue import COMPARED  # not needed for --help

    names = list(dict.fromkeys(method or COMPARED))
    if len(names) == 1:  # against the paper's, or that against the default
        names = list(dict.fromkeys([COMPARED[0], *names, COMPARED[1]]))[:2]
    opened = mastotherm.Study(study, jobs=jobs, scheduler=scheduler)
    result = opened.compare(
        [_method(name, context) for name in names],
        folds=folds,
        repeats=repeats,
        seed=seed,
        split=split,
        visits=visits.value,
    )
    summaries.say(*summaries.compared(result, study), synthetic=opened.synthetic, scores=True)


def train(
    context: typer.Context,
    study: StudyFolder,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    method: MethodName = "default",
    balance_on: BalanceOn = None,
    sensitivity: Sensitivity = None,
    augment: Augment = 0,
    trees: Trees = None,
    network: Network = None,
    folds: Folds = 10,
    repeats: Repeats = 3,
    seed: Seed = 0,
    visits: Visits = VisitRule.EARLIEST,
) -> None:
    """Fit on all patients, and save a model with its validation."""
    from mastotherm.scoring.model import check_replaceable  # not needed for --help

    chosen = _method(method, context)
    check_replaceable(out)  # before the work, not after
    model = mastotherm.Study(study, jobs=jobs, scheduler=scheduler).train(
        chosen, folds=folds, repeats=repeats, seed=seed, visits=visits.value
    )
    model.save(out)
    summaries.say(
        *summaries.validation(model.validation),
        f"Model: {out}",
        synthetic=model.synthetic,
        scores=True,
    )


def _method(name: str, context: typer.Context) -> "Method":
    given = context.params
    with as_usage_error():
        return mastotherm.make_method(
            name,
            sensitivity=given.get("sensitivity"),
            balance_on=tuple(given["balance_on"] or ()),
            augment=given["augment"],
            trees=given["trees"],
            network=given["network"],
        )
