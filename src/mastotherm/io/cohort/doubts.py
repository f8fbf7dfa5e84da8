"""Choosing the part of each path that names the patient, and asking where two parts could."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from mastotherm.core.errors import count, name_some
from mastotherm.core.options import TableOptions
from mastotherm.io.cohort import words
from mastotherm.io.cohort.diagnoses import folder_label
from mastotherm.io.cohort.lookup import loose_id
from mastotherm.io.cohort.names import natural_order
from mastotherm.io.cohort.paths import Parsed, Part, perhaps_time
from mastotherm.io.cohort.patterns import Piece, compile_pattern, patient_in, patterns_for

#: By path, the part that names her. It is None if the path names no one.
Chosen = Mapping[Parsed, Part | None]
#: By path, the pieces that together would name her.
Reading = Mapping[Parsed, Sequence[Piece]]

_ENDING = re.compile(
    r"(.+?)[ _.(-]+([^ _.()-]+)\)?|(.*\d)([^\W\d_]+)|([^\W\d_]{3,})(\d)|(.+[a-z])([A-Z][a-z]+)"
)
_BEGINNING = re.compile(r"([^ _.-]+)[ _.-]+(.+)")
_CAMERA = re.compile(
    rf"(.+?)[ _.-]+(?:{words.GENERIC.pattern}|{words.PERHAPS_VISIT.pattern})", re.IGNORECASE
)


@dataclass(frozen=True)
class Doubt:
    """Two readings of the same paths: one with fewer patients, and one with more."""

    fewer: Reading
    more: Reading
    #: Further ones that are worth offering.
    others: Sequence[Reading] = ()

    @classmethod
    def between(cls, *choices: Mapping[Parsed, Part]) -> Self:
        """Make one from choices of a part, the two likeliest first."""
        readings = [{path: [part] for path, part in each.items()} for each in choices]
        fewer, more = sorted(readings[:2], key=lambda reading: len(set(_ids(reading).values())))
        return cls(fewer, more, readings[2:])

    @property
    def names(self) -> set[str]:
        return {path.name for path in self.fewer}

    @property
    def patients(self) -> list[str]:
        """The IDs in the reading with more of them."""
        return sorted(set(_ids(self.more).values()), key=natural_order)

    def question(self, names: Collection[str]) -> str:
        """Ask, and offer each pattern that was tried on all these names and gives a reading."""
        fewer, more = _ids(self.fewer), _ids(self.more)
        first: dict[str, str] = {}
        pairs = ((first.setdefault(fewer[name], name), name) for name in fewer)
        example = next((pair for pair in pairs if more[pair[0]] != more[pair[1]]), list(fewer)[:2])
        readings = (self.fewer, self.more, *self.others)
        offers = filter(None, (_offer(reading, names) for reading in readings))
        return "\n".join(
            [
                f"cannot tell whether {' and '.join(example)} are one patient or two.",
                *dict.fromkeys(offers),
                "Give the --pattern that is right, or put each patient's files into one folder "
                "with a name such as P1.",
            ]
        )


def choose(paths: Sequence[Parsed]) -> tuple[Chosen, list[Doubt]]:
    """Choose among the paths with as many candidates as each other."""
    alike, chosen, doubts = defaultdict(list), dict[Parsed, Part | None](), list[Doubt]()
    for path in paths:
        alike[len(path.candidates)].append(path)
    for levels, own in alike.items():
        columns = [{path: path.candidates[n] for path in own} for n in range(levels)]
        column, doubt = _patients_column(columns) if columns else (dict.fromkeys(own), None)
        chosen |= column
        doubts += filter(None, [doubt])
    return chosen, doubts


def _patients_column(columns: Sequence[Mapping[Parsed, Part]]) -> tuple[Chosen, Doubt | None]:
    def names(column: Mapping[Parsed, Part]) -> set[str]:
        return {part.text for part in column.values()}

    outer, *inners = columns
    if (
        inners
        and all(map(perhaps_time, names(outer)))
        and len(names(inners[0])) >= len(names(outer))
    ):
        return _patients_column(inners)
    # What lies above a diagnosis holds many patients, if there are as many names below it.
    if inners and all(
        outer[path].position < path.diagnosis < inners[0][path].position for path in outer
    ):
        pairs = {(outer[path].text, inners[0][path].text) for path in outer}
        if len(pairs) == len(names(inners[0])) and not all(map(words.is_id, names(outer))):
            return _patients_column(inners)
    for number, column in enumerate(columns):
        if all(map(words.PATIENT.fullmatch, names(column))):
            outer, *inners = columns[number:]
            inners = [each for each in inners if all(map(words.PATIENT.fullmatch, names(each)))]
            break
    for inner in inners:
        if not _is_within_one_patient(outer, inner):
            others = [*columns, _starts(columns[-1], TableOptions())]
            return outer, Doubt.between(outer, inner, *others)
    if not inners and all(map(words.PERHAPS_DAY.fullmatch, names(outer))):
        files = {path: Part(path.last, path.components[-1]) for path in outer}
        if len(names(files)) > len(names(outer)) and all(map(words.is_generic, names(files))):
            return outer, Doubt.between(outer, files)
    return outer, None


def _is_within_one_patient(outer: Mapping[Parsed, Part], inner: Mapping[Parsed, Part]) -> bool:
    """Whether inner names are a patient's visits or pictures. Those recur, and patients do not."""
    pairs = {(outer[path].text, inner[path].text) for path in outer}
    groups, values = ({pair[side] for pair in pairs} for side in (0, 1))
    if len(pairs) == len(groups) == len(values):
        return True
    if all(map(perhaps_time, groups)):
        return False
    if all(map(perhaps_time, values)):
        return True
    recur = len(values) < len(pairs)
    are_codes = all(words.CODE.fullmatch(group) or group.isdecimal() for group in groups)
    if any(map(words.is_id, values)):
        return recur and are_codes and not any(map(words.PATIENT.fullmatch, values))
    if all(value.isdecimal() or len(value) == 1 for value in values):
        return len(values) <= len(groups)
    is_series = len({value.rstrip("0123456789") for value in values}) == 1
    is_routine = len(groups) > 2 and len(pairs) == len(groups) * len(values)
    return len(values) < len(groups) or (recur and (is_series or are_codes or is_routine))


def doubts_about(
    chosen: Chosen, listed: Mapping[Parsed, Part], options: TableOptions, *, strict: bool
) -> Iterator[Doubt]:
    """Yield the doubts about the IDs themselves. Those that a table lists are spelt rightly."""
    named = {path: part for path, part in chosen.items() if part}
    yield from _series(named, listed, options)
    yield from _restarts({**named, **listed}, options, strict=strict)
    spellings = defaultdict(set)
    for part in named.values():
        spellings[loose_id(part.text)].add(part.text)
    if any(len(own) > 1 for own in spellings.values()):
        first = {p: Part(n.position, min(spellings[loose_id(n.text)])) for p, n in named.items()}
        yield Doubt.between(first, named)
    # With no name at all, the files are one patient's unless folders such as days divide them.
    nameless = [path for path in chosen if path not in named]
    divided = {
        path: [(n, text) for n, text in enumerate(path.components[:-1]) if _divides(text)]
        for path in nameless
    }
    if len(set(_ids(divided).values())) > 1:
        yield Doubt({path: [] for path in nameless}, divided)


def _divides(folder: str) -> bool:
    known = (words.VIEW, words.PROTOCOL, words.VISIT, words.DATE)
    return not (words.is_generic(folder) or any(each.fullmatch(folder) for each in known))


def _series(
    named: Mapping[Parsed, Part], listed: Mapping[Parsed, Part], options: TableOptions
) -> Iterator[Doubt]:
    """ana_1, ana_2, bea_1 or L_P1, R_P1 may be pictures, but case_1, case_2 are patients."""
    readings = _ends(named), _starts(named, options)
    for cores in readings:
        series = defaultdict(set)
        fewer, more = {**listed, **cores}, {**listed, **named}
        for path, core in fewer.items():
            series[core.text].add(more[path].text)
        repeated = [core for core, texts in series.items() if len(texts) > 1]
        if repeated and (len(series) > 1 or repeated[0][-1].isdecimal()):
            yield Doubt.between(fewer, more, *(each for each in readings if each is not cores))


def _starts(named: Mapping[Parsed, Part], options: TableOptions) -> dict[Parsed, Part]:
    """Each name without an ending that may only tell her pictures apart."""
    halves = {part.text: _halves(part.text) for part in named.values()}
    endings = Counter(start for start, _ in halves.values())
    # An ending that several of the repeated starts have is a step of the exam, unlike a surname.
    steps = Counter(e for text, (s, e) in halves.items() if endings[s] > 1 and " " not in text)
    starts = {}
    for path, (position, text) in named.items():
        start, ending = halves[text]
        is_numbered, is_file = start[-1].isdecimal(), position == path.last
        is_word = words.VIEW.fullmatch(ending) or words.PERHAPS_VISIT.fullmatch(ending)
        is_series = (
            is_numbered or words.is_generic(ending) or is_word or steps[ending] > 1
            if is_file
            else words.PERHAPS_VISIT.fullmatch(ending)
            or (is_numbered and (words.PATIENT.fullmatch(start) or not ending.isdecimal()))
        )
        is_label = (
            folder_label(start, options) is not None
            or words.BATCH.fullmatch(start)
            or (words.PATIENT.fullmatch(f"{start}1") and not is_numbered)
            or (words.is_generic(start) and not is_numbered and len(start) > 1)
        )
        starts[path] = Part(position, start if is_series and not is_label else text)
    return starts


def _halves(text: str) -> tuple[str, str]:
    match = _ENDING.fullmatch(text)
    start, ending = filter(None, match.groups()) if match else (text, "")
    return (inner[1] if (inner := _CAMERA.fullmatch(start)) else start), ending


def _ends(named: Mapping[Parsed, Part]) -> dict[Parsed, Part]:
    """Each name without a first word that may be a side or a date."""
    ends = {}
    for path, (position, text) in named.items():
        first, rest = match.groups() if (match := _BEGINNING.fullmatch(text)) else ("", text)
        is_mark = words.PERHAPS_DAY.fullmatch(first) and not rest.isdecimal()
        is_mark = is_mark or first.lower() in ("l", "r", "left", "right")
        ends[path] = Part(position, rest if is_mark or words.is_id(rest) else text)
    return ends


def _restarts(
    named: Mapping[Parsed, Part], options: TableOptions, *, strict: bool
) -> Iterator[Doubt]:
    """One ID in two batches or classes may be two women, if each counts from the start."""
    members, places = defaultdict(set), defaultdict(set)
    for path, part in named.items():
        members[section := path.sections(part)].add(part.text)
        views = tuple(match.lastgroup for match in words.VIEW.finditer(path.name))
        visit = "" if words.is_generic(part.text) else path.visit(part)
        places[part.text, visit, views[-1:]].add(section)
    repeated = {patient: own for (patient, *_), own in places.items() if len(own) > 1}
    if not repeated:
        return
    sections = set[tuple[str, ...]]().union(*repeated.values())
    most = len(repeated) > max(1, min(len(members[each]) for each in sections) / 2)
    # A few IDs in two classes get a finding of their own.
    labels = [{folder_label(text, options) for text in each} - {None} for each in sections]
    is_conflict = not strict and all(labels) and len(set[int | None]().union(*labels)) > 1
    if most or not is_conflict:
        apart = {
            path: [*((path.components.index(text), text) for text in path.sections(part)), part]
            for path, part in named.items()
        }
        yield Doubt({path: [part] for path, part in named.items()}, apart)


def _ids(reading: Reading) -> dict[str, str]:
    return {path.name: "-".join(text for _, text in own) for path, own in reading.items()}


def _partition(ids: Mapping[str, str]) -> set[frozenset[str]]:
    files = defaultdict(set)
    for name, patient in ids.items():
        files[patient].add(name)
    return set(map(frozenset, files.values()))


def _offer(reading: Reading, names: Collection[str]) -> str | None:
    """Describe the plainest pattern that fits all names, and reads these paths in this way."""
    wanted, path, fitting = _ids(reading), max(reading, key=lambda path: len(path.name)), {}
    for pattern in patterns_for(path.name, reading[path]) if reading[path] else ():
        search = compile_pattern(pattern).search
        found = {name: patient_in(match) for name in names if (match := search(name))}
        own = {name: found.get(name, "") for name in wanted}
        if len(found) == len(names) and _partition(own) == _partition(wanted):
            fitting[pattern] = own != wanted, sorted(set(found.values()), key=natural_order)
    if not fitting:
        return None
    pattern = min(fitting, key=lambda pattern: fitting[pattern][0])
    patients = fitting[pattern][1]
    result = f"{count(len(patients), 'patient')}: {name_some(patients, most=3)}"
    return f'  --pattern "{pattern}" gives {result}'
