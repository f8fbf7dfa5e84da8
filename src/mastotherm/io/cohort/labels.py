"""Words for diagnoses."""

import re

from mastotherm.core.exams import HEALTHY, SICK
from mastotherm.core.options import TableOptions
from mastotherm.io.tables import fold, number, plain

_WORDS = {
    HEALTHY: "healthy, normal, benign, control, controls, negative, no cancer, non cancer, no, "
    "false, n, b, pb, saudavel, saudaveis, benigno, sano, sana, sanos, sanas",
    SICK: "sick, cancer, malignant, positive, yes, true, y, m, pm, doente, doentes, maligno, "
    "enfermo, enferma, enfermos, enfermas",
}
_LABELS = {word: label for label, words in _WORDS.items() for word in words.split(", ")}
_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "unknown"}
_QUALIFIED = re.compile(r"\?|[-−–]\W*$")  # "cancer?" and "cancer (-)" are not "cancer"
_FIRST_NAMES = {"sana"}


def label_of(text: str, options: TableOptions) -> int | None:
    """1 for sick, 0 for healthy, and None for a word that is not known."""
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
    """Numbers and initials are patients' folders, unless the options say otherwise."""
    given = fold(folder) in map(fold, options.sick + options.healthy)
    is_word = len(folder) > 3 and number(folder) is None and fold(folder) not in _FIRST_NAMES
    return label_of(folder, options) if given or is_word else None


def is_blank(text: str) -> bool:
    return fold(text) in _BLANKS
