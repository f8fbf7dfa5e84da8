"""Any program's scores: a table of patient, label, probability and covariates."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from statistics import fmean, mode
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError, concerning, count, name_some
from mastotherm.core.options import Role, TableOptions
from mastotherm.core.text import plain
from mastotherm.core.types import Doubles, Side
from mastotherm.io.cohort.covariates import DATE, Column, Value, is_unknown, roles_of, typed
from mastotherm.io.cohort.dates import parse_dates
from mastotherm.io.cohort.diagnoses import check_words, label_of
from mastotherm.io.cohort.lookup import loose_id, match_patients
from mastotherm.io.cohort.names import natural_order
from mastotherm.io.score_columns import EXPECTED, ScoreColumns, is_header, score_columns
from mastotherm.io.tables import (
    Row,
    Table,
    TableLike,
    as_source,
    number,
    read_table,
    sides_named,
)

log = logging.getLogger(__name__)

#: By repeat, and then by patient, the rows that are pooled into one score.
Groups = Sequence[Sequence[Sequence[Row]]]

_SPLITS = ("split", "set", "subset", "partition")
_ONLY_TRAINED = "she only trained the classifier."
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}
_LEAST_TOP_PERCENTAGE = 20  # numbers that all stay below it are more likely grades or logits


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoreTable:
    """Scores by patient. Arrays of two axes have a row for each repeat."""

    patients: list[str]
    labels: NDArray[np.int_]
    probabilities: Doubles
    #: From 1.
    folds: NDArray[np.int_] | None
    decisions: NDArray[np.int_] | None
    #: The breast that the model named, in the first repeat.
    sides: list[Side | None]
    covariates: dict[str, Column]
    roles: dict[str, Role]
    #: How many rows the scores were taken from.
    rows: int
    #: Why each further patient has no score.
    left_out: dict[str, str]

    def spelt_as(self, known: Collection[str]) -> Self:
        """Return it with the IDs as a study writes them, such as ``007`` for ``7``."""
        written = [*self.patients, *self.left_out]
        matches = match_patients(written, known)
        uses = Counter(matches.values())  # two IDs of the table stay two patients
        own = {p: matches[p] if p in matches and uses[matches[p]] == 1 else p for p in written}
        return replace(
            self,
            patients=[own[patient] for patient in self.patients],
            covariates={
                name: {own[patient]: value for patient, value in column.items()}
                for name, column in self.covariates.items()
            },
            left_out={own[patient]: reason for patient, reason in self.left_out.items()},
        )


def read_scores(source: TableLike, options: TableOptions, others: Iterable[str] = ()) -> ScoreTable:
    """Read scores from CSV, a workbook, Parquet or a frame. A patient's rows are averaged.

    ``others`` are covariates from elsewhere, to which the options may give a role too.
    """
    with concerning(source := as_source(source, "scores")):
        table = read_table(source, partial(is_header, options=options), EXPECTED)
        columns = score_columns(table, options)
        label = cache(partial(label_of, options=options))
        rows, only_trained = _held_out(_patients_rows(table, columns), columns, table)
        usable, left_out = _usable(rows, columns, label)
        patients, groups = _grouped(usable, columns, left_out)
        used = [row for repeat in groups for own in repeat for row in own]
        labels = _labels(rows, columns, label)
        probabilities = _means(groups, _shares(used, columns.probability, table))
        covariates = _covariates(used, columns, table, options)
        return ScoreTable(
            patients=patients,
            labels=np.array([labels[patient] for patient in patients]),
            probabilities=probabilities,
            folds=_folds(rows, groups, columns),
            decisions=_decisions(groups, probabilities, columns, table, label),
            sides=_sides(groups[0], columns),
            covariates=covariates,
            roles=roles_of(options, [*others, *(table.titles[n] for n in columns.covariates)]),
            rows=len(used),
            left_out=only_trained | left_out,
        )


def _patients_rows(table: Table, columns: ScoreColumns) -> list[Row]:
    """Return the rows that name a patient. IDs stay as they are written."""
    rows: list[Row] = []
    for row in table.rows:
        if plain(row[columns.patient]) in _TOTALS:
            log.info("Line %d is taken as a summary of the table, and passed over.", row.line)
        elif row[columns.patient]:
            rows.append(row)
        elif number(row[columns.probability].rstrip("% ")) is not None:
            raise ReadError(
                f"line {row.line} has a score, but names no patient.\n"
                "Write the ID in each row, or remove the row if it is a summary."
            )
    spellings = defaultdict(list)
    for patient in dict.fromkeys(row[columns.patient] for row in rows):
        spellings[loose_id(patient)].append(patient)
    if alike := [" and ".join(own) for own in spellings.values() if len(own) > 1]:
        log.warning(
            "These are taken as different patients: %s. If they are one, write her ID one way.",
            name_some(alike),
        )
    return rows


def _held_out(
    rows: Sequence[Row], columns: ScoreColumns, table: Table
) -> tuple[list[Row], dict[str, str]]:
    """Return the rows that did not train the classifier, and the patients who have no other."""
    marks = [name for name in (*_SPLITS, columns.fold) if name in table.titles]
    trained = {
        r.line: r for r in rows for name in marks if r[name].lower() in ("train", "training")
    }
    kept = [row for row in rows if row.line not in trained]
    folds_count = any(row[columns.fold].lower()[:5] != "train" for row in trained.values())

    def run_of(row: Row) -> tuple[str, ...]:
        return row[columns.patient], row[columns.repeat], row[columns.fold] * folds_count

    seen = {run_of(row): row for row in trained.values()}
    for row in (row for row in kept if seen and run_of(row) in seen):
        raise ReadError(
            f"{row[columns.patient]} trained the classifier (line {seen[run_of(row)].line}), and "
            f"was also tested (line {row.line}).\nSplit by patient, and score again."
        )
    tested = {row[columns.patient] for row in kept}
    return kept, {patient: _ONLY_TRAINED for patient, *_ in seen if patient not in tested}


def _usable(
    rows: Sequence[Row], columns: ScoreColumns, label: Callable[[str], int | None]
) -> tuple[list[Row], dict[str, str]]:
    """Return the rows with a probability and a label, and why patients have no such row."""
    usable, lacking = [], []
    words: dict[str, int] = {}
    for row in rows:
        word = row[columns.label]
        if is_unknown(row[columns.probability]):
            lacking.append((row, "probability"))
        elif label(word) is not None:
            usable.append(row)
        elif is_unknown(word):
            lacking.append((row, "diagnosis"))
        else:
            words.setdefault(word, row.line)
    check_words(words)
    scored, left_out, in_part = {row[columns.patient] for row in usable}, {}, []
    for row, what in lacking:
        if (patient := row[columns.patient]) in scored:
            in_part.append(f"line {row.line} ({patient})")
        elif what == "probability" and row[columns.fold] == "0" and columns.threshold:
            left_out[patient] = _ONLY_TRAINED
        else:
            left_out.setdefault(patient, f"she has no {what} (line {row.line}).")
    if in_part:
        log.warning("Left out, for lack of a probability or a diagnosis: %s.", name_some(in_part))
    return usable, left_out


def _grouped(
    rows: Sequence[Row], columns: ScoreColumns, left_out: dict[str, str]
) -> tuple[list[str], Groups]:
    """Return the patients who are in every repeat, and their rows. The others join `left_out`."""
    found: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        found[_code(row, columns.repeat)][row[columns.patient]].append(row)
    repeats, patients = sorted(found, key=natural_order), []
    for patient in dict.fromkeys(row[columns.patient] for row in rows):
        if absent := [repr(repeat) for repeat in repeats if patient not in found[repeat]]:
            left_out[patient] = f"she has no score in repeat {name_some(absent)}."
        else:
            patients.append(patient)
    if not patients:
        raise ReadError(
            f"no patient has a score in every repeat.\nIf {columns.repeat!r} does not number "
            "repeats of a cross-validation, give it to --confounder."
            if repeats
            else "no patient has a held-out probability and a diagnosis."
        )
    return patients, [[found[repeat][patient] for patient in patients] for repeat in repeats]


def _code(row: Row, column: str | None) -> str:
    """Return a fold or a repeat, with ``1.0`` as ``1``."""
    return "" if column is None or is_unknown(row[column]) else loose_id(row[column])


def _labels(
    rows: Sequence[Row], columns: ScoreColumns, label: Callable[[str], int | None]
) -> dict[str, Any]:
    first: dict[str, Row] = {}
    for row in (row for row in rows if label(row[columns.label]) is not None):
        other = first.setdefault(row[columns.patient], row)
        if label(other[columns.label]) != label(row[columns.label]):
            raise ReadError(
                f"{row[columns.patient]} has two diagnoses: {other[columns.label]!r} in line "
                f"{other.line}, and {row[columns.label]!r} in line {row.line}.\n"
                "Give all her rows the patient's diagnosis, which is sick if either breast is."
            )
    return {patient: label(row[columns.label]) for patient, row in first.items()}


def _shares(rows: Sequence[Row], column: str, table: Table) -> dict[int, float]:
    """Return a column's numbers by line, from 0 to 1."""
    title, shares, bare = table.titles[column], {}, {}
    for row in rows:
        if (value := number(row[column].removesuffix("%").rstrip())) is None:
            raise ReadError(
                f"line {row.line}: {row[column]!r} under {title!r} is not a number.\n"
                "Write a number from 0 to 1, or leave the cell empty."
            )
        if row[column].endswith("%"):
            shares[row.line] = value / 100
        else:
            bare[row.line] = value
    are_percentages = _are_percentages(list(bare.values()), title)
    shares |= {line: value / 100 for line, value in bare.items()} if are_percentages else bare
    if outside := [row for row in rows if not 0 <= shares[row.line] <= 1]:
        raise ReadError(
            f"line {outside[0].line}: {outside[0][column]} under {title!r} is not from 0 to 1 "
            f"({count(len(outside), 'such row')}).\nTurn logits into probabilities with "
            "1 / (1 + exp(-x)), and add % to the name of a column of percentages."
        )
    return shares


def _are_percentages(values: Sequence[float], title: str) -> bool:
    if max(values, default=0) <= 1 or min(values) < 0 or max(values) > 100:
        return False
    if "%" in title or {"percent", "percentage", "pct"} & set(plain(title).split()):
        return True
    # One slip among probabilities must not rescale them all.
    if (
        likely := np.quantile(values, 0.75, method="lower") > 1
        and max(values) >= _LEAST_TOP_PERCENTAGE
    ):
        log.warning("The numbers under %r reach %g, so they are taken as %%.", title, max(values))
    return bool(likely)


def _means(groups: Groups, by_line: Mapping[int, float]) -> Doubles:
    return np.array([[_pooled([by_line[row.line] for row in own]) for own in r] for r in groups])


def _pooled(values: Sequence[Any]) -> Any:
    """Return the mean of numbers, or else the commonest value. Equal ones stay exact."""
    if len(set(values)) == 1:
        return values[0]
    return fmean(values) if isinstance(values[0], float) else mode(values)


def _folds(rows: Sequence[Row], groups: Groups, columns: ScoreColumns) -> NDArray[np.int_] | None:
    """Return the folds. Rows without a score count too, as their images may have trained."""
    first: dict[tuple[str, str], Row] = {}
    leaks: dict[str, str] = {}
    for row in (row for row in rows if _code(row, columns.fold)):
        other = first.setdefault((row[columns.patient], _code(row, columns.repeat)), row)
        if other is not row and _code(other, columns.fold) != _code(row, columns.fold):
            places = (f"fold {each[columns.fold]} (line {each.line})" for each in (other, row))
            leaks.setdefault(row[columns.patient], " and in ".join(places))
    if leaks:
        patient, *others = leaks
        more = f" These are in two folds too: {name_some(others)}." * bool(others)
        raise ReadError(
            f"{patient} is in {leaks[patient]}.{more}\nSo the classifier was tested on a patient "
            "whom it had seen. Split by patient, and score again. If these are repeats of the "
            "cross-validation, number them in a column named repeat."
        )
    if not first:
        return None
    if unplaced := [
        row for r in groups for own in r for row in own if not _code(row, columns.fold)
    ]:
        raise ReadError(
            f"line {unplaced[0].line} has no fold, but others have one.\n"
            "Give each score its fold, and audit a separate test set in a table of its own."
        )
    codes = [[_code(own[0], columns.fold) for own in repeat] for repeat in groups]
    names = sorted(set[str]().union(*codes), key=natural_order)
    from_one = all(name.isdecimal() and 0 < int(name) < 2**31 for name in names)
    numbers = {name: int(name) if from_one else n for n, name in enumerate(names, start=1)}
    return np.array([[numbers[code] for code in repeat] for repeat in codes])


def _decisions(
    groups: Groups,
    probabilities: Doubles,
    columns: ScoreColumns,
    table: Table,
    label: Callable[[str], int | None],
) -> NDArray[np.int_] | None:
    """Return the table's decisions if each patient has one, or else those of its thresholds."""
    if columns.decision:
        said = [[{label(row[columns.decision]) for row in own} for own in r] for r in groups]
        if all(own in ({0}, {1}) for repeat in said for own in repeat):
            return np.array([[own.pop() for own in repeat] for repeat in said])
    rows = [row for repeat in groups for own in repeat for row in own]
    if columns.threshold and not any(is_unknown(row[columns.threshold]) for row in rows):
        return (probabilities > _means(groups, _shares(rows, columns.threshold, table))).astype(int)
    if unused := columns.decision or columns.threshold:
        log.warning("%r does not give one decision for each patient.", table.titles[unused])
    return None


def _sides(patients: Sequence[Sequence[Row]], columns: ScoreColumns) -> list[Side | None]:
    """With several rows a patient, a column named only "side" tells her breasts apart."""
    if not columns.side or (columns.side == "side" and any(len(own) > 1 for own in patients)):
        return [None] * len(patients)
    named = cache(sides_named)
    found = ({side for row in own for side in named(row[columns.side])} for own in patients)
    return [own.pop() if len(own) == 1 else None for own in found]


def _covariates(
    rows: Sequence[Row], columns: ScoreColumns, table: Table, options: TableOptions
) -> dict[str, Column]:
    patient_of = {row.line: row[columns.patient] for row in rows}

    def cells(column: str) -> dict[int, str]:
        return {row.line: text for row in rows if not is_unknown(text := row[column])}

    def by_patient(values: Iterable[tuple[int, Value]]) -> Column:
        own = defaultdict(list)
        for line, value in values:
            own[patient_of[line]].append(value)
        return {patient: _pooled(each) for patient, each in own.items()}

    found = {}
    if columns.date:
        texts = cells(columns.date)
        dates = parse_dates(texts.values(), options.dates)
        found[DATE] = by_patient((line, dates[text]) for line, text in texts.items())
    found |= {table.titles[n]: by_patient(typed(cells(n)).items()) for n in columns.covariates}
    return {name: column for name, column in found.items() if column}
