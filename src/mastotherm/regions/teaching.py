"""Teaching a study's locator without letting on who was marked.

A locator all but repeats the circles it learnt from, so those would keep the drawer's style, and
who was drawn can follow the diagnosis. Each marked patient is therefore located by a copy of the
locator that learnt from other patients only. That also measures how good the locator is.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from mastotherm.archive import nested, pack, under, unpack
from mastotherm.progress import track
from mastotherm.regions.descriptor import Sketch
from mastotherm.regions.locator import Example, Locator
from mastotherm.thermogram import Circle, ViewGroup

FOLDS = 5


@dataclass(frozen=True)
class Lesson:
    """One drawn circle."""

    patient: str
    group: ViewGroup
    sketch: Sketch
    circle: Circle


@dataclass(frozen=True, eq=False)
class TaughtLocator:
    whole: Locator
    copies: Sequence[Locator]
    copy_of: Mapping[str, int]
    #: Mean agreement with the drawn circles of patients that were not learnt from, by view group.
    dice: Mapping[str, float]

    def for_patient(self, patient: str) -> Locator:
        return self.copies[self.copy_of[patient]] if patient in self.copy_of else self.whole

    @classmethod
    def teach(cls, lessons: Sequence[Lesson]) -> Self:
        patients = sorted({lesson.patient for lesson in lessons})
        copy_of = {patient: number % FOLDS for number, patient in enumerate(patients)}
        whole, copies = _learn(lessons), []
        agreement = defaultdict(list)
        for fold in track(range(min(FOLDS, len(patients))), "Teaching the locator"):
            copy = _learn(lesson for lesson in lessons if copy_of[lesson.patient] != fold)
            for lesson in lessons:
                if copy_of[lesson.patient] == fold and lesson.group in copy.cascades:
                    found = copy.find(lesson.sketch, lesson.group)
                    agreement[str(lesson.group)].append(found.dice(lesson.circle))
            copies.append(Locator({**whole.cascades, **copy.cascades}))
        return cls(whole, copies, copy_of, {group: fmean(d) for group, d in agreement.items()})

    def to_bytes(self) -> bytes:
        locators = {str(n): each.arrays() for n, each in enumerate([self.whole, *self.copies])}
        facts = {"copies": len(self.copies), "copy_of": self.copy_of, "dice": self.dice}
        return pack(facts, nested(locators))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        facts, arrays = unpack(data)
        whole, *copies = (
            Locator.from_arrays(under(str(number), arrays)) for number in range(facts["copies"] + 1)
        )
        return cls(whole, copies, facts["copy_of"], facts["dice"])


def _learn(lessons: Iterable[Lesson]) -> Locator:
    examples: dict[ViewGroup, list[Example]] = defaultdict(list)
    for lesson in lessons:
        examples[lesson.group].append((lesson.sketch, lesson.circle))
    return Locator.learn(examples)
