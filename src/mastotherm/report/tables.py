"""An evaluation's tables. Each is both a CSV file and a part of the page.

Users' text is only ever in cells. An estimate has ``_low`` and ``_high`` beside it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

import polars as pl

from mastotherm.evaluation.assessment import Assessment
from mastotherm.evaluation.audit.comparators import Comparator
from mastotherm.evaluation.breakdown import Part
from mastotherm.evaluation.dataset import NOT_SELECTED
from mastotherm.evaluation.result import Evaluation
from mastotherm.quality.checks import Finding, Kind
from mastotherm.report import glossary, wording
from mastotherm.report.baseline import baseline_table
from mastotherm.statistics.intervals import as_columns
from mastotherm.statistics.matching import CovariateTest
from mastotherm.statistics.metrics import SPECIFICITY

Tables = dict[str, pl.DataFrame]


def assessment_tables(result: Assessment) -> Tables:
    """Return the tables that any scores have, by name. One that does not apply has no rows."""
    return {
        "metrics": _metrics(result),
        "audit": _frame(map(_covariate_row, result.audit.findings)),
        "comparators": _frame(map(_comparator_row, result.comparators)),
        "flow": _flow(result),
        "left_out": _left_out(result),
        "cohort": baseline_table(result),
        "checks": _quality_checks(result),
        "confusion": _confusion(result),
        **result.curves,
        "subgroups": _frame(map(_part_row, result.subgroups)),
    }


def evaluation_tables(evaluation: Evaluation) -> Tables:
    """Return those tables, and the ones that need the method."""
    return {
        **assessment_tables(evaluation),
        "probes": _frame(map(asdict, evaluation.probes.changes if evaluation.probes else ())),
        "views": _frame(map(_part_row, _views(evaluation))),
        "families": _importance(evaluation, "family", glossary.describe_family),
        "filters": _importance(evaluation, "filter", glossary.describe_filter),
        "features": _importance(evaluation, "feature", glossary.describe_feature),
    }


def _metrics(evaluation: Assessment) -> pl.DataFrame:
    prevalence = f"at {wording.percent(evaluation.prevalence)} prevalence"
    names = {
        **wording.METRIC_NAMES,
        "sensitivity_at_90_specificity": "Sensitivity at "
        f"{wording.percent(SPECIFICITY)} specificity",
        "ppv": f"Positive predictive value {prevalence}",
        "npv": f"Negative predictive value {prevalence}",
        "brier": "Brier score (lower is better)",
    }
    return _frame(
        {"metric": key, "description": name, **asdict(evaluation.metrics[key])}
        for key, name in names.items()
    )


def _covariate_row(test: CovariateTest) -> dict[str, Any]:
    matched = test.matched
    return {
        "covariate": test.name,
        "known": test.known,
        **as_columns("auc", test.auc),
        "adjusted_p": test.p,
        "predicts": test.predicts,
        **as_columns("matched_auc", matched.auc if matched else None),
        **{key: getattr(matched, key, None) for key in ("pairs", "sick", "healthy", "caliper")},
        "verdict": matched and str(matched.verdict),
        "suspect": test.suspect,
    }


def _comparator_row(test: Comparator) -> dict[str, Any]:
    row = {"comparator": test.name, "healthy": test.healthy, "sick": test.sick}
    for name in ("alone", "thermogram", "both", "gain"):
        row |= as_columns(name, getattr(test, name))
    return row


def _confusion(evaluation: Assessment) -> pl.DataFrame:
    columns: dict[str, list[Any]] = {"diagnosis": list(wording.LABELS.values())}
    for decision, name in wording.DECISIONS.items():
        labels = evaluation.patients.filter(decision=decision)["label"].to_list()
        columns[name.replace(" ", "_")] = [labels.count(label) for label in wording.LABELS]
    return pl.DataFrame(columns)


def _views(evaluation: Evaluation) -> Iterator[Part]:
    together = "all of a patient's, together"
    whole = Part(by="images", name=together, **evaluation.classes, metrics=evaluation.metrics)
    yield whole
    yield replace(whole, name="a single one", metrics=evaluation.single_image)
    yield from evaluation.views
    for part in filter(None, evaluation.groups_apart.values()):
        yield replace(part, name=f"{part.name} (does not vote)")


def _part_row(part: Part) -> dict[str, Any]:
    row = {"by": part.by, "name": part.name, "healthy": part.healthy, "sick": part.sick}
    for metric in wording.METRIC_NAMES:
        row |= as_columns(metric, part.metrics.get(metric))
    return row


def _importance(evaluation: Evaluation, by: str, describe: Callable[[str], str]) -> pl.DataFrame:
    shares = evaluation.importance.group_by(by, maintain_order=True).agg(pl.sum("share"))
    return _frame(
        {by: name, "description": describe(name), "share": share}
        for name, share in shares.sort("share", descending=True, maintain_order=True).rows()
    )


def _frame(rows: Iterable[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), infer_schema_length=None)


def _flow(evaluation: Assessment) -> pl.DataFrame:
    """Count the patients at each step, from everyone in the study to those who were scored."""
    reasons = Counter(_left_out(evaluation)["kind"])
    classes, trained = evaluation.classes, len(evaluation.trained_only)
    rows = [
        (
            "in the study" if isinstance(evaluation, Evaluation) else "in the table",
            None,
            reasons.total() + trained + sum(classes.values()),
        ),
        *(("left out", kind, patients) for kind, patients in reasons.most_common()),
        *[("only trained on", None, trained)] * bool(trained),
        *(("scored", diagnosis, patients) for diagnosis, patients in classes.items()),
    ]
    return pl.DataFrame(rows, {"step": str, "detail": str, "patients": int}, orient="row")


def _left_out(evaluation: Assessment) -> pl.DataFrame:
    """List who was left out and why, including patients with a diagnosis but no images."""
    findings = evaluation.cohort.findings
    reasons = {each.patient: each.message for each in findings if each.kind is Kind.NO_IMAGES}
    reasons |= evaluation.cohort.left_out
    kinds = {
        each.patient: "set aside by hand" if each.kind is Kind.MANUAL else each.kind.phrase
        for each in reversed(findings)
        if each.patient in reasons and _explains(each, reasons[each.patient])
    }
    kinds |= {name: "not selected" for name, why in reasons.items() if NOT_SELECTED in why}
    rows = [(name, kinds.get(name, "could not be scored"), why) for name, why in reasons.items()]
    return pl.DataFrame(rows, dict.fromkeys(("patient", "kind", "reason"), str), orient="row")


def _explains(finding: Finding, reason: str) -> bool:
    """Tell whether the reason quotes the finding, however the lines were wrapped."""
    return "".join(finding.message.split()) in "".join(reason.split())


def _quality_checks(evaluation: Assessment) -> pl.DataFrame:
    rows = [
        (each.patient, each.image, each.kind.phrase, each.message, each.excluded)
        for each in evaluation.cohort.findings
    ]
    schema = {"patient": str, "image": str, "kind": str, "message": str, "excluded": bool}
    return pl.DataFrame(rows, schema, orient="row")
