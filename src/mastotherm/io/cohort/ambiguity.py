"""Layouts in which it cannot be told who is one patient. A wrong guess would leak or merge."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.exams import BY_FILE, BY_FOLDER, Identity
from mastotherm.core.options import TableOptions
from mastotherm.io.cohort.labels import folder_label

_NUMBERED = re.compile(r"(.+?)[ _.-]+\(?(\d+|[a-zA-Z])\)?")
_VISIT = re.compile(
    r"visit|exam|session|baseline|follow|static|dynamic|v\d|(19|20)\d\d", re.IGNORECASE
)


def check_patients(
    identities: Collection[Identity], listed: Collection[str], options: TableOptions
) -> None:
    """``listed`` are the patients that a table names, and so are beyond doubt."""
    guessed = [identity for identity in identities if identity.patient not in listed]
    _check_frames((each.patient for each in guessed if each.source == BY_FILE), options)
    if len({identity.patient for identity in identities}) == 1:
        _check_wrapper([each for each in guessed if each.source == BY_FOLDER])


def _check_frames(patients: Iterable[str], options: TableOptions) -> None:
    """``ana_1, ana_2, bea_1, bea_2`` or ``P1_a, P1_b`` may be frames; ``case_1, case_2`` not."""
    series = defaultdict(list)
    for match in filter(None, map(_NUMBERED.fullmatch, dict.fromkeys(patients))):
        if folder_label(match[1], options) is None:
            series[match[1]].append(match[0])
    repeated = [start for start, names in series.items() if len(names) > 1]
    if len(repeated) > 1 or any(start[-1].isdecimal() for start in repeated):
        raise ReadError(
            f"cannot tell whether {name_some(series[repeated[0]], most=2)} are one patient or "
            'several.\nSay so with --pattern "{patient}_*" for one, or "{patient}" for several.'
        )


def _check_wrapper(identities: Collection[Identity]) -> None:
    """One top folder may be a patient with visits, or hold the patients."""
    visits = list(dict.fromkeys(each.visit for each in identities if not _VISIT.match(each.visit)))
    if len(visits) > 1:
        raise ReadError(
            f"cannot tell whether the folders {name_some(visits, most=2)} are visits or patients.\n"
            'Say so with --pattern "{patient}/{visit}/*" or --pattern "{patient}/*".'
        )
