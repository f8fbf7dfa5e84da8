"""Who is who in a folder. One path alone cannot say that, so all are read together.

Where the paths allow two readings, there is a question and no guess. A wrong guess would merge two
women, or leak one between folds.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from mastotherm.core.errors import ReadError, concerning
from mastotherm.core.exams import BY_FILE, BY_FOLDER, BY_SCHEME, Identity
from mastotherm.core.options import TableOptions
from mastotherm.io.cohort import words
from mastotherm.io.cohort.diagnoses import folder_label
from mastotherm.io.cohort.doubts import Chosen, Doubt, choose, doubts_about
from mastotherm.io.cohort.lookup import loose_id
from mastotherm.io.cohort.names import identity_of, known_name
from mastotherm.io.cohort.paths import Parsed, Part, is_kind, parse
from mastotherm.io.cohort.patterns import compile_pattern, patient_in

_MAX_TOKENS = 12


@dataclass(frozen=True)
class Layout:
    """What the paths below an image folder say."""

    #: By path. One that does not fit the pattern is missing.
    identities: Mapping[str, Identity]
    doubts: Sequence[Doubt] = ()
    #: The paths in which only a counter, or nothing at all, stands for the patient.
    nameless: Collection[str] = ()

    def check(self, settled: Collection[str] = ()) -> None:
        """Ask the first question that the paths leave open, apart from the ``settled`` ones."""
        for doubt in self.doubts:
            if not doubt.names <= set(settled):
                raise ReadError(doubt.question([n for n in self.identities if n not in settled]))


def read_layout(
    names: Collection[str],
    *,
    pattern: str | None = None,
    options: TableOptions | None = None,
    listed: Collection[str] = (),
    folder: str = "unnamed",
    checks_diagnoses: bool = False,
) -> Layout:
    """Read the patient, the visit and the view from each path.

    ``listed`` are a table's IDs, which show which part of a path is the ID. ``folder`` is the ID
    if no path has one. If the caller ``checks_diagnoses``, one ID in two class folders is its job.

    >>> layout = read_layout(["tuesday/ana-front.csv", "tuesday/bea-front.csv"])
    >>> [(each.patient, each.visit) for each in layout.identities.values()]
    [('ana', 'tuesday'), ('bea', 'tuesday')]
    """
    options, compiled = options or TableOptions(), compile_pattern(pattern) if pattern else None
    composed = {name: unicodedata.normalize("NFC", name) for name in names}
    found: dict[str, tuple[Mapping[str, str | None], str]] = {
        name: (match.groupdict(), BY_SCHEME)
        for name, path in composed.items()
        if not compiled and (match := known_name(path.rpartition("/")[2]))
    }
    unknown = {name: path for name, path in composed.items() if name not in found}
    parsed = dict(zip(unknown, _parse_all(list(unknown.values()), options), strict=True))
    for name, path in parsed.items():
        if compiled and (match := compiled.search(path.name)):
            own = {**match.groupdict(), "patient": patient_in(match)}
            visit = own.get("visit") or (None if own.get("date") else path.visit(None))
            found[name] = {**own, "visit": visit}, "the pattern"
    others = [] if compiled else list(parsed.values())
    in_table, unsure = _by_table(others, set(map(loose_id, listed)))
    by_others = _like_the_others([path for path in others if path not in in_table], in_table)
    chosen, doubts = choose([p for p in others if p not in in_table and p not in by_others])
    chosen = {**chosen, **by_others}
    doubts += [*unsure, *doubts_about(chosen, in_table, options, strict=not checks_diagnoses)]
    nameless = set()
    for name, path in parsed.items():
        if not compiled:
            part = in_table.get(path) or chosen[path]
            is_folder = part and part.position < path.last
            by_file = "file names and the table" if path in in_table else BY_FILE
            fields = {"patient": part.text if part else folder, "visit": path.visit(part)}
            found[name] = fields, BY_FOLDER if is_folder or not part else by_file
            if not part or (not is_folder and path in chosen and words.is_generic(part.text)):
                nameless.add(name)
    identities = {}
    for name in (name for name in names if name in found):
        with concerning(name):
            identities[name] = identity_of(PurePosixPath(composed[name]), *found[name], options)
    return Layout(identities, doubts, nameless)


def _parse_all(names: Sequence[str], options: TableOptions) -> Iterator[Parsed]:
    """A folder beside a diagnosis's, with files as deep, is a diagnosis too, as "abnormal" is."""
    folders = [PurePosixPath(name).parent.parts for name in names]
    is_class = {text: folder_label(text, options) is not None for own in folders for text in own}
    class_places = {
        (own[:n], len(own)) for own in folders for n in range(len(own)) if is_class[own[n]]
    }
    below = defaultdict(set)  # a folder that holds both classes is no patient's
    for own in set(folders):
        for n in (n for n, text in enumerate(own) if n and is_class[text]):
            below[own[:n]].add(folder_label(own[n], options))
    for name, own in zip(names, folders, strict=True):
        groups = {n for n, text in enumerate(own) if is_class[text] or is_kind(text)}
        classes = {
            n
            for n, text in enumerate(own)
            if is_class[text]
            or ((own[:n], len(own)) in class_places and not any(map(str.isdigit, text)))
        }
        classes |= {
            n for n in range(len(own)) if len(below[own[: n + 1]]) > 1 and not words.is_id(own[n])
        }
        yield parse(name, groups, classes)


def _by_table(paths: Sequence[Parsed], listed: set[str]) -> tuple[dict[Parsed, Part], list[Doubt]]:
    """Find the table's IDs in the paths. A bare number may be a frame's, so it needs more proof."""
    matches = {path: list(_listed_parts(path, listed)) for path in paths} if listed else {}
    # By position: each number or letter that matches, and the names under which it stands.
    contexts: dict[tuple[int, int], dict[str, set[tuple[str, ...]]]] = defaultdict(
        lambda: defaultdict(set)
    )
    for path, parts in matches.items():
        for part in (part for part in parts if _is_weak(part.text)):
            contexts[path.last, part.position][loose_id(part.text)].add(path.above(part))

    def is_proven(ids: Mapping[str, set[tuple[str, ...]]]) -> bool:
        return len(ids) > max(1, len(listed) / 2) and all(len(own) == 1 for own in ids.values())

    proven = {place for place, ids in contexts.items() if is_proven(ids)}
    found, inner = dict[Parsed, Part](), {}
    for path, parts in matches.items():
        for part in parts:
            above, place = path.above(part), (path.last, part.position)
            if path in found:
                outer = contexts.get((path.last, found[path].position), {})
                if outer and place in proven and len(contexts[place]) > len(outer):
                    inner[path] = part
            elif not (_is_weak(part.text) and above) or (
                place in proven and not words.is_id(above[-1]) and not above[-1].isdecimal()
            ):
                found[path] = part
    return found, [Doubt.between({path: found[path] for path in inner}, inner)] if inner else []


def _listed_parts(path: Parsed, listed: set[str]) -> Iterator[Part]:
    """The longest ID in each folder's name and in the file's, from the top."""
    for position, text in enumerate(path.components):
        own = words.tokens(text)[:_MAX_TOKENS]
        heads = [text, *(c.text for c in path.candidates if c.position == position)][:2]
        spans = [
            (text[a.start() : b.end()], a.start()) for n, a in enumerate(own) for b in own[n:][::-1]
        ]
        is_file = position == path.last
        options = heads + [
            span
            for span, start in spans
            if (is_file and not start and not words.DATE.match(text))
            or (not _is_weak(span) and (is_file or any(map(str.isdigit, span))))
        ]
        # "Ana Maria" is not the table's Ana.
        options = [o for o in options if o[-1:].isdigit() or not _goes_on(o, heads[-1])]
        hit = next((each for each in options if loose_id(each) in listed), None)
        if hit and position not in path.groups:
            yield Part(position, hit)


def _goes_on(span: str, name: str) -> bool:
    rest = words.PERHAPS_VISIT.sub("", name.replace(span, "", 1))
    return span in name and " " in rest[:1] + rest[-1:] and not words.is_generic(rest)


def _is_weak(patient: str) -> bool:
    return patient.isdecimal() or len(patient) == 1


def _like_the_others(paths: Sequence[Parsed], in_table: Mapping[Parsed, Part]) -> Chosen:
    """A patient whom the table lacks is where the table's patients are in paths as deep."""
    places = Counter((path.last, part.position) for path, part in in_table.items())
    usual = {depth: position for (depth, position), _ in reversed(places.most_common())}
    numbered = {
        tuple(path.components[:-1])
        for path, part in in_table.items()
        if part.position == path.last and part.text.isdecimal()
    }
    found: dict[Parsed, Part | None] = {}
    for path in paths:
        there = [part for part in path.candidates if part.position == usual.get(path.last)]
        if tuple(path.components[:-1]) in numbered:
            there = [Part(path.last, path.components[-1])] * path.components[
                -1
            ].isdecimal() or there
        if there:
            found[path] = there[0]
    return found
