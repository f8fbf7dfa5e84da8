"""A table's further columns, from text as people type it to numbers, dates or categories."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.options import Role, TableOptions
from mastotherm.core.text import fold, plain
from mastotherm.io.cohort.dates import is_date, parse_dates
from mastotherm.io.tables import number

Value = float | datetime.date | str
Column = Mapping[str, Value]

DATE = "date"
BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "unknown"}

_UNKNOWN = {
    *BLANKS,
    *("?", "??", "???", ".", "--", "–", "—", "n.a.", "<na>", "nat", "unk", "missing"),
    *("not known", "not available", "not recorded", "#value!", "#div/0!", "#ref!", "#num!"),
}
_MOSTLY = 0.8
_MEASURE = re.compile(r"(?P<number>[-+]?[\d.,]+)\s*(?P<unit>[^\W\d]+\.?|%|°\w?)")
_GRADE = re.compile(r"\d ?[a-cA-C]")
_GAP_WORDS = 3
_FEWEST_MEASURES = 8  # distinct ones; fewer, as in "4a" and "4b", are grades


def covariates_of(rows: Mapping[str, Mapping[str, str]]) -> dict[str, Column]:
    """Turn each patient's cells into typed columns: by name, and then by patient."""
    names = dict.fromkeys(name for row in rows.values() for name in row)
    return {
        name: typed({patient: row[name] for patient, row in rows.items() if name in row})
        for name in names
    }


def is_unknown(text: str) -> bool:
    """Tell whether a covariate's cell holds no value. "None" may be one, as of a treatment."""
    return fold(text) in _UNKNOWN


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


def typed[Key](texts: Mapping[Key, str]) -> Mapping[Key, Value]:
    """Convert a column. A stray word among numbers is unknown, so they do not become categories."""
    numbers = _numbers(texts)
    expected = sum(text != "None" for text in texts.values())  # as Python writes a gap
    words, values = (
        {text for key, text in texts.items() if key not in numbers},
        set(numbers.values()),
    )
    if len(values) >= _FEWEST_MEASURES:  # however often a few words, such as "n.d.", mark a gap
        if len(words) <= _GAP_WORDS or len(numbers) >= _MOSTLY * expected:
            return numbers
    elif len(numbers) >= _MOSTLY * (expected or len(texts)) and not any(
        map(_GRADE.fullmatch, words)
    ):
        return numbers
    if all(map(is_date, texts.values())):
        with suppress(ReadError):
            dates = parse_dates(texts.values(), None)
            return {key: dates[text] for key, text in texts.items()}
    spelling = {fold(text): text for text, _ in reversed(Counter(texts.values()).most_common())}
    return {key: spelling[fold(text)] for key, text in texts.items()}


def _numbers[Key](texts: Mapping[Key, str]) -> dict[Key, float]:
    """Return the bare numbers, and those with the commonest unit, as in "57 y"."""
    distinct = dict.fromkeys(texts.values())
    measures = {text: found for text in distinct if (found := _MEASURE.fullmatch(text))}
    bare: dict[str, str] = {}
    if measures and len(distinct) >= _FEWEST_MEASURES:
        ((unit, _),) = Counter(fold(each["unit"]) for each in measures.values()).most_common(1)
        bare = {text: m["number"] for text, m in measures.items() if fold(m["unit"]) == unit}
        if all(map(_GRADE.fullmatch, bare)):
            bare = {}
    values = {text: number(bare.get(text, text)) for text in distinct}
    return {key: value for key, text in texts.items() if (value := values[text]) is not None}
