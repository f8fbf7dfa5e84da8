"""A table's further columns, from text as people type it to numbers, dates or categories."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.options import Role, TableOptions
from mastotherm.io.cohort.dates import parse_dates
from mastotherm.io.tables import fold, number, plain

Column = Mapping[str, float | datetime.date | str]

DATE = "date"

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


def roles_of(options: TableOptions, columns: Iterable[str]) -> dict[str, Role]:
    """Return the roles that the options give, under the columns' own spelling."""
    titles, roles = {plain(title): title for title in columns}, {}
    for name, role in options.roles:
        if plain(name) == DATE:
            if role is not Role.CONFOUNDER:
                raise ReadError(f"--{role} {name}: the date is always audited as a confounder.")
        elif plain(name) in titles:
            roles[titles[plain(name)]] = role
        else:
            known = name_some((titles[each] for each in titles if each != DATE), most=30)
            raise ReadError(
                f"--{role} {name}: the table has no such covariate. It has {known or 'none'}.\n"
                "What is read from the images, such as the camera, is always a confounder."
            )
    return roles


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
