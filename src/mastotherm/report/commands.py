"""The command line that repeats a run, whether that began in a shell or in Python."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from mastotherm.core.options import ImageOptions, flag
from mastotherm.evaluation.dataset import Selection
from mastotherm.evaluation.splits import Plan
from mastotherm.models.catalogue import make_method
from mastotherm.models.method import Method


@dataclass(frozen=True)
class Command:
    """A line for a POSIX shell, or None if there is none, and what its reader must know."""

    line: str | None
    note: str


UPLOADED = Command(None, "No command line repeats this report: the scoring page made it.")
ONLY_IN_PYTHON = Command(
    None,
    "No command line repeats this run, because the command line cannot express its method or its "
    "settings. Keep the Python script that made it.",
)
UNKNOWN = Command(None, "The command line of this run is not known.")


@dataclass(frozen=True)
class Input:
    """A file or folder, or the Python object that was given in its place."""

    source: object
    #: Stands in the line where the path cannot.
    placeholder: str


def command(name: str, *inputs: Input, anonymous: bool = False, **options: Any) -> Command:
    """Write a command. An option that is None or False is left out, and a list is repeated."""
    notes = ["Run it in the folder where this run was started, on the same data."]

    def word(value: object) -> str:
        if not isinstance(value, Input):
            return str(value)
        if not isinstance(value.source, str | os.PathLike):
            why = "it was a Python object, so save it to a file first"
        elif anonymous:
            why = "an anonymous report shows no path"
        elif not (path := Path(value.source).as_posix()).isprintable():
            why = "the path has a character that cannot be printed"
        else:
            return f"./{path}" if path.startswith("-") else path
        notes.append(f"Replace {value.placeholder} with its path: {why}.")
        return value.placeholder

    words = ["mastotherm", name, *inputs, *_flags({**options, "anonymous": anonymous})]
    return Command(shlex.join(map(word, words)), " ".join(notes))


def _flags(options: Mapping[str, Any]) -> Iterator[object]:
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                yield flag(name)
            elif value is not None and value is not False:
                yield from (flag(name), value)


def fitting_command(
    study: Path, methods: Sequence[Method], plan: Plan, selection: Selection, **options: Any
) -> Command:
    """Return the ``evaluate`` command of one method, or the ``compare`` command of several."""
    names, settings = [method.name for method in methods], _shared_settings(methods)
    is_one = len(methods) == 1
    # `compare` takes each name once, and has no --sensitivity.
    if (
        settings is None
        or len(set(names)) < len(names)
        or (not is_one and "sensitivity" in settings)
    ):
        return ONLY_IN_PYTHON
    if (network := settings.get("network")) and Path(network).expanduser().is_dir():
        settings["network"] = Input(network, "NETWORK")
    folding: dict[str, Any] = {"folds": plan.folds, "repeats": plan.repeats}
    if plan.split:
        folding = {"split": Input(plan.split, "FOLDS.csv") if plan.is_saved else plan.split}
    return command(
        "evaluate" if is_one else "compare",
        Input(study, "STUDY"),
        method=names,
        **settings,
        **folding,
        seed=plan.seed,
        **asdict(selection),
        **options,
    )


def validating_command(study: Path, model: object, selection: Selection, **options: Any) -> Command:
    """Return the command that evaluates a saved model."""
    given = {"model": Input(model, "MODEL"), **asdict(selection), **options}
    return command("evaluate", Input(study, "STUDY"), **given)


def reading_command(
    name: str,
    *inputs: Input,
    out: object,
    circles: object,
    pattern: str | None,
    options: ImageOptions | None,
) -> Command:
    """Return the command ``predict`` or ``measure``."""
    drawn = None if circles is None else Input(circles, "CIRCLES")
    reading = asdict(options or ImageOptions())
    return command(name, *inputs, out=Input(out, "DIR"), circles=drawn, pattern=pattern, **reading)


def _shared_settings(methods: Sequence[Method]) -> dict[str, Any] | None:
    """Return the arguments with which `make_method` makes exactly these methods, if there are."""
    settings: dict[str, Any] = {}
    try:
        for method in methods:
            usual = _settings(make_method(method.name))
            settings |= {key: own for key, own in _settings(method).items() if own != usual[key]}
        remade = [make_method(method.name, **settings) for method in methods]
    except ValueError:
        return None
    given = [replace(method, balance_on=tuple(method.balance_on)) for method in methods]
    return settings if remade == given else None


def _settings(method: Method) -> dict[str, Any]:
    parts = (method.classifier, *method.feature_set.parts)
    return {
        "sensitivity": method.sensitivity,
        "balance_on": tuple(method.balance_on),
        "augment": method.augment,
        "select": method.select,
        "trees": getattr(method.classifier, "trees", None),
        "network": next(filter(None, (getattr(part, "network", None) for part in parts)), None),
    }
