"""What the commands print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mastotherm.errors import count, name_some
from mastotherm.report import wording

if TYPE_CHECKING:
    from mastotherm.evaluation.result import Evaluation
    from mastotherm.scoring.prediction import Prediction
    from mastotherm.study.importing import Imported

_MOST_ROWS = 20


def say(*lines: str, synthetic: bool, scores: bool = False) -> None:
    print(*[wording.SYNTHETIC] * synthetic, *lines, *[wording.DISCLAIMER] * scores, sep="\n")


def imported(result: Imported) -> Iterator[str]:
    identities = [image.identity for image in result.images]
    patients = {identity.patient: result.labels.get(identity.patient) for identity in identities}
    classes, views = Counter(patients.values()), Counter(i.view for i in identities)
    undiagnosed = f", {classes[None]} without a diagnosis" if classes[None] else ""
    yield (
        f"The study has {count(len(identities), 'image')} ({result.new_images:,} new) of "
        f"{count(len(patients), 'patient')}: {classes[0]} healthy, {classes[1]} sick{undiagnosed}."
    )
    yield f"  Patients  {name_some(patients, most=3)}"
    yield f"  Views     {', '.join(f'{number:,} {view}' for view, number in views.items())}"
    visits = f"{len({(i.patient, i.visit) for i in identities}):,}"
    dates = sorted(identity.date for identity in identities if identity.date)
    yield f"  Visits    {visits}" + (f", from {dates[0]} to {dates[-1]}" if dates else "")
    yield f"  Circles   drawn on {count(result.marked_images, 'image')}"


def validation(metrics: Mapping[str, Any]) -> Iterator[str]:
    settings, patients = metrics["settings"], metrics["patients"]
    yield (
        f"Method {settings['method']}, {settings['folds']}-fold cross-validation of "
        f"{sum(patients.values())} patients ({patients['healthy']} healthy, {patients['sick']} "
        f"sick), {settings['circles']} circles, with 95 % intervals:"
    )
    for key, name in wording.METRIC_NAMES.items():
        yield f"  {name:<12}{wording.interval(metrics[key])}"
    yield from wording.groups_apart(metrics)
    yield from _cautions(metrics)


def evaluated(evaluation: Evaluation, study: Path) -> Iterator[str]:
    yield from validation(evaluation.to_json())
    if left_out := evaluation.cohort.left_out:
        yield f"Left out {count(len(left_out), 'patient')}: {name_some(left_out)}. See the report."
    yield f"Report: {study / 'results' / 'report.html'}"


def predicted(
    prediction: Prediction, out: Path, truth: Mapping[str, int] | None = None
) -> Iterator[str]:
    table, metrics = prediction.patients, prediction.model.validation
    yield f"Scored {table['probability'].count()} of {count(len(table), 'visit')}:"
    rows = table.head(_MOST_ROWS).rows()
    width = max((len(row[0]) for row in rows), default=0)
    for patient, visit, probability, decision, reason in rows:
        score = (
            f"not scored. {reason}"
            if reason
            else f"{probability:.2f}  {wording.DECISIONS[decision]:<14}"
        )
        known = f"  (truly {'sick' if truth[patient] else 'healthy'})" if truth else ""
        yield f"  {patient:<{width}}  visit {visit}  {score}{known}".rstrip()
    if len(table) > _MOST_ROWS:
        yield f"  and {len(table) - _MOST_ROWS} more in {out / 'patients.csv'}"
    yield f"The model's cross-validated AUC is {wording.interval(metrics['auc'])}."
    yield from _cautions(metrics)
    yield f"Report: {out / 'report.html'}"


def inspected(facts: Mapping[str, Any]) -> Iterator[str]:
    yield f"{facts['rows']} rows × {facts['columns']} columns, {facts['view']} view"
    yield f"From {facts['min']:.2f} to {facts['max']:.2f} °C, mean {facts['mean']:.2f}"
    for circle in facts["circles"]:
        yield "The {side} breast: x {x:g}, y {y:g}, radius {radius:g}".format_map(circle)
    if not facts["circles"]:
        yield "No circles. The locator of a --model or a --study finds them."


def _cautions(metrics: Mapping[str, Any]) -> Iterator[str]:
    if warning := wording.date_warning(metrics):
        yield f"Caution: {warning}"
