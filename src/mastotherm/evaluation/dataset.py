"""From measured exams to the patients who take part in an evaluation, with their covariates."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from mastotherm.core.display import Facts, Summarised
from mastotherm.core.exams import Exam
from mastotherm.core.options import ImagingProtocol, Role, VisitRule
from mastotherm.core.text import plain
from mastotherm.core.types import LOCATED
from mastotherm.evaluation.describing import imaging_of, mean, names_beside
from mastotherm.io.cohort.covariates import DATE, Column, column_name, covariates_of
from mastotherm.io.cohort.where import selected
from mastotherm.models.distribution import UNFAMILIAR, unsuited
from mastotherm.models.patients import Frame, Patient, Probed, groups_of, patient_of, voting_groups
from mastotherm.pipeline.measuring import Measured, Measurement, decline, reasons
from mastotherm.quality.checks import Finding
from mastotherm.quality.policy import Checked

NOT_SELECTED = "she was not selected"
_VISITS = {"earliest": slice(1), "latest": slice(-1, None), "all": slice(None)}


@dataclass(frozen=True)
class Selection:
    """Which visits, patients and images take part."""

    visits: str = "earliest"
    #: An expression of covariates, as in ``age >= 50``.
    where: str | None = None
    protocol: str | None = None

    def __post_init__(self) -> None:
        VisitRule(self.visits)
        if self.protocol is not None:
            ImagingProtocol(self.protocol)


@dataclass(frozen=True, kw_only=True, repr=False)
class Cohort(Summarised):
    """The patients who take part in an evaluation, and why the others do not."""

    patients: Sequence[Patient]
    #: Why each of the study's other patients does not take part.
    left_out: Mapping[str, str] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    circles: str = LOCATED
    selection: Selection = Selection()
    #: Of the columns to which the user gave one.
    roles: Mapping[str, Role] = field(default_factory=dict)
    locator_dice: Mapping[str, float] = field(default_factory=dict)
    synthetic: bool = False
    #: By patient, one of her images under each probe.
    probed: Mapping[str, Probed] = field(default_factory=dict)

    def _facts(self) -> Facts:
        return {
            "patients": len(self.patients),
            "left out": len(self.left_out),
            "circles": self.circles,
        }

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

    def with_columns(self, columns: Mapping[str, Column], roles: Mapping[str, Role]) -> Cohort:
        """Return it with a table's columns among the covariates, over an earlier table's."""
        ours = [patient.covariates for patient in self.patients]
        names = names_beside(ours, [*columns, *roles])

        def described(patient: Patient) -> Patient:
            own = {
                names[n]: cells[patient.id] for n, cells in columns.items() if patient.id in cells
            }
            return replace(patient, covariates={**patient.covariates, **own})

        return replace(
            self,
            patients=list(map(described, self.patients)),
            roles={**self.roles, **{names[n]: role for n, role in roles.items()}},
        )

    def selected(self) -> Cohort:
        """Return it without the patients whom ``where`` rejects, and without ignored columns."""
        where, patients = self.selection.where, self.patients
        chosen = None if where is None else selected(where, {p.id: p.covariates for p in patients})
        kept, left_out = [], dict(self.left_out)
        for patient in patients:
            if chosen is None or patient.id in chosen:
                own = patient.covariates.items()
                shown = {name: v for name, v in own if self.roles.get(name) is not Role.IGNORE}
                kept.append(replace(patient, covariates=shown))
            else:
                left_out[patient.id] = f"{NOT_SELECTED} by --where."
        return replace(self, patients=kept, left_out=left_out)

    def leaving_out(self, declined: Mapping[str, str]) -> Cohort:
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
        checked: Checked,
        selection: Selection,
        roles: Mapping[str, Role],
        drawn: Collection[int],
        **facts: Any,
    ) -> Self:
        """Select visits and patients. ``drawn`` are the images on which a person drew circles."""
        seen = {exam: patient_of(exam, measured[exam]) for exam in measured}
        groups, reasons_of = groups_of(list(seen.values())), dict(checked.left_out)
        sources: dict[Frame, tuple[Exam, Measurement]] = {}
        exams, usable = defaultdict(list), defaultdict(list)
        for exam, patient in seen.items():
            own = [each for each in measured[exam] if not each.refusal]
            sources |= {f: (exam, each) for f, each in zip(patient.frames, own, strict=True)}
            exams[exam.patient].append(exam)
            # Were she to count as lacking the frontal view, that view might lose its vote.
            declined = unsuited(patient, groups) if exam.absent else {}
            if exam.patient not in checked.left_out and patient.without(declined).frames:
                usable[exam.patient].append(patient.without(declined))
            else:
                refused = decline(measured[exam], declined)
                reasons_of.setdefault(exam.patient, reasons(refused))
        patients = _choose_visits(list(usable.values()), _VISITS[selection.visits])
        alike = defaultdict(list)
        for first, second in checked.look_alikes:
            alike[second].append(first)
        patients = [replace(patient, look_alikes=alike[patient.id]) for patient in patients]
        cohort = Cohort(
            findings=checked.findings,
            patients=_with_imaging(patients, sources, exams, drawn),
            left_out={name: why for name, why in reasons_of.items() if name not in usable},
            selection=selection,
            **facts,
        )
        columns = covariates_of({p.id: sources[p.frames[0]][0].covariates for p in patients})
        columns = {column_name(name, taken=plain(name) == DATE): columns[name] for name in columns}
        return cls(cohort.with_columns(columns, roles).selected(), sources)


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


def _with_imaging(
    patients: Sequence[Patient],
    sources: Mapping[Frame, tuple[Exam, Measurement]],
    exams: Mapping[str, Sequence[Exam]],
    drawn: Collection[int],
) -> list[Patient]:
    """What differs between a patient's images is taken from those that vote."""
    voters, described = voting_groups(patients), []
    for patient in patients:
        own = [sources[frame][1] for frame in patient.only(voters).frames or patient.frames]
        known = {**patient.covariates, **imaging_of(own, patient.groups, exams[patient.id], drawn)}
        covariates = {name: value for name, value in known.items() if value is not None}
        skin = mean(each.image.scan.skin for each in own)
        described.append(replace(patient, covariates=covariates, skin=skin))
    return described
