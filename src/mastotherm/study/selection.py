"""From measured images to visits, and to the patients who take part in an evaluation."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mastotherm.cohort.names import natural_order
from mastotherm.cohort.patients import Record
from mastotherm.methods import Patient
from mastotherm.methods.patients import DATE
from mastotherm.methods.voting import voting_groups
from mastotherm.scoring.prediction import Visit, reasons
from mastotherm.study.measuring import Measurement
from mastotherm.study.records import Image

VISIT_RULES = {"earliest": slice(1), "latest": slice(-1, None), "all": slice(None)}


def visits_of(measurements: Sequence[Measurement], records: Mapping[str, Record]) -> list[Visit]:
    """Patient by patient, and by date: visit numbers are not always in that order."""
    by_visit = defaultdict(list)
    for each in measurements:
        by_visit[each.image.identity.patient, each.image.identity.visit].append(each)
    visits = [
        Visit(
            name=name,
            patient=Patient(
                id=patient,
                frames=[each.frame() for each in taken if not each.refusal],
                circumstances=_dated([each.image for each in taken], records[patient]),
            ),
            refused={each.image.name: each.refusal for each in taken if each.refusal},
        )
        for (patient, name), taken in by_visit.items()
    ]
    return sorted(
        visits,
        key=lambda visit: (
            natural_order(visit.patient.id),
            visit.patient.date or datetime.date.max,
            natural_order(visit.name),
        ),
    )


def choose_patients(
    visits: Sequence[Visit], records: Mapping[str, Record], barred: Mapping[str, str], rule: str
) -> tuple[list[Patient], dict[str, str]]:
    """The patients with a usable visit who are not barred, and why each other one is left out."""
    by_patient = defaultdict(list)
    for visit in visits:
        by_patient[visit.patient.id].append(visit)
    usable, left_out = [], {}
    for name, own in by_patient.items():
        seen = [replace(v.patient, label=records[name].label) for v in own if v.patient.frames]
        if name in barred or not seen:
            left_out[name] = barred.get(name) or reasons(own[0].refused)
        else:
            usable.append(seen)
    # A visit without a view that votes must not stand in the way of one with it.
    voters = set(voting_groups([_joined(own[VISIT_RULES[rule]]) for own in usable]))
    voting = ([visit for visit in own if visit.groups & voters] or own for own in usable)
    return [_joined(own[VISIT_RULES[rule]]) for own in voting], left_out


def _joined(visits: Sequence[Patient]) -> Patient:
    """Their date is their mean, so that the audit sees a class that kept coming back."""
    days = [visit.date.toordinal() for visit in visits if visit.date]
    return replace(
        visits[0],
        frames=[frame for visit in visits for frame in visit.frames],
        circumstances={DATE: datetime.date.fromordinal(sum(days) // len(days))} if days else {},
    )


def _dated(images: Sequence[Image], record: Record) -> dict[str, datetime.date]:
    """Cameras' clocks are trusted least."""
    dates = [
        d for i in images if (d := i.identity.date or record.at(i.identity).date or i.content.date)
    ]
    return {DATE: min(dates)} if dates else {}
