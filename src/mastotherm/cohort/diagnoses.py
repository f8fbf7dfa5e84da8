"""The table of diagnoses."""

from pathlib import Path

from mastotherm.errors import ReadError, concerning, name_some
from mastotherm.tables import plain, read_table

_COLUMNS = {
    "patient": ("patient id", "patientid", "id", "subject", "subject id", "case", "paciente"),
    "diagnosis": ("label", "class", "status", "outcome", "diagnostico", "diagnose"),
}
LABELS = {
    **dict.fromkeys(("healthy", "normal", "benign", "control", "negative", "no", "false", "0"), 0),
    **dict.fromkeys(("sick", "cancer", "malignant", "positive", "yes", "true", "1"), 1),
}


def read_diagnoses(path: Path) -> dict[str, int]:
    """Each patient's label: 1 for sick, 0 for healthy. An empty diagnosis is none."""
    with concerning(path):
        rows = [row for row in read_table(path, _COLUMNS) if row["diagnosis"]]
        unknown = {
            row["diagnosis"]: row.line for row in rows if plain(row["diagnosis"]) not in LABELS
        }
        if unknown:
            words = name_some(f"{word!r} (line {line})" for word, line in unknown.items())
            raise ReadError(f"cannot tell whether {words} means sick.\nWrite healthy or sick.")
        labels: dict[str, int] = {}
        for row in rows:
            patient, label = row["patient"], LABELS[plain(row["diagnosis"])]
            if not patient:
                raise ReadError(f"line {row.line} has a diagnosis but no patient.")
            if labels.setdefault(patient, label) != label:
                raise ReadError(f"{patient} is both healthy and sick (line {row.line}).")
        if not labels:
            raise ReadError("it holds no diagnoses.")
    return labels
