"""Which column of a table of scores is which."""

import logging
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.exams import HEALTHY
from mastotherm.core.options import TableOptions
from mastotherm.core.text import plain
from mastotherm.io.cohort import diagnoses
from mastotherm.io.cohort.diagnoses import check_polarity, gives_side, label_of
from mastotherm.io.tables import Table, number

log = logging.getLogger(__name__)

EXPECTED = (
    "It needs a header row with patient, label and probability. If yours has other names, give "
    "them with --patient-column, --diagnosis-column and --probability-column."
)

# Patterns for plain names. A later one counts only if no column fits an earlier one.
_PATIENT = (
    "patient",
    "(patient|subject|participant|case) ?(id|no|number|code)|subject|participant|pid"
    "|(id )?paciente",
    "id|case",
)
_LABEL = (
    "|".join(diagnoses.DIAGNOSIS) + "|labels?|targets?|y ?(true|test)|(ground ?)?truth|gt"
    "|(true|actual) (label|class|diagnosis)|actual|true",
    "y|class|status|outcome|(is |has )?(cancer|malignant|malignancy|sick)",
)
_PREDICTION = "(y ?)?(preds?|predictions?|predicted|hat)( (label|class|diagnosis))?"
_PROBABILITY = (
    "probability",
    r"(.* )?y?prob(s|a|as|ability|abilities|abilidade?)?( .*|\d)?"
    r"|(y ?|model |risk |pred\w* )?scores?"
    r"|p( (sick|cancer|malignant|healthy|benign|normal|0|1))?",
    "risk|output|logits?",
    _PREDICTION,
)
_DECISION = ("decision", _PREDICTION)
_FOLD = "(cv |test |outer |k ?)?fold( (id|no|number|index|idx))?"
_REPEAT = "repeat|repetition|rep"
_THRESHOLD = "threshold|cut ?off"
_NAMED_SIDE = "(predicted|pred|model) side"
_BOOKKEEPING = "|".join(
    (
        *diagnoses.IMAGE,
        *diagnoses.NOT_COVARIATES,
        r"(image|img|file) ?(id|path|name)?|frame|visit|view|side|unnamed \d+|index( level \d+)?",
        r"level \d+|logits?( .*)?|confidence|(is )?correct|loss",
    )
)


@dataclass(frozen=True, kw_only=True)
class ScoreColumns:
    """The plain name of each column that has a meaning of its own."""

    patient: str
    label: str
    probability: str
    fold: str | None
    repeat: str | None
    threshold: str | None
    decision: str | None
    #: The breast that the model named, if the column can be nothing else.
    side: str | None
    date: str | None
    covariates: Sequence[str]


def is_header(names: set[str], options: TableOptions) -> bool:
    """Tell whether a row names two of the three columns. The third then gets its own message."""
    wanted = (
        (options.patient_column, _PATIENT),
        (options.diagnosis_column, _LABEL),
        (options.probability_column, _PROBABILITY),
    )
    found = (plain(given or "") in names - {""} or _fitting(names, *all_) for given, all_ in wanted)
    return sum(map(bool, found)) > 1


def score_columns(table: Table, options: TableOptions) -> ScoreColumns:
    """Find the columns by name. One with a role is a covariate, whatever its name."""
    with_role = {plain(name) for name, _ in options.roles}
    chosen = (options.patient_column, options.diagnosis_column, options.probability_column)
    taken = with_role | {plain(name) for name in chosen if name}
    free = [name for name in table.titles if name not in taken]

    def first(*patterns: str) -> str | None:
        return table.column(*_fitting(free, *patterns))

    def may_be_probability(name: str) -> bool:
        if re.fullmatch(_PREDICTION, name):  # else it holds classes
            return any(0 < (number(row[name]) or 0) < 1 for row in table.rows)
        words = re.findall(r"[a-z]{3,}|\d+", name)  # of two, as in prob_0 and prob_1, the second
        return all(label_of(word, TableOptions()) != HEALTHY for word in words)

    def repeats_them(name: str) -> bool:
        """A "status" of inpatient or outpatient is a covariate."""
        cells = {row[name] for row in table.rows} - {""}
        return name not in never and any(
            label_of(cell, options) is not None or number(cell) is not None for cell in cells
        )

    def meaning(cell: str) -> object:
        return cell if (label := label_of(cell, options)) is None else label

    scores = [name for name in _fitting(free, *_PROBABILITY) if may_be_probability(name)]
    patient = _choose(table, "patient", chosen[0], free, _PATIENT, str)
    label = _choose(table, "diagnosis", chosen[1], free, _LABEL, meaning)
    probability = _choose(table, "probability", chosen[2], scores, _PROBABILITY, str)
    if len({patient, label, probability}) < 3:
        raise ReadError("the patient, the diagnosis and the probability need a column each.")
    check_polarity(table.titles[label], options)

    date = table.column(*diagnoses.EXAM_DATE)
    own = {patient, label, probability, date}
    free = [name for name in free if name not in own]
    never = _fitting(free, *_PATIENT, *_DECISION, _FOLD, _REPEAT, _THRESHOLD, _NAMED_SIDE)
    never += _fitting(free, _BOOKKEEPING) + [name for name in free if gives_side(name, options)]
    # In a table with a row for each patient, these describe her exam and not one of its images.
    if len({row[patient] for row in table.rows}) == len(table.rows):
        never = [name for name in never if name not in ("view", "visit", "frame")]
    if echoes := [name for name in _fitting(free, *_LABEL, *_PROBABILITY) if repeats_them(name)]:
        log.warning(
            "Not audited, as they seem to repeat the diagnosis or the score: %s. "
            "To audit one, give it to --confounder or --comparator.",
            name_some(repr(table.titles[name]) for name in echoes),
        )
    # Elsewhere than in our own tables, "side" may be the imaged breast or the sick one.
    is_ours = {"patient", "label", "fold", "probability", "decision"} <= table.titles.keys()
    free = [name for name in free if name not in scores]
    return ScoreColumns(
        patient=patient,
        label=label,
        probability=probability,
        fold=first("fold", _FOLD),
        repeat=first(_REPEAT),
        threshold=first(_THRESHOLD),
        decision=first(*_DECISION),
        side=first(_NAMED_SIDE, *["side"] * is_ours),
        date=date,
        covariates=[name for name in table.titles if name not in {*own, *never, *echoes}],
    )


def _fitting(names: Collection[str], *patterns: str) -> list[str]:
    found = (name for pattern in patterns for name in names if re.fullmatch(pattern, name))
    return list(dict.fromkeys(found))


def _choose(
    table: Table,
    what: str,
    given: str | None,
    names: Collection[str],
    patterns: Sequence[str],
    meaning: Callable[[str], object],
) -> str:
    """Return the column that is given, or else the likeliest. Rivals must say the same."""
    if given:
        choices = [plain(given)]
    else:
        choices = next(filter(None, (_fitting(names, each) for each in patterns)), [])
    if (found := table.column(*choices)) is None:
        known = name_some(table.titles.values(), most=20)
        raise ReadError(
            f"it has no column {repr(given) if given else f'for the {what}'}, only {known}.\n"
            f"Say which holds the {what} with --{what}-column."
        )
    pairs = {(row[found], row[rival]) for rival in choices[1:] for row in table.rows}
    if any(meaning(one) != meaning(other) for one, other in pairs):
        raise ReadError(
            f"the {what} could be under any of {name_some(repr(table.titles[n]) for n in choices)}."
            f"\nSay which with --{what}-column."
        )
    if not given and found not in (what, "label"):
        log.info("Taking the column %r as the %s.", table.titles[found], what)
    return found
