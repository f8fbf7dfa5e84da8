"""Who a patient is and how she was examined: all that the audit checks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, mode

from mastotherm.cohort.covariates import column_name, covariates_of
from mastotherm.cohort.patients import Record
from mastotherm.methods import Patient
from mastotherm.methods.patients import DATE
from mastotherm.methods.voting import voting_groups
from mastotherm.regions.circle_files import DRAWN, LOCATED
from mastotherm.statistics.variables import Value
from mastotherm.study.measuring import Measurement
from mastotherm.tables import plain


def with_circumstances(
    patients: Sequence[Patient],
    measured: Sequence[Measurement],
    records: Mapping[str, Record],
    drawn: Collection[int],
) -> list[Patient]:
    """What differs between images is taken from those that vote."""
    by_number = {each.image.id: each for each in measured}
    visits: dict[str, set[str]] = {}
    for each in measured:
        visits.setdefault(each.image.identity.patient, set()).add(each.image.identity.visit)
    first = {patient.id: by_number[patient.frames[0].number].image for patient in patients}
    covariates = covariates_of({name: records[name].at(first[name].identity) for name in first})
    voters, described = voting_groups(patients), []
    for patient in patients:
        frames = patient.only(voters).frames or patient.frames
        own = [by_number[frame.number] for frame in frames]
        known: dict[str, Value | None] = {
            DATE: patient.date,
            **_of_images(own),
            "frame count": len(frames),
            "visit count": len(visits[patient.id]),
            "available views": ", ".join(sorted(patient.groups)),
            "origin of circles": DRAWN if any(f.number in drawn for f in frames) else LOCATED,
        }
        for name, values in covariates.items():
            known[column_name(name, taken=plain(name) in known)] = values.get(patient.id)
        described.append(
            replace(
                patient,
                circumstances={name: value for name, value in known.items() if value is not None},
                skin=_mean(each.image.content.skin for each in own),
            )
        )
    return described


def _of_images(own: Sequence[Measurement]) -> dict[str, Value | None]:
    contents = [each.image.content for each in own]
    return {
        "camera": mode(content.camera for content in contents),
        "file format": mode(", ".join(filter(None, (c.format, c.dialect))) for c in contents),
        "resolution": mode(f"{content.columns} × {content.rows}" for content in contents),
        "room temperature": _mean(content.room for content in contents),
        # A breast's diameter, as a share of the picture's shorter edge.
        "framing": _mean(
            2 * circle.radius / min(each.image.content.rows, each.image.content.columns)
            for each in own
            for circle in each.circles.values()
        ),
    }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 3) if known else None
