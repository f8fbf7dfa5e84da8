"""What a table that is imported later does to the columns of earlier ones."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from mastotherm.core.errors import count
from mastotherm.core.exams import Identity
from mastotherm.core.options import TableOptions
from mastotherm.core.text import plain
from mastotherm.io.cohort.covariates import DATE
from mastotherm.io.cohort.diagnoses import AFFECTED, gives_side
from mastotherm.io.cohort.lookup import match_patients
from mastotherm.io.cohort.patients import Record

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    """A table that is being imported."""

    #: Its path, by which it is known when it comes again.
    source: str
    #: As in `Entry.columns`.
    columns: Collection[str]
    records: Mapping[str, Record]


def merge(
    stored: Mapping[str, Record],
    table: Listing,
    identities: Collection[Identity],
    options: TableOptions,
) -> dict[str, Record]:
    """Return the stored records, corrected by the new table, with the folders' current labels."""
    in_folders: dict[str, set[int | None]] = defaultdict(set)
    for identity in identities:
        in_folders[identity.patient].add(identity.label)
    # An earlier row may only now have found its images, under another spelling.
    matches = match_patients(stored, in_folders)
    earlier = {matches.get(patient, patient): record for patient, record in stored.items()}
    removed, spelling = _removed(earlier, table), {plain(name): name for name in table.columns}
    records = {}
    for patient in {*earlier, *table.records, *in_folders}:
        old, new = earlier.get(patient, Record()), table.records.get(patient)
        if old.table or (new and new.table) or patient in in_folders:
            kept = {
                name: spelling.get(plain(name), name)
                for name in old.columns
                if not (name in removed[patient] or gives_side(name, options))
                and not (new and plain(name) in spelling)  # also where her cell is now empty
            }
            record = _corrected(_keeping(old, kept), new, table) if new else _keeping(old, kept)
            folders = sorted(label for label in in_folders.get(patient, ()) if label is not None)
            records[patient] = replace(record, folders=folders)
    for name, losers in sorted(Counter(n for own in removed.values() for n in own).items()):
        log.warning(
            "The column %r is no longer in the table, so it was removed for %s.",
            *(name, count(losers, "patient")),
        )
    return records


def _removed(earlier: Mapping[str, Record], table: Listing) -> Mapping[str, set[str]]:
    """Return the columns that each patient loses, because the table is a new version of theirs.

    It is one if it has the same path, or lists most of the same patients. A table of a few
    corrections removes nothing, and nor does one whose covariates are all new.
    """
    holders: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for patient, record in earlier.items():
        for name, source in record.columns.items():
            holders[source][name].add(patient)
    removed: dict[str, set[str]] = defaultdict(set)
    present = set(map(plain, table.columns))
    covariates = present - {DATE, AFFECTED}
    for source, columns in holders.items():
        only_adds = covariates and covariates.isdisjoint(map(plain, columns))
        patients = set[str]().union(*columns.values())
        listed = patients & table.records.keys()
        most = 2 * len(listed) > len(patients)
        if (source and source == table.source) or (most and not only_adds):
            gone = {name for name in columns if plain(name) not in present}
            # Rows that were deleted must not keep a column alive, nor must corrections.
            losers = {*patients, *table.records} if most and source else listed
            for patient in losers & earlier.keys():
                removed[patient] |= gone & earlier[patient].columns.keys()
    return removed


def _keeping(record: Record, names: Mapping[str, str]) -> Record:
    """Return a record with only these columns, each under its new name."""

    def renamed(cells: Mapping[str, str]) -> dict[str, str]:
        return {names[name]: text for name, text in cells.items() if name in names}

    dated = DATE in names
    visits = (
        replace(row, date=row.date if dated else None, covariates=renamed(row.covariates))
        for row in record.visits
    )
    return replace(
        record,
        date=record.date if dated else None,
        covariates=renamed(record.covariates),
        visits=[row for row in visits if row.date or row.covariates],
        sources=renamed(record.sources),
    )


def _corrected(old: Record, new: Record, table: Listing) -> Record:
    keeps_sides = AFFECTED not in table.columns and list(new.table) == list(old.table)
    says_more = any(row.date or row.covariates for row in new.visits)
    return Record(
        table=new.table,
        sides=new.sides or (old.sides if keeps_sides else {}),
        date=new.date or old.date,
        covariates={**old.covariates, **new.covariates},
        visits=new.visits if says_more else old.visits,
        sources={**old.sources, **dict.fromkeys(new.columns, table.source)},
    )
