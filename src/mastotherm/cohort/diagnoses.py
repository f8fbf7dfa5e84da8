"""The table of diagnoses: a row for each patient, visit or image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mastotherm.cohort.labels import is_blank
from mastotherm.errors import concerning
from mastotherm.options import TableOptions
from mastotherm.tables import plain, read_table

_PATIENT = (
    *("patient", "patient id", "patientid", "patient no", "patient number", "patient code"),
    *("id paciente", "paciente", "subject", "subject id", "id", "case", "case id"),
)
_IMAGE = ("image", "file", "filename", "file name", "path", "image name", "image path")
_DIAGNOSIS = ("diagnosis", "diagnostico", "diagnose", "dx", "label", "class", "status", "outcome")
_BREASTS = [
    (side, f"{side} breast", f"{side} diagnosis", f"diagnosis {side}") for side in ("left", "right")
]
_DATE = (
    *("date", "exam date", "date of exam", "examination date", "visit date", "study date"),
    *("data", "data do exame", "fecha", "datum"),
)
_NOT_COVARIATES = ("legend", "key")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row, as written. Its words are judged only once it is known to have images."""

    line: int
    patient: str
    image: str
    #: One word, or one for each breast.
    diagnoses: Sequence[str]
    visit: str
    view: str
    date: str
    covariates: Mapping[str, str]


def read_entries(path: Path, options: TableOptions) -> list[Entry]:
    patient_names = (plain(options.patient_column),) if options.patient_column else _PATIENT
    diagnosis_names = (plain(options.diagnosis_column),) if options.diagnosis_column else _DIAGNOSIS

    def is_header(names: set[str]) -> bool:
        by_breast = not options.diagnosis_column and all(map(names.intersection, _BREASTS))
        who = names.intersection(patient_names if options.patient_column else _PATIENT + _IMAGE)
        return bool(who and (by_breast or names.intersection(diagnosis_names)))

    with concerning(path):
        table = read_table(
            path,
            is_header,
            "It needs a header row with patient and diagnosis. If yours has other names, give "
            "them with --patient-column and --diagnosis-column.",
        )
        whole = table.column(*diagnosis_names)
        diagnoses = [whole] if whole else [table.column(*names) for names in _BREASTS]
        patient, image, date = (table.column(*names) for names in (patient_names, _IMAGE, _DATE))
        visit, view = table.column("visit"), table.column("view")
    # A diagnosis under another name is no covariate.
    used = {patient, image, date, visit, view, *diagnoses, *(names[0] for names in _BREASTS)}
    covariates = [name for name in table.titles if name not in {*used, *_NOT_COVARIATES}]
    return [
        Entry(
            line=row.line,
            patient=row[patient],
            image=row[image],
            diagnoses=[row[column] for column in diagnoses if not is_blank(row[column])],
            visit=row[visit],
            view=row[view],
            date="" if is_blank(row[date]) else row[date],
            covariates={
                table.titles[name]: row[name] for name in covariates if not is_blank(row[name])
            },
        )
        for row in table.rows
        if row[patient] or row[image]
    ]
