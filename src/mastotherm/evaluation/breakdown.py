"""The same scores in parts: by subgroup, by view, by single image and by feature."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from mastotherm.evaluation.scores import Scores
from mastotherm.features.catalogue import family_and_filter
from mastotherm.models.patients import Patient, Score, variables_of, vote
from mastotherm.statistics.intervals import Estimate, average
from mastotherm.statistics.metrics import basic_metrics
from mastotherm.statistics.variables import Variable

SMALLEST_SUBGROUP = 10  # patients
_BANDS = 3
_MAX_SUBGROUPS = 50  # of one covariate; the largest are shown

Metrics = Mapping[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class Part:
    """Some of the patients, or some of their images."""

    by: str
    name: str
    healthy: int
    sick: int
    #: Those of AUC, accuracy, sensitivity and specificity that its classes allow.
    metrics: Metrics

    def to_json(self) -> dict[str, Any]:
        """Return it as it stands in ``metrics.json``."""
        fields = asdict(self)
        return {**{name: fields[name] for name in fields if name != "metrics"}, **fields["metrics"]}


def over_repeats(repeats: Iterable[Metrics]) -> dict[str, Estimate]:
    """Average each metric over the repeats."""
    listed = list(repeats)
    return {name: average(each[name] for each in listed) for name in listed[0]}


def part_of(held_out: Scores, chosen: Sequence[int], *, by: str, name: str) -> Part:
    """Return the figures of the patients at these positions."""
    own = held_out.take(chosen)
    labels, repeats = own.labels, zip(own.probabilities, own.decisions, strict=True)
    reused = held_out.reused * len(chosen) / len(held_out.patients)
    metrics = over_repeats(basic_metrics(labels, *repeat, reused=reused) for repeat in repeats)
    if metrics.pop("auc", None) and own.pairs.count:
        areas = (own.pairs.auc(each, reused=reused) for each in own.probabilities)
        metrics = {"auc": average(areas), **metrics}
    sick = int(labels.sum())
    return Part(by=by, name=name, healthy=len(labels) - sick, sick=sick, metrics=metrics)


def subgroups(held_out: Scores, *, anonymous: bool) -> Iterator[Part]:
    """Yield the figures of each covariate's categories, or of its thirds.

    A range ends at two patients' own values, so anonymous ranges are only numbered.
    """
    for by, variable in variables_of(held_out.patients).items():
        levels = variable.levels(_BANDS)
        for level in np.sort(np.argsort(-np.bincount(levels), kind="stable")[:_MAX_SUBGROUPS]):
            chosen = np.flatnonzero(levels == level).tolist()
            if SMALLEST_SUBGROUP <= len(chosen) < len(levels):
                own = variable.take(chosen)
                name = f"range {level + 1}" if anonymous and own.numbers is not None else _span(own)
                yield part_of(held_out, chosen, by=by, name=name)


def _span(variable: Variable) -> str:
    values: list[Any] = [value for value in variable.values if value is not None]
    ends = (min(values), max(values)) if values else ("unknown",)
    written = (
        f"{end:%Y-%m}" if variable.is_date else end if isinstance(end, str) else f"{end:.4g}"
        for end in ends
    )
    return " to ".join(dict.fromkeys(written))


def view_alone(held_out: Scores, group: str, *, by_vote: bool) -> Part:
    """Return the figures as if each patient had only this view group's images."""

    def narrowed(patient: Patient, score: Score) -> Score | None:
        patient = patient.without(score.declined)
        own = [p for f, p in zip(patient.frames, score.frames, strict=True) if f.group == group]
        if not own:
            return None
        voted = vote(patient.only([group]), own)
        return voted if by_vote else replace(voted, decision=voted.probability > score.threshold)

    scores: list[Any] = [
        list(map(narrowed, held_out.patients, each, strict=True)) for each in held_out.scores
    ]
    chosen = [index for index, own in enumerate(zip(*scores, strict=True)) if all(own)]
    return part_of(replace(held_out, scores=scores), chosen, by="view", name=group)


def single_image(held_out: Scores) -> dict[str, Estimate]:
    """Return what one image of a patient, drawn at random, would score."""
    repeats = (list(zip(held_out.patients, repeat, strict=True)) for repeat in held_out.scores)
    metrics = over_repeats(
        basic_metrics(
            [patient.label or 0 for patient, score in repeat for _ in score.frames],
            [each for _, score in repeat for each in score.frames],
            [each > score.threshold for _, score in repeat for each in score.frames],
            [each for patient, score in repeat for each in patient.without(score.declined).shares],
            reused=held_out.reused,
        )
        for repeat in repeats
    )
    # Over all folds together, its AUC would have the bias that the headline avoids.
    return {name: metrics[name] for name in metrics if not (name == "auc" and held_out.within)}


def importance(held_out: Scores, names: Sequence[str]) -> pl.DataFrame:
    """Return ``feature, family, filter, share``, the largest first, if the classifier can say."""
    total = held_out.importance.sum()
    rows = [
        (name, *family_and_filter(name), size / total)
        for name, size in zip(names, held_out.importance.tolist(), strict=True)
        if total
    ]
    schema = {"feature": str, "family": str, "filter": str, "share": float}
    return pl.DataFrame(rows, schema, orient="row").sort(
        "share", descending=True, maintain_order=True
    )
