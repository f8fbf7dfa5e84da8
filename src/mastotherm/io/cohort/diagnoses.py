"""Diagnoses: the words for them, and their table, with a row for each patient, visit or image."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from mastotherm.core.errors import ReadError, concerning, name_some
from mastotherm.core.exams import HEALTHY, SICK
from mastotherm.core.options import TableOptions
from mastotherm.core.text import fold, plain
from mastotherm.core.types import Side
from mastotherm.io.cohort.covariates import BLANKS, DATE, is_unknown
from mastotherm.io.files import check_names
from mastotherm.io.tables import Row, Source, Table, number, read_table

log = logging.getLogger(__name__)

AFFECTED = "affected side"

_WORDS = {
    HEALTHY: "healthy, normal, benign, control, controls, negative, no cancer, non cancer, no, "
    "false, n, b, pb, saudavel, saudaveis, benigno, sano, sana, sanos, sanas",
    SICK: "sick, cancer, malignant, positive, yes, true, y, m, pm, doente, doentes, maligno, "
    "enfermo, enferma, enfermos, enfermas",
}
_LABELS = {word: label for label, words in _WORDS.items() for word in words.split(", ")}
_QUALIFIED = re.compile(r"\?|[-−–]\W*$")  # "cancer?" and "cancer (-)" are not "cancer"
_FIRST_NAMES = {"sana"}

_PATIENT = (
    *("patient", "patient id", "patientid", "patient no", "patient number", "patient code"),
    *("id paciente", "paciente", "subject", "subject id", "id", "case", "case id"),
)
IMAGE = ("image", "file", "filename", "file name", "path", "image name", "image path")
DIAGNOSIS = ("diagnosis", "diagnostico", "diagnose", "dx")
_PERHAPS_DIAGNOSIS = ("label", "class", "status", "outcome")
_BREASTS = [
    (side, f"{side} breast", f"{side} diagnosis", f"diagnosis {side}") for side in ("left", "right")
]
EXAM_DATE = (
    *("date", "exam date", "date of exam", "examination date", "visit date", "study date"),
    *("data", "data do exame", "fecha", "datum"),
)
_AFFECTED = (
    *("affected side", "affectedside", "side affected", "affected breast", "laterality"),
    *("laterality l r", "tumour side", "tumor side", "cancer side", "lesion side"),
)
_TIMING = {
    "protocol": ("protocol",),
    "frame": ("frame", "frame number"),
    "seconds": ("seconds", "time s", "t s"),
}
NOT_COVARIATES = ("legend", "key")


def label_of(text: str, options: TableOptions) -> int | None:
    """Return 1 for sick, 0 for healthy, and None for a word that is not known."""
    value = number(text)
    for label, words in ((SICK, options.sick), (HEALTHY, options.healthy)):
        if fold(text) in map(fold, words) or (value is not None and value in map(number, words)):
            return label
    if value is not None:
        # Where 2 is sick, 1 may well be healthy: one number given means all must be.
        recoded = any(number(word) is not None for word in options.sick + options.healthy)
        return int(value) if value in (HEALTHY, SICK) and not recoded else None
    return None if _QUALIFIED.search(text) else _LABELS.get(plain(text))


def folder_label(folder: str, options: TableOptions) -> int | None:
    """Return a folder's label. Numbers and initials are patients, unless the options list them."""
    given = fold(folder) in map(fold, options.sick + options.healthy)
    is_word = len(folder) > 3 and number(folder) is None and fold(folder) not in _FIRST_NAMES
    return label_of(folder, options) if given or is_word else None


def is_blank(text: str) -> bool:
    """Tell whether a cell is empty or says that the value is unknown."""
    return fold(text) in BLANKS


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row, as written. Its words are judged only once it is known to have images."""

    line: int
    patient: str
    image: str
    #: One word, or one for each breast.
    diagnoses: Sequence[str]
    #: Whether a breast's column gives no diagnosis, where those two are all that there is.
    incomplete: bool = False
    #: The word for each breast, where the table has a column for it.
    sides: Mapping[Side, str]
    #: Which breast is sick, where one column says so.
    affected: str
    visit: str
    view: str
    date: str
    #: Of an image: its ``protocol``, its ``frame`` and its ``seconds``.
    timing: Mapping[str, str]
    covariates: Mapping[str, str]
    #: The table's covariates, even if empty here, and `DATE` and `AFFECTED` if it has them.
    columns: Sequence[str]


def read_entries(path: Source, options: TableOptions) -> list[Entry]:
    """Read the rows of a table of diagnoses that name a patient or an image."""
    if isinstance(path, Path):
        check_names([path.resolve()])  # a study stores it
    patient_names = (plain(options.patient_column),) if options.patient_column else _PATIENT

    def is_header(names: set[str]) -> bool:
        who = names.intersection(patient_names if options.patient_column else _PATIENT + IMAGE)
        return bool(who and _diagnosis_choices(names, options))

    with concerning(path):
        table = read_table(path, is_header, _expected(options))
        diagnoses = _diagnosis_columns(table, options)
        patient, image, date = (table.column(*names) for names in (patient_names, IMAGE, EXAM_DATE))
        visit, view = table.column("visit"), table.column("view")
        sides = dict(zip(Side, (table.column(*names) for names in _BREASTS), strict=True))
        affected = table.column(
            *[plain(options.affected_column)] if options.affected_column else _AFFECTED
        )
        if options.affected_column and not affected:
            known = name_some(table.titles.values(), most=20)
            raise ReadError(f"it has no column {options.affected_column!r}, only {known}.")
    timing = {name: table.column(*names) for name, names in _TIMING.items() if image}
    # A diagnosis under another name is no covariate.
    used = {
        *(timing.get(name) for name in ("frame", "seconds")),
        patient,
        image,
        date,
        visit,
        view,
        *diagnoses,
        *NOT_COVARIATES,
    }
    covariates = [name for name in table.titles if not (name in used or gives_side(name, options))]
    columns = [table.titles[name] for name in covariates]
    columns += [name for name, found in ((DATE, date), (AFFECTED, affected)) if found]
    entries = [
        Entry(
            line=row.line,
            patient=row[patient],
            image=row[image],
            diagnoses=(words := _words_in(row, diagnoses, options)),
            incomplete=0 < len(words) < len(diagnoses),
            sides={side: row[column] for side, column in sides.items()},
            affected=row[affected],
            visit=row[visit],
            view=row[view],
            date="" if is_unknown(row[date]) else row[date],
            timing={
                name: row[column] for name, column in timing.items() if not is_unknown(row[column])
            },
            covariates={
                table.titles[name]: row[name] for name in covariates if not is_unknown(row[name])
            },
            columns=columns,
        )
        for row in table.rows
    ]
    with concerning(path):
        _check_not_merged(entries, options)
    entries = [entry for entry in entries if entry.patient or entry.image]
    halves = (e for e in entries if e.incomplete and label_of(e.diagnoses[0], options) == HEALTHY)
    if names := [entry.patient or entry.image for entry in halves]:
        log.warning(
            "One healthy breast is no diagnosis while the other is unknown: %s. "
            "If she has no cancer, write healthy for both.",
            name_some(names),
        )
    return entries


def _expected(options: TableOptions) -> str:
    patient = repr(options.patient_column) if options.patient_column else "patient"
    diagnosis = repr(options.diagnosis_column) if options.diagnosis_column else "diagnosis"
    return (
        f"It needs a header row with {patient} and {diagnosis}. If yours has other names, give "
        "them with --patient-column and --diagnosis-column."
    )


def _words_in(row: Row, columns: Sequence[str | None], options: TableOptions) -> list[str]:
    words = (row[column] for column in columns)
    return [word for word in words if not is_blank(word) or label_of(word, options) is not None]


def row_label(entry: Entry, options: TableOptions) -> int | None:
    """Return a row's diagnosis, if all its words are known. One sick breast makes it sick."""
    labels = [label_of(word, options) for word in entry.diagnoses]
    if not labels or None in labels:
        return None
    return SICK if SICK in labels else None if entry.incomplete else HEALTHY


def check_polarity(title: str, options: TableOptions) -> None:
    """Refuse diagnoses under a title such as "healthy", unless the options explain them."""
    if label_of(plain(title), options) == HEALTHY and not (options.sick and options.healthy):
        raise ReadError(
            f"under {title!r}, yes and 1 would not mean sick.\n"
            "Give the words for both, as in --healthy yes --sick no."
        )


def check_words(unknown: Mapping[str, int]) -> None:
    """Refuse any words that are no known diagnosis. Each comes with its line."""
    if unknown:
        words = name_some(f"{word!r} (line {unknown[word]})" for word in sorted(unknown))
        raise ReadError(
            f"cannot tell whether {words} means sick.\nSay so with --sick WORD or --healthy WORD. "
            "If it is no diagnosis, empty the cell."
        )


def gives_side(title: str, options: TableOptions) -> bool:
    """Tell whether a column says which breast is sick. That is never a covariate."""
    names = (*_AFFECTED, *_BREASTS[0], *_BREASTS[1], plain(options.affected_column or "-"))
    return plain(title) in filter(None, names)


def _diagnosis_choices(names: set[str], options: TableOptions) -> list[list[str]]:
    """Return the likeliest choices for the diagnosis: one column, or one for each breast."""
    if options.diagnosis_column:
        return [[name] for name in names & {plain(options.diagnosis_column)}]
    if plainly := [[name] for name in DIAGNOSIS if name in names]:
        return plainly[:1]
    choices = [[name] for name in _PERHAPS_DIAGNOSIS if name in names]
    if all(map(names.intersection, _BREASTS)):
        choices.append([next(filter(names.__contains__, breast)) for breast in _BREASTS])
    return choices


def _diagnosis_columns(table: Table, options: TableOptions) -> list[str | None]:
    choices = _diagnosis_choices(set(table.titles), options)
    titles = [" and ".join(repr(table.titles[name]) for name in choice) for choice in choices]
    if len(choices) > 1:
        raise ReadError(
            f"the diagnosis could be under any of {name_some(titles)}.\n"
            "Say which with --diagnosis-column, or rename the others."
        )
    check_polarity(table.titles[choices[0][0]], options)
    if choices[0][0] in _PERHAPS_DIAGNOSIS and not options.diagnosis_column:
        log.info("Taking the column %s as the diagnosis.", titles[0])
    return [table.column(name) for name in choices[0]]


def _check_not_merged(entries: Sequence[Entry], options: TableOptions) -> None:
    """Refuse merged cells. They are saved in the first row only, so the rest would be lost."""
    for above, entry in pairwise(entries):
        says_more = entry.image or any(label_of(w, options) is not None for w in entry.diagnoses)
        if says_more and above.patient and not entry.patient and entry.line == above.line + 1:
            raise ReadError(
                f"line {entry.line} names no patient.\n"
                f"If it is {above.patient}'s, unmerge the cells and write the ID in each row."
            )
