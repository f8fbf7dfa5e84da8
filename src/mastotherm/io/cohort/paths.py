"""One path, taken apart into what could name a patient and what cannot."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from mastotherm.core.text import fold
from mastotherm.io.cohort import words
from mastotherm.io.cohort.words import GAP, is_generic, is_id

_MARKERS = (words.VIEW, words.DATE, words.FRAME, words.PROTOCOL, words.VISIT, words.DAY)
# After a name that ends in a number, as in W1_v2 and W1_left, these are no part of it.
_AFTER_AN_ID = re.compile(
    rf"(?<=\d)[ _.\0-]*(?:{words.PERHAPS_VISIT.pattern}(?!\d)|{words.GENERIC.pattern})", re.I
)
_LONG_COUNTER = re.compile(r".*\d{5}.*")


class Part(NamedTuple):
    """Text in a path that could name a patient."""

    #: Of its folder, from the top. The file's name comes last.
    position: int
    text: str


@dataclass(frozen=True, eq=False)
class Parsed:
    """A path's parts."""

    name: str
    #: Its folders, and then the file's name without the suffix.
    components: Sequence[str]
    #: What could name the patient, from the top. It is empty if the path has only known words.
    candidates: Sequence[Part]
    #: The positions of the folders that are diagnoses, views or protocols.
    groups: Collection[int]
    #: The position of the deepest diagnosis, or −1.
    diagnosis: int

    @property
    def last(self) -> int:
        return len(self.components) - 1

    def above(self, part: Part) -> tuple[str, ...]:
        """Return what could name a patient above one of its parts."""
        return tuple(each.text for each in self.candidates if each.position < part.position)

    def visit(self, patient: Part | None) -> str:
        """Return every folder below the patient's, and each word elsewhere that names a visit."""
        own = []
        for position, text in enumerate(self.components):
            if position in self.groups:
                continue
            if (patient and patient.position < position < self.last) or (
                position < self.last and is_time(text) and patient != (position, text)
            ):
                own.append(text)
            else:
                rest = text.replace(patient.text, " ", 1) if patient else text
                markers = (words.VISIT, words.DAY, *[words.PERHAPS_VISIT] * (rest != text))
                own += [match[0] for marker in markers for match in marker.finditer(rest)]
        return "/".join(own)

    def sections(self, patient: Part) -> tuple[str, ...]:
        """Return the folders above the patient's within which IDs could start again."""
        above = self.components[: patient.position]
        counts = is_generic(patient.text)  # a counter may start again each day
        return tuple(
            text
            for text in above
            if not (is_kind(text) or _is_container(text))
            and (not is_time(text) or (counts and not words.VISIT.fullmatch(text)))
        )


def parse(name: str, groups: Collection[int], classes: Collection[int]) -> Parsed:
    """Take a path apart. The folders at ``classes`` are diagnoses, known or not."""
    path = PurePosixPath(name)
    components = [*path.parent.parts, path.stem]
    found = [
        Part(position, text)
        for position, component in enumerate(components)
        if position not in {*groups, *classes}
        for text in _without_markers(component, is_folder=position < len(components) - 1)
    ]
    candidates: list[Part] = []
    for part in (part for part in found if not _is_container(part.text)):
        is_file = part.position == len(components) - 1
        # Under a folder such as "porto", a long number may be a hospital's ID.
        is_counter = _LONG_COUNTER.fullmatch(part.text) and any(is_id(c.text) for c in candidates)
        says_nothing = is_file and (is_generic(part.text) or is_counter)
        if not candidates or not (says_nothing or any(_repeats(part, c) for c in candidates)):
            candidates.append(part)
    return Parsed(name, components, candidates, groups, max(classes, default=-1))


@lru_cache(maxsize=2**16)
def is_time(text: str) -> bool:
    """Tell whether a folder's whole name is a visit or a time, or may be."""
    return any(
        each.fullmatch(text) for each in (words.DATE, words.VISIT, words.DAY)
    ) or perhaps_time(text)


def is_kind(text: str) -> bool:
    """Tell whether a folder's name is a view or a protocol."""
    return bool(words.VIEW.fullmatch(text) or words.PROTOCOL.fullmatch(text))


def perhaps_time(text: str) -> bool:
    """Tell whether a name could be a visit or a time as well as a patient, as "May" could."""
    return bool(words.PERHAPS_VISIT.fullmatch(text) or words.PERHAPS_DAY.fullmatch(text))


def _is_container(text: str) -> bool:
    return is_generic(text) and len(text) > 1 and not re.search(r"\d", text)


@lru_cache(maxsize=2**16)
def _without_markers(text: str, *, is_folder: bool) -> tuple[str, ...]:
    """The stretches of a name between views, dates, visits and the like."""
    if is_folder and (_is_container(text) or words.BATCH.fullmatch(text)):
        return ()
    for marker in _MARKERS:
        text = marker.sub("\0", text)
    text = _AFTER_AN_ID.sub("\0", text)
    first, *others = map(_trimmed, text.split("\0"))
    # Separators belong to a name that they part from nothing, or "-1" and "1" would be one woman.
    if first and is_folder and not others:
        return (text.strip(),)
    sign = "-" * bool(first and text.startswith(f"-{first}"))
    return tuple(filter(None, (sign + first, *others)))


def _trimmed(text: str) -> str:
    """Without separators at its ends, but with a bracket that closes one of its own."""
    inner = text.strip(GAP)
    return inner + ")" * (inner.count("(") > inner.count(")") and f"{inner})" in text)


def _repeats(part: Part, outer: Part) -> bool:
    """Whether it only repeats a name from further up, as in ``Ana/Ana_2.txt``."""
    own, name = ([fold(token[0]) for token in words.tokens(p.text)] for p in (part, outer))
    holds = any(own[start : start + len(name)] == name for start in range(len(own)))
    return holds and not is_generic(outer.text)
