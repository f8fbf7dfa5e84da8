"""From measured exams to the patients who take part in an evaluation, with their covariates."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, mode
from typing import Any, Self

from mastotherm.core.exams import Exam
from mastotherm.core.types import DRAWN, LOCATED
from mastotherm.io.cohort.covariates import column_name, covariates_of
from mastotherm.io.tables import plain
from mastotherm.models.distribution import UNFAMILIAR, unsuited
from mastotherm.models.patients import (
    DATE,
    Frame,
    Patient,
    Probed,
    groups_of,
    patient_of,
    voting_groups,
)
from mastotherm.models.prediction import reasons
from mastotherm.pipeline.measuring import Measured, Measurement, decline
from mastotherm.quality.checks import Finding
from mastotherm.statistics.variables import Value

_VISITS = {"earliest": slice(1), "latest": slice(-1, None), "all": slice(None)}


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """The patients who take part in an evaluation, and why the others do not."""

    patients: Sequence[Patient]
    #: Why each of the study's other patients does not take part.
    left_out: Mapping[str, str] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    circles: str = LOCATED
    visits: str = "earliest"
    locator_dice: Mapping[str, float] = field(default_factory=dict)
    synthetic: bool = False
    #: By patient, one of her images under each probe.
    probed: Mapping[str, Probed] = field(default_factory=dict)

    @cached_property
    def groups(self) -> list[str]:
        """The view groups that vote."""
        return voting_groups(self.patients)

    @cached_property
    def voters(self) -> list[Patient]:
        return self.having(self.groups)

    def having(self, groups: Sequence[str]) -> list[Patient]:
        """Return everyone with images in these view groups, with only those images."""
        return [patient.only(groups) for patient in self.patients if patient.groups & set(groups)]

    def leaving_out(self, declined: Mapping[str, str]) -> "Cohort":
        """Return it with these further reasons, and one for each patient who has no voting view."""
        silent = (patient.id for patient in self.patients if not patient.groups & set(self.groups))
        no_vote = dict.fromkeys(silent, "none of her images is in a view that votes.")
        return replace(self, left_out={**no_vote, **declined, **self.left_out})

    @property
    def unfamiliar(self) -> int:
        """How many patients were declined as unlike the training images."""
        return sum(UNFAMILIAR in reason for reason in self.left_out.values())


@dataclass(frozen=True, eq=False)
class Dataset:
    """A cohort, and where each of its frames came from."""

    cohort: Cohort
    sources: Mapping[Frame, tuple[Exam, Measurement]]

    @classmethod
    def of(
        cls,
        measured: Measured,
        left_out: Mapping[str, str],
        visits: str,
        drawn: Collection[int],
        **facts: Any,
    ) -> Self:
        """Choose the visits that count. ``drawn`` are the images on which a person drew circles."""
        seen = {exam: patient_of(exam, measured[exam]) for exam in measured}
        groups, reasons_of = groups_of(list(seen.values())), dict(left_out)
        sources: dict[Frame, tuple[Exam, Measurement]] = {}
        exams, usable = defaultdict(list), defaultdict(list)
        for exam, patient in seen.items():
            own = [each for each in measured[exam] if not each.refusal]
            sources |= {f: (exam, each) for f, each in zip(patient.frames, own, strict=True)}
            exams[exam.patient].append(exam)
            # Were she to count as lacking the frontal view, that view might lose its vote.
            declined = unsuited(patient, groups) if exam.absent else {}
            if exam.patient not in left_out and patient.without(declined).frames:
                usable[exam.patient].append(patient.without(declined))
            else:
                refused = decline(measured[exam], declined)
                reasons_of.setdefault(exam.patient, reasons(refused))
        patients = _choose_visits(list(usable.values()), _VISITS[visits])
        cohort = Cohort(
            patients=_with_covariates(patients, sources, exams, drawn),
            left_out={name: why for name, why in reasons_of.items() if name not in usable},
            visits=str(visits),
            **facts,
        )
        return cls(cohort, sources)


def _choose_visits(patients: Sequence[Sequence[Patient]], chosen: slice) -> list[Patient]:
    # A visit that cannot be scored must not stand in the way of one that can.
    voters = voting_groups([_joined(visits[chosen]) for visits in patients])
    able = ([v for v in own if len(unsuited(v, voters)) < len(v.frames)] or own for own in patients)
    return [_joined(visits[chosen]) for visits in able]


def _joined(visits: Sequence[Patient]) -> Patient:
    """Their date is their mean, so that the audit sees a class that kept coming back."""
    days = [visit.date.toordinal() for visit in visits if visit.date]
    return replace(
        visits[0],
        frames=[frame for visit in visits for frame in visit.frames],
        covariates={DATE: datetime.date.fromordinal(sum(days) // len(days))} if days else {},
    )


def _with_covariates(
    patients: Sequence[Patient],
    sources: Mapping[Frame, tuple[Exam, Measurement]],
    exams: Mapping[str, Sequence[Exam]],
    drawn: Collection[int],
) -> list[Patient]:
    """All that the audit checks. What differs between images is taken from those that vote."""
    columns = covariates_of({p.id: sources[p.frames[0]][0].covariates for p in patients})
    voters, described = voting_groups(patients), []
    for patient in patients:
        own = [sources[frame][1] for frame in patient.only(voters).frames or patient.frames]
        scans = [each.image.scan for each in own]
        known: dict[str, Value | None] = {
            DATE: patient.date,
            "camera": mode(scan.camera for scan in scans),
            "file format": mode(", ".join(filter(None, (s.format, s.dialect))) for s in scans),
            "resolution": mode(f"{scan.columns} × {scan.rows}" for scan in scans),
            "room temperature": _mean(scan.room for scan in scans),
            # A breast's diameter, as a share of the picture's shorter edge.
            "framing": _mean(
                2 * c.radius / min(m.image.scan.shape) for m in own for c in m.circles.values()
            ),
            "frame count": len(own),
            "visit count": len(exams[patient.id]),
            "available views": ", ".join(sorted(patient.groups)),
            "origin of circles": DRAWN if any(m.image.id in drawn for m in own) else LOCATED,
        }
        for name, values in columns.items():
            known[column_name(name, taken=plain(name) in known)] = values.get(patient.id)
        covariates = {name: value for name, value in known.items() if value is not None}
        described.append(replace(patient, covariates=covariates, skin=_mean(s.skin for s in scans)))
    return described


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 3) if known else None
