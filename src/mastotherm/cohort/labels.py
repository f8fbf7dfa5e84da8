"""Words for diagnoses."""

from mastotherm.options import TableOptions
from mastotherm.tables import fold, number, plain

HEALTHY, SICK = 0, 1

_WORDS = {
    HEALTHY: "healthy, normal, benign, control, controls, negative, no cancer, non cancer, no, "
    "false, n, b, pb, saudavel, saudaveis, benigno, sano, sana",
    SICK: "sick, cancer, malignant, positive, yes, true, y, m, pm, doente, doentes, maligno, "
    "enfermo, enferma",
}
_LABELS = {word: label for label, words in _WORDS.items() for word in words.split(", ")}
_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "unknown"}


def label_of(text: str, options: TableOptions) -> int | None:
    """1 for sick, 0 for healthy, and None for a word that is not known."""
    for label, words in ((SICK, options.sick), (HEALTHY, options.healthy)):
        if fold(text) in map(fold, words):
            return label
    if (value := number(text)) is not None:
        return int(value) if value in (HEALTHY, SICK) else None
    return None if "?" in text else _LABELS.get(plain(text))


def folder_label(folder: str, options: TableOptions) -> int | None:
    """Numbers and initials are patients' folders, unless the options say otherwise."""
    given = fold(folder) in map(fold, options.sick + options.healthy)
    return (
        label_of(folder, options) if given or (len(folder) > 3 and number(folder) is None) else None
    )


def is_blank(text: str) -> bool:
    return fold(text) in _BLANKS
