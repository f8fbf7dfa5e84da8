"""A table's further columns, from text as people type it to numbers, dates or categories."""

import datetime
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from mastotherm.core.errors import ReadError
from mastotherm.io.cohort.dates import parse_dates
from mastotherm.io.tables import fold, number

Column = Mapping[str, float | datetime.date | str]

_MOSTLY = 0.8
_MEASURE = re.compile(r"(?P<number>[-+]?[\d.,]+)\s*(?P<unit>[^\W\d]+\.?|%|°\w?)")
_FEWEST_MEASURES = 8  # distinct ones; fewer, as in "4a" and "4b", are grades


def covariates_of(rows: Mapping[str, Mapping[str, str]]) -> dict[str, Column]:
    """Turn each patient's cells into typed columns: by name, and then by patient."""
    names = dict.fromkeys(name for row in rows.values() for name in row)
    return {
        name: _typed({patient: row[name] for patient, row in rows.items() if name in row})
        for name in names
    }


def column_name(covariate: str, *, taken: bool) -> str:
    """Return a covariate's column name, with a suffix if its own name is taken."""
    return f"{covariate} (table)" if taken else covariate


def _typed(texts: Mapping[str, str]) -> Column:
    """Convert a column. A stray word among numbers is unknown, so they do not become categories."""
    numbers = _numbers(texts)
    if len(numbers) >= _MOSTLY * len(texts):
        return numbers
    with suppress(ReadError):
        dates = parse_dates(texts.values(), None)
        return {patient: dates[text] for patient, text in texts.items()}
    spelling = {fold(text): text for text, _ in reversed(Counter(texts.values()).most_common())}
    return {patient: spelling[fold(text)] for patient, text in texts.items()}


def _numbers(texts: Mapping[str, str]) -> dict[str, float]:
    """Return the bare numbers, and those with the commonest unit, as in "57 y"."""
    measures = {text: found for text in texts.values() if (found := _MEASURE.fullmatch(text))}
    bare: dict[str, str] = {}
    if measures and len(set(texts.values())) >= _FEWEST_MEASURES:
        ((unit, _),) = Counter(fold(each["unit"]) for each in measures.values()).most_common(1)
        bare = {text: m["number"] for text, m in measures.items() if fold(m["unit"]) == unit}
    values = {patient: number(bare.get(text, text)) for patient, text in texts.items()}
    return {patient: value for patient, value in values.items() if value is not None}
