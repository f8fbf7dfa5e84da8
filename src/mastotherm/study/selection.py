"""From measured images to visits, and to the patients who take part in an evaluation."""

import datetime
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mastotherm.cohort.names import natural_order
from mastotherm.methods import Patient
from mastotherm.scoring.prediction import Visit, reasons
from mastotherm.study.measuring import Measurement

VISIT_RULES = {"earliest": slice(1), "latest": slice(-1, None), "all": slice(None)}


def visits_of(measurements: Sequence[Measurement]) -> list[Visit]:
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
                date=min(filter(None, (each.image.identity.date for each in taken)), default=None),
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


def refuse_copies(
    measurements: Sequence[Measurement], labels: Mapping[str, int]
) -> list[Measurement]:
    """A picture counts once, or it could sit on both sides of a fold.

    Under two diagnoses it does not count at all, since either could be the wrong one.
    """
    copies = defaultdict(list)
    for each in measurements:
        if each.image.identity.patient in labels:
            copies[each.image.content.digest].append(each.image)
    refusals = {}
    for first, *others in copies.values():
        refusals.update(dict.fromkeys(others, f"it has the same pixels as {first.name}."))
        if len({labels[image.identity.patient] for image in (first, *others)}) > 1:
            refusals[first] = (
                f"it has the same pixels as {others[0].name}, under another diagnosis."
            )
    return [
        replace(m, refusal=refusals[m.image]) if m.image in refusals else m for m in measurements
    ]


def choose_patients(
    visits: Sequence[Visit], labels: Mapping[str, int], rule: str
) -> tuple[list[Patient], dict[str, str]]:
    """The diagnosed patients with a usable visit, and why each of the others is left out."""
    by_patient = defaultdict(list)
    for visit in visits:
        by_patient[visit.patient.id].append(visit)
    patients, left_out = [], {}
    for name, own in by_patient.items():
        chosen = [visit.patient for visit in own if visit.patient.frames][VISIT_RULES[rule]]
        if name not in labels:
            left_out[name] = "she has no diagnosis."
        elif not chosen:
            left_out[name] = reasons(own[0].refused)
        else:
            frames = [frame for visit in chosen for frame in visit.frames]
            patients.append(replace(chosen[0], frames=frames, label=labels[name]))
    return patients, left_out
