"""An evaluation's tables. Each is both a CSV file and a part of the page.

Users' text is only ever in cells. An estimate has ``_low`` and ``_high`` beside it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

import polars as pl

from mastotherm.evaluation.breakdown import Part
from mastotherm.evaluation.result import Evaluation
from mastotherm.report import cohort_tables, glossary, wording
from mastotherm.statistics.confounding import CovariateTest
from mastotherm.statistics.intervals import as_columns
from mastotherm.statistics.metrics import SPECIFICITY

Tables = dict[str, pl.DataFrame]


def evaluation_tables(evaluation: Evaluation) -> Tables:
    """By name. One with nothing to say has no rows."""
    return {
        "metrics": _metrics(evaluation),
        "audit": _frame(map(_check, evaluation.audit.findings)),
        "flow": cohort_tables.flow(evaluation),
        "left_out": cohort_tables.left_out(evaluation),
        "cohort": cohort_tables.cohort(evaluation),
        "checks": cohort_tables.checks(evaluation),
        "confusion": _confusion(evaluation),
        **evaluation.curves,
        "views": _frame(map(_part, _views(evaluation))),
        "subgroups": _frame(map(_part, evaluation.subgroups)),
        "families": _importance(evaluation, "family", glossary.describe_family),
        "filters": _importance(evaluation, "filter", glossary.describe_filter),
        "features": _importance(evaluation, "feature", glossary.describe_feature),
    }


def _metrics(evaluation: Evaluation) -> pl.DataFrame:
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


def _check(check: CovariateTest) -> dict[str, Any]:
    matched = check.matched
    return {
        "covariate": check.name,
        "known": check.known,
        **as_columns("auc", check.auc),
        "adjusted_p": check.p,
        "predicts": check.predicts,
        **as_columns("matched_auc", matched.auc if matched else None),
        **{key: getattr(matched, key, None) for key in ("pairs", "sick", "healthy", "caliper")},
        "verdict": matched and str(matched.verdict),
    }


def _confusion(evaluation: Evaluation) -> pl.DataFrame:
    return _frame(
        {
            "diagnosis": diagnosis,
            **{
                name.replace(" ", "_"): len(evaluation.patients.filter(label=label, decision=call))
                for call, name in wording.DECISIONS.items()
            },
        }
        for label, diagnosis in wording.LABELS.items()
    )


def _views(evaluation: Evaluation) -> Iterator[Part]:
    whole = Part(
        by="images",
        name="all of a patient's, together",
        **evaluation.classes,
        metrics=evaluation.metrics,
    )
    yield whole
    yield replace(whole, name="a single one", metrics=evaluation.single_image)
    yield from evaluation.views
    for part in filter(None, evaluation.groups_apart.values()):
        yield replace(part, name=f"{part.name} (does not vote)")


def _part(part: Part) -> dict[str, Any]:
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
