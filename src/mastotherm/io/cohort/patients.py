"""Joining what paths and the table say into patients."""

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mastotherm.core.errors import concerning
from mastotherm.core.exams import BY_ROW, HEALTHY, SICK, Diagnosis, Identity
from mastotherm.core.options import TableOptions
from mastotherm.core.text import fold
from mastotherm.core.types import Side
from mastotherm.io.cohort.covariates import DATE
from mastotherm.io.cohort.dates import parse_dates
from mastotherm.io.cohort.diagnoses import Entry, check_words, label_of, row_label
from mastotherm.io.cohort.lookup import match_patients
from mastotherm.io.cohort.names import timed, view_named
from mastotherm.io.cohort.sides import (
    affected_sides,
    are_breasts,
    check_affected,
    have_side_diagnoses,
    side_labels,
)

_WORD = {HEALTHY: "healthy", SICK: "sick"}


@dataclass(frozen=True, kw_only=True)
class VisitRow:
    """One of a patient's several rows in the table."""

    visit: str
    date: datetime.date | None
    covariates: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Record:
    """What is known of a patient apart from her images."""

    #: The sorted labels that the table gives her, and those that her folders give her.
    table: Sequence[int] = ()
    folders: Sequence[int] = ()
    #: The label of each breast, where the table gives one.
    sides: Mapping[Side, int] = field(default_factory=dict)
    date: datetime.date | None = None
    covariates: Mapping[str, str] = field(default_factory=dict)
    visits: Sequence[VisitRow] = ()
    #: The path of the table that gave each covariate, and the date.
    sources: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, str]:
        """Each column in which she has a value, with its source. Format 2 recorded none."""
        names = [*self.covariates, *([DATE] if self.date else [])]
        return {name: self.sources.get(name, "") for name in names}

    def at(self, identity: Identity) -> Record:
        """Return a copy with the date and covariates of an image's visit, by name or by date."""
        visit = _visit_key(identity.visit)
        own = [row for row in self.visits if row.visit and _visit_key(row.visit) == visit]
        own = own or [e for e in self.visits if e.date and visit == _visit_key(str(e.date))]
        own = own or [row for row in self.visits if row.date and row.date == identity.date]
        dates = {row.date for row in own or self.visits if row.date}
        covariates = {name: text for row in reversed(own) for name, text in row.covariates.items()}
        # Where no row is known to be this visit's, another visit's date would mislead the audit.
        date = min(dates, default=self.date) if own or len(dates) < 2 else None
        return replace(self, date=date, covariates={**self.covariates, **covariates})

    @property
    def diagnosis(self) -> Diagnosis:
        """The table's diagnosis, or else her folders', if that source agrees with itself."""
        sources = {"the table has": self.table, "folders have": self.folders}
        claims = (
            f"{source} her as {' and as '.join(_WORD[label] for label in labels)}"
            for source, labels in sources.items()
            if labels
        )
        labels = self.table or self.folders
        return Diagnosis(
            label=labels[0] if len(labels) == 1 else None,
            sides=self.sides,
            conflict=f"{', but '.join(claims)}." if len({*self.table, *self.folders}) > 1 else None,
        )


def _visit_key(name: str) -> str:
    """Return one key for ``Visit 02``, ``v2`` and ``2``."""
    return " ".join(str(int(digits)) for digits in re.findall(r"\d{1,9}", name)) or fold(name)


def apply_table(
    entries: Sequence[Entry],
    files: Sequence[Path | None],
    identities: dict[Path, Identity],
    options: TableOptions,
) -> dict[str, Record]:
    """Return the table's patients. A row that names a file (``files``) corrects its identity."""
    # As two patients, P1 and p1 would put one woman into two folds.
    spelling = {fold(entry.patient): entry.patient for entry in reversed(entries)}
    for entry, path in zip(entries, files, strict=True):
        if path:
            old = identities[path]
            with concerning(f"line {entry.line}"):
                identities[path] = replace(
                    timed(old, entry.timing),
                    patient=spelling[fold(entry.patient)] or old.patient,
                    visit=entry.visit or old.visit,
                    view=view_named(entry.view) if entry.view else old.view,
                    view_given=old.view_given or bool(entry.view),
                    source=BY_ROW,
                )
    pictured = {identity.patient for identity in identities.values()}
    written = [
        identities[path].patient if path else e.patient or e.image
        for e, path in zip(entries, files, strict=True)
    ]
    matches = match_patients(set(written), pictured)
    # Totals, legends and patients from elsewhere are not held to the known words and dates.
    used = [entry for entry, patient in zip(entries, written, strict=True) if patient in matches]
    _check_words(used, options)
    if not have_side_diagnoses(used, options):
        used, entries = ([replace(entry, sides={}) for entry in own] for own in (used, entries))
    check_affected(used, options)
    dates = parse_dates((entry.date for entry in used if entry.date), options.dates)

    rows = defaultdict(list)
    for entry, path, patient in zip(entries, files, written, strict=True):
        rows[matches.get(patient, patient)].append(entry)
        if path and entry.date:
            date = dates[entry.date]
            visit = entry.visit or (identities[path].visit if identities[path].date else str(date))
            identities[path] = replace(identities[path], date=date, visit=visit)
    return {patient: _record(own, dates, options) for patient, own in rows.items()}


def _check_words(entries: Sequence[Entry], options: TableOptions) -> None:
    unknown = {
        word: entry.line
        for entry in reversed(entries)
        for word in entry.diagnoses
        if label_of(word, options) is None
    }
    check_words(unknown)


def _record(
    entries: Sequence[Entry], dates: Mapping[str, datetime.date], options: TableOptions
) -> Record:
    """Join a patient's rows. The first gives each covariate."""
    by_row = [row_label(entry, options) for entry in entries]
    labels = {label for label in by_row if label is not None}
    worst = max(labels, default=None)
    rows = list(zip(entries, by_row, strict=True))
    said = [side_labels(entry, worst if label is None else label, options) for entry, label in rows]
    if are_breasts(entries):  # one healthy breast does not make a healthy woman
        labels = {SICK} if SICK in labels else set() if None in by_row else labels
        said = [dict.fromkeys(affected_sides(e) or (), n) for e, n in rows if n is not None]
    return Record(
        table=sorted(labels),
        sides={
            side: max(own) for side in Side if (own := [row[side] for row in said if side in row])
        },
        date=min((dates[entry.date] for entry in entries if entry.date in dates), default=None),
        covariates={name: text for e in reversed(entries) for name, text in e.covariates.items()},
        visits=[
            VisitRow(visit=entry.visit, date=dates.get(entry.date), covariates=entry.covariates)
            for entry in entries
            if len(entries) > 1
        ],
    )
