"""What the commands print."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mastotherm.core.errors import count, name_some
from mastotherm.report import wording
lazy from mastotherm.evaluation.assessment import Assessment
lazy from mastotherm.evaluation.comparison import Comparison
lazy from mastotherm.models.prediction import Prediction
lazy from mastotherm.quality.checks import Finding
lazy from mastotherm.study.study import Imported
lazy from mastotherm.thermometry.table import Measurements

log = logging.getLogger(__name__)

_MAX_ROWS = 20
_MAX_WARNINGS = 3


def say(*lines: str, synthetic: bool, scores: bool = False) -> None:
    """Print lines between the notices that they need."""
    print(*[wording.SYNTHETIC] * synthetic, *lines, *[wording.DISCLAIMER] * scores, sep="\n")


def imported(result: Imported) -> Iterator[str]:
    """Describe what an import understood."""
    images = result.images
    patients = result.patients.join(images, on="patient", how="semi", maintain_order="left")
    classes = Counter(patients["label"])
    undiagnosed = f", {classes[None]} without a diagnosis" if classes[None] else ""
    yield (
        f"The study has {count(len(images), 'image')} ({result.new_images:,} new) of "
        f"{count(len(patients), 'patient')}: {classes[0]} healthy, {classes[1]} sick{undiagnosed}."
    )
    kinds = images.drop_nulls("format").select("format", "columns", "rows", "unit").rows()
    dates = sorted(filter(None, (*images["date"], *patients["date"])))
    sources = ", ".join(dict.fromkeys(images["patient_from"]))
    lines = {
        "Patients": f"{name_some(patients['patient'], most=3)}; from {sources}",
        "Files": _tally(
            f"{format} {columns} × {rows} in {wording.UNITS[unit]}"
            for format, columns, rows, unit in kinds
        ),
        "Cameras": _tally(images["camera"].drop_nulls()),
        "Views": _tally(images["view"]),
        "Protocols": _tally(images["protocol"].drop_nulls()) * ("dynamic" in images["protocol"]),
        "Visits": f"{images.n_unique(['patient', 'visit']):,}"
        + (f", from {dates[0]} to {dates[-1]}" if dates else ""),
        "Sick sides": _tally(result.sick_sides),
        "Covariates": ", ".join(patients.columns[3:]),
        "Circles": f"drawn on {count(result.marked_images, 'image')}",
    }
    yield from (f"  {name:<12}{text}" for name, text in lines.items() if text)


def _tally(things: Iterable[str]) -> str:
    return name_some(f"{number:,} {thing}" for thing, number in Counter(things).most_common())


def finding(each: Finding) -> str:
    """Describe one finding."""
    return f"{'set aside' if each.excluded else 'kept':<11}{each.subject}: {each.message}"


def warn_of(findings: Sequence[Finding], study: Path) -> None:
    """Log the first few findings of each kind."""
    shown: Counter[str] = Counter()
    for each in (each for each in findings if each.kind != "changed_diagnosis"):  # said at once
        shown[each.kind] += 1
        if shown[each.kind] <= _MAX_WARNINGS:
            log.warning("%s%s: %s", "set aside " * each.excluded, each.subject, each.message)
    if more := sum(max(0, number - _MAX_WARNINGS) for number in shown.values()):
        log.warning("and %s more. `mastotherm check %s` lists them all.", more, study)


def checked(findings: Sequence[Finding]) -> Iterator[str]:
    """List findings by kind."""
    for kind in dict.fromkeys(each.kind for each in findings):
        yield kind.phrase.capitalize()
        yield from (f"  {finding(each)}" for each in findings if each.kind is kind)
    excluded = sum(each.excluded for each in findings)
    yield (
        f"{count(len(findings), 'finding')}, {excluded} set aside."
        if findings
        else "Nothing is wrong."
    )
    if excluded:
        yield "`mastotherm include` overrules an exclusion."


def validation(metrics: Mapping[str, Any]) -> Iterator[str]:
    """Describe a validation. The verdict comes first, as the headline means nothing without it."""
    audit, patients, settings = metrics["audit"], metrics["patients"], metrics["settings"]
    yield f"{wording.verdict(audit)}. {audit['sentence']}"
    yield from filter(None, [audit.get("advice"), wording.side(metrics)])
    cohort = f"{sum(patients.values()):,} patients"
    cohort += " ({healthy:,} healthy, {sick:,} sick)".format_map(patients)
    if "method" in settings:
        yield wording.probes(metrics)
        yield (
            f"Method {settings['method']}, {wording.design(settings)}, on {cohort}, "
            f"{settings['circles']} circles, with 95 % intervals:"
        )
    else:
        yield f"{wording.upper_first(wording.design(settings))}, on {cohort}, with 95 % intervals:"
    for key, name in wording.METRIC_NAMES.items():
        beside = wording.matched(audit["decisive"]) if key == "auc" and audit["decisive"] else ""
        yield f"  {name:<12}{wording.interval(metrics[key])}  {beside}".rstrip()
    if threshold := settings.get("threshold"):
        yield f"A probability above {threshold:g} counts as suspicious."
    yield from wording.notes(metrics)
    yield from map(wording.comparator, metrics.get("comparators", ()))
    if skin := audit["skin_temperature"]:
        yield f"Overall skin temperature alone scores AUC {wording.interval(skin)}."
    if len(matched := [check for check in audit["findings"] if check["matched"]]) > 1:
        yield "These predict the diagnosis without the breasts, or are suspected to:"
        yield from _table(
            ("", "AUC alone", "the model's AUC, matched on it"),
            *(
                (check["name"], f"{check['auc']['value']:.3f}", wording.among(check["matched"]))
                for check in matched
            ),
        )
    if test := metrics.get("permutation"):
        yield wording.permutation(test)
    if metrics.get("unfamiliar"):
        yield wording.unfamiliar(metrics["unfamiliar"])
    if dice := metrics.get("locator_dice"):
        agreement = ", ".join(f"{value:.2f} {group}" for group, value in dice.items())
        yield f"Located circles agree with held-out drawn ones at Dice {agreement}."
    yield from wording.groups_apart(metrics)


def compared(comparison: Comparison, study: Path) -> Iterator[str]:
    """Describe a comparison."""
    facts = comparison.to_json()
    baseline, on = facts["methods"][0]["method"], facts["matched_on"]
    yield (
        f"{wording.upper_first(wording.design(facts))}, on {sum(facts['patients'].values())} "
        "patients, with 95 % intervals:"
    )
    yield from _table(
        (
            "",
            "AUC",
            f"gain over {baseline}",
            "accuracy",
            f"matched on {on}" if on else "",
            "side",
            "lesions",
            "flips",
            "time",
        ),
        *(
            (
                each["method"],
                wording.interval(each["auc"]),
                wording.gain(each["auc_gain"]) if each["auc_gain"] else "",
                f"{each['accuracy']['value']:.3f}",
                wording.interval(each["matched_auc"]) if each["matched_auc"] else "",
                *(
                    wording.share(each[name])
                    for name in ("side", "lesions_noticed", "decisions_flipped")
                ),
                f"{each['seconds']:.1f} s",
            )
            for each in facts["methods"]
        ),
    )
    yield wording.PROBE_COLUMNS
    yield from wording.failed_probes(facts["methods"])
    yield from wording.notes({"settings": facts})
    first = comparison.evaluations[0].audit
    yield wording.confounded_by(first.confounders) if first.confounded else first.sentence
    yield wording.best_of(len(facts["methods"]))
    yield f"Report: {study / 'comparison' / 'report.html'}"


def _table(*rows: Sequence[str]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "".join(f"  {c:<{w}}" for c, w in zip(row, widths, strict=True) if w).rstrip()


def evaluated(evaluation: Assessment, out: Path) -> Iterator[str]:
    """Describe an evaluation."""
    yield from validation(evaluation.to_json())
    if left_out := evaluation.cohort.left_out:
        yield f"Left out {count(len(left_out), 'patient')}: {name_some(left_out)}. See the report."
    yield f"Report: {out / 'report.html'}"


def predicted(
    prediction: Prediction, out: Path, truth: Mapping[str, int] | None = None
) -> Iterator[str]:
    """List the first scores, and say how far the model can be trusted."""
    table, metrics = prediction.patients, prediction.validation
    yield f"Scored {table['probability'].count()} of {count(len(table), 'visit')}:"
    rows = table.head(_MAX_ROWS).rows()
    width = max((len(row[0]) for row in rows), default=0)
    for patient, visit, probability, decision, reason, side, warnings in rows:
        score = (
            f"not scored. {reason}"
            if probability is None
            else f"{probability:.2f}  {wording.DECISIONS[decision]:<14}"
            + f"  {side} higher" * bool(side)
        )
        known = f"  (truly {'sick' if truth[patient] else 'healthy'})" if truth else ""
        known += f"  {reason}" if reason and probability is not None else ""
        yield f"  {patient:<{width}}  visit {visit}  {score}{known}".rstrip()
        if warnings:
            yield f"  {'':<{width}}  warning: {warnings}"
    if len(table) > _MAX_ROWS:
        yield f"  and {len(table) - _MAX_ROWS} more in {out / 'patients.csv'}"
    if recalibration := metrics.get("recalibration"):
        yield recalibration["sentence"]
    yield f"The model's cross-validated AUC is {wording.interval(metrics['auc'])}."
    yield f"{wording.verdict(metrics['audit'])}. {metrics['audit']['sentence']}"
    yield wording.probes(metrics)
    yield f"Report: {out / 'report.html'}"


def measured(result: Measurements, out: Path) -> Iterator[str]:
    """List the first visits' temperatures."""
    visits = result.visits
    done = sum(bool(visit.temperatures.frames) for visit in visits)
    yield f"Measured {done:,} of {count(len(visits), 'visit')}:"
    rows = [
        (
            v.exam.patient,
            f"visit {v.exam.visit.removeprefix('visit').strip()}",
            wording.temperatures(v),
        )
        for v in visits[:_MAX_ROWS]
    ]
    yield from _table(*rows)
    if len(visits) > _MAX_ROWS:
        yield f"  and {len(visits) - _MAX_ROWS:,} more in {out / 'measurements.csv'}"
    if warned := [visit.exam.patient for visit in visits if visit.warnings]:
        yield f"The table has warnings for {name_some(dict.fromkeys(warned))}."
    yield f"Percentiles are among {result.reference}."
    yield f"Report: {out / 'report.html'}"


def inspected(facts: Mapping[str, Any]) -> Iterator[str]:
    """Describe one file."""
    yield f"{facts['rows']} rows × {facts['columns']} columns"
    unit = wording.UNITS[facts["unit"]]
    yield f"From {facts['min']:.2f} to {facts['max']:.2f} {unit}, mean {facts['mean']:.2f}"
    yield ", ".join(filter(None, (f"Format: {facts['format']}", facts["camera"], facts["date"])))
    if facts["circles"]:
        yield f"View: {facts['view']}, with confidence {facts['confidence']:.2f}"
    for circle in facts["circles"]:
        yield "The {side} breast: x {x:g}, y {y:g}, radius {radius:g}".format_map(circle)
    if not facts["circles"]:
        yield "No circles: it does not show a torso."
