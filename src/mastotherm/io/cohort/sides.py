"""Which breast is sick: from a column for each breast, or from one that names the side."""

import logging
from collections.abc import Sequence

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.exams import HEALTHY, SICK
from mastotherm.core.options import TableOptions
from mastotherm.core.text import plain
from mastotherm.core.types import Side
from mastotherm.io.cohort.diagnoses import Entry, is_blank, label_of, row_label
from mastotherm.io.tables import sides_named

log = logging.getLogger(__name__)

_NOBODY = {"none", "no", "neither", "n a", "unk", "not known", "unspecified", ""}
_FILLERS = {"breast", "breasts", "side", "sided", "mama", "brust", "sein", "and", "y", "und", "et"}
_SHORT = {
    **dict.fromkeys(("lt", "e", "esq", "izq"), (Side.LEFT,)),
    **dict.fromkeys(("rt", "d", "dir", "der"), (Side.RIGHT,)),
    **dict.fromkeys(("both", "b", "bilat", "bilateral", "ambas", "ambos", "beide"), tuple(Side)),
}


def affected_sides(entry: Entry) -> set[Side] | None:
    """Return the sides that a row calls affected. None means that its cell is not understood."""
    if is_blank(entry.affected) or plain(entry.affected) in _NOBODY:
        return set()
    words = [word for word in plain(entry.affected).split() if word not in _FILLERS]
    named = [_SHORT.get(word) or sides_named(word) for word in words]
    is_clear = named and all(named) and "?" not in entry.affected
    return {side for own in named for side in own} if is_clear else None


def side_labels(entry: Entry, label: int | None, options: TableOptions) -> dict[Side, int]:
    """Return what a row says of each breast. In a healthy woman, a named side is a benign one."""
    named = affected_sides(entry) or set()
    implied = {side: SICK if side in named and label == SICK else HEALTHY for side in Side}
    own = {side: label_of(word, options) for side, word in entry.sides.items()}
    return (implied if named else {}) | {s: found for s, found in own.items() if found is not None}


def are_breasts(entries: Sequence[Entry]) -> bool:
    """Tell whether a patient's rows are one for each breast, of the same visit."""
    named = [list(affected_sides(entry) or ()) for entry in entries]
    visits = {(entry.visit, entry.date) for entry in entries}
    return len(visits) == 1 and sorted(named) == [[side] for side in sorted(Side)]


def check_affected(entries: Sequence[Entry], options: TableOptions) -> None:
    """Refuse an affected side that is no side, or that a breast's own column contradicts."""
    unclear = {e.affected: e.line for e in reversed(entries) if affected_sides(e) is None}
    if unclear:
        (cell, line), *others = sorted(unclear.items(), key=lambda each: each[1])
        more = f" The same holds for {name_some(repr(word) for word, _ in others)}." * bool(others)
        raise ReadError(
            f"line {line}: cannot tell which breast {cell!r} is.{more}\n"
            "Write left, right or both, as the patient would, or leave the cell empty."
        )
    for entry in entries:
        named = affected_sides(entry)
        for side, word in entry.sides.items():
            if named and side not in named and label_of(word, options) == SICK:
                raise ReadError(
                    f"line {entry.line}: the affected breast is {entry.affected!r}, "
                    f"but the {side} one is {word!r}.\nCorrect one of the two."
                )


def have_side_diagnoses(entries: Sequence[Entry], options: TableOptions) -> bool:
    """Tell whether the breasts' columns hold diagnoses, and not another code such as BI-RADS."""
    for entry in entries:
        words = [word for word in entry.sides.values() if not is_blank(word)]
        own, label = [label_of(word, options) for word in words], row_label(entry, options)
        contradicts = SICK in own if label == HEALTHY else label == SICK and own == [HEALTHY] * 2
        if None in own or contradicts:
            log.warning(
                "The columns of the left and right breast are not used, because %s in line %s "
                "does not fit her diagnosis.",
                *(" and ".join(map(repr, words)), entry.line),
            )
            return False
    return True
