"""A study as a blind rater works on it: numbered images, proposed circles, and edits."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mastotherm.core.errors import CohortError, ReadError, RegionError
from mastotherm.core.exams import Decision, Exam, Image, images_of, is_excluded
from mastotherm.core.fingerprints import fingerprint
from mastotherm.core.types import LOCATED, BreastRegion, Circle, Regions, Side, Thermogram, View
from mastotherm.io.annotations.fitting import check_circles
from mastotherm.pipeline.scanning import read_image
from mastotherm.quality.checks import check_pose
from mastotherm.quality.policy import check_exams
from mastotherm.study.loading import current_exams
from mastotherm.study.locator import refit, study_locator
from mastotherm.study.store.journal import History, Journal
from mastotherm.study.store.store import Store
from mastotherm.web.annotation.cards import (
    Agreement,
    Card,
    Change,
    Rater,
    RefusedEditError,
    ShownBreast,
    ShownSequence,
    StaleEditError,
    Status,
    agreement,
)
from mastotherm.web.sequences import shown_together

_KEPT_IN_MEMORY = 64  # thermograms; a contact sheet and the next images of the queue


class AnnotationSession:
    """Safe to share between threads. Edits live in the store alone, so a crash loses none."""

    def __init__(self, folder: Path, jobs: int | None = None) -> None:
        self.folder, self.jobs = folder, jobs
        with Store.open(folder) as store:
            exams = current_exams(store, jobs)
            if not (markable := _markable(exams)):
                raise CohortError(f"{folder}: no image can be marked. See `mastotherm check`.")
            self.synthetic = store.is_synthetic()
            self._locator = study_locator(store, jobs)
        # Ids follow the order of import, in which healthy/ comes before sick/.
        shuffled = sorted(images_of(exams), key=lambda i: fingerprint(i.scan.digest, i.id))
        self._numbers = {i.id: n for n, i in enumerate(shuffled, start=1) if i in markable}
        # A sequence has the number of its last frame, whichever frame has the circles.
        sequences = shown_together(image for image in images_of(exams) if image in markable)
        self._sequences = {self._numbers[each.frames[-1].id]: each for each in sequences}
        self._numbers |= {i.id: n for n, each in self._sequences.items() for i in each.frames}
        items = {self._numbers[image.id]: image for image in markable}
        items |= {number: each.reference for number, each in self._sequences.items()}
        queue = sorted(items, key=lambda n: (_confidence(items[n], items[n].view), n))
        #: By number, the least confident first. A sequence is here as its reference frame.
        self.images = {number: items[number] for number in queue}
        #: The same in each launch in which the numbers stand for the same images of this study.
        self.key = fingerprint(str(folder.resolve()), [(i.id, i.scan.digest) for i in shuffled])
        self._visits: dict[tuple[str, str], list[Image]] = defaultdict(list)
        for image in (frame for number in queue for frame in self.frames(number)):
            self._visits[image.identity.patient, image.identity.visit].append(image)
        self._read = lru_cache(_KEPT_IN_MEMORY)(read_image)
        self._one_at_a_time = threading.Lock()  # readers are not made for threads

    def frames(self, number: int) -> Sequence[Image]:
        """Return all that a number stands for: one image, or the frames of a sequence."""
        series = self._sequences.get(number)
        return series.frames if series else [self.images[number]]

    def thermogram(self, number: int, frame: int | None = None) -> Thermogram:
        """Return the pixels of an image, or of a sequence's frame at this position."""
        with self._one_at_a_time:
            return self._read(self.images[number] if frame is None else self.frames(number)[frame])

    def queue(self, rater: Rater) -> dict[int, Status]:
        """Return each image's status. A patient who was excluded meanwhile is not there."""
        with Store.open(self.folder) as store:
            histories, decisions = store.journal.histories(), store.journal.decisions()
        seen: dict[int, History] = {}
        for visit in self._visits.values():
            seen |= _seen_by(rater, {image.id: histories[image.id] for image in visit}, decisions)
        return {
            number: self._status(number, seen, histories, decisions)
            for number, image in self.images.items()
            if not ((hers := decisions.get(image.identity.patient)) and hers.excluded)
        }

    def card(self, number: int, rater: Rater) -> Card:
        """Return what the page shows of an image. No circle is proposed for an absent breast."""
        image = self.images[number]
        visit = self._visits[image.identity.patient, image.identity.visit]
        with Store.open(self.folder) as store:
            histories = store.journal.histories(each.id for each in visit)
            decisions = store.journal.decisions()
        history, seen = histories[image.id], _seen_by(rater, histories, decisions)
        view, regions = history.view, seen[image.id].latest()
        if set(view.sides) - regions.keys():
            regions = {**self._propose(number, view), **regions}
        current = replace(image, identity=replace(image.identity, view=view), regions={})
        alike = (i for i in visit if i.scan.shape == image.scan.shape and seen[i.id].view is view)
        warnings = [each.message for each in check_pose(current, Exam(patient="", images=[]))]
        warnings += dict.fromkeys(
            f"her {side} breast is declared absent on image {self._numbers[other]}."
            for other in histories
            if self._numbers[other] != number
            for side, region in histories[other].latest().items()
            if not region.present and regions.get(side) == region
        )
        return Card(
            number=number,
            revision=_revision(rater, self.frames(number), histories, decisions),
            status=self._status(number, seen, histories, decisions),
            view=view,
            rows=image.scan.rows,
            columns=image.scan.columns,
            unit=image.scan.unit,
            confidence=_confidence(image, view),
            warnings=warnings,
            marks={side: ShownBreast.of(regions.get(side)) for side in view.sides},
            frames=sorted({self._numbers[other.id] for other in alike} - {number}),
            sequence=self._shown_sequence(number),
        )

    def edit(self, changes: Sequence[Change], rater: Rater) -> int:
        """Commit all of the changes or none. Return the edit's number, for `undo`."""
        with Store.open(self.folder) as store, store.transaction():
            edit, decisions = store.journal.begin(rater.name), store.journal.decisions()
            for change in changes:
                image, frames = self.images[change.number], self.frames(change.number)
                histories = store.journal.histories(frame.id for frame in frames)
                if change.revision != _revision(rater, frames, histories, decisions):
                    raise StaleEditError(f"Image {change.number} was changed elsewhere meanwhile.")
                _check(change, image, histories[image.id])
                for frame in frames:
                    circles = change.circles
                    if frame is not image:
                        circles = _passed_on(change, histories[image.id], histories[frame.id])
                    _apply(replace(change, circles=circles), frame, store.journal, edit)
        return edit

    def undo(self, edit: int, rater: Rater, *, redo: bool = False) -> list[int]:
        """Take an edit back, or redo it. Return the numbers of the images that this changes."""
        with Store.open(self.folder) as store, store.transaction():
            if not store.journal.set_undone(edit, rater.name, undone=not redo):
                raise StaleEditError("Its images were changed elsewhere since.")
            images = {image for image, _ in store.journal.parts(edit)}
        return sorted({self._numbers[image] for image in images if image in self._numbers})

    def describe(self, edit: int) -> str:
        """Name an edit, as in "the view of image 12"."""
        with Store.open(self.folder) as store:
            rows = store.journal.parts(edit)
        # An image that has left has no number, and its negative id keeps it apart.
        images, parts = {self._numbers.get(i, -i) for i, _ in rows}, {part for _, part in rows}
        if len(images) != 1:
            return f"the circles of {len(images)} images"
        what = f"the {parts.pop()}" if len(parts) == 1 else "the circles"
        number = images.pop()
        return f"{what} of image {number}" if number > 0 else f"{what} of an image that has left"

    def resume(self, rater: Rater) -> tuple[int | None, list[int], list[int]]:
        """Return the image that the rater had open last, and the edits to undo and to redo."""
        with Store.open(self.folder) as store:
            journal, name = store.journal, rater.name
            number = self._numbers.get(journal.bookmark(name) or 0)
            return number, journal.undoable(name), journal.redoable(name)

    def bookmark(self, number: int, rater: Rater) -> None:
        """Remember who is marking, and which image is open."""
        with Store.open(self.folder) as store:
            store.journal.put_bookmark(rater.name, self.images[number].id, alone=rater.alone)

    def likely_rater(self, default: Rater) -> Rater | None:
        """Return whom a new page offers when it asks who is marking. None: it need not ask."""
        with Store.open(self.folder) as store:
            known = [Rater(name=n, alone=alone) for n, alone in store.journal.raters().items()]
        if set(known) <= {default}:
            return None
        return known[0] if any(each.name == default.name for each in known) else default

    def agreement(self) -> list[Agreement]:
        """Return how closely each pair of raters agrees."""
        with Store.open(self.folder) as store:
            return agreement(store.journal.histories(self._numbers).values())

    def learn(self) -> tuple[Mapping[str, float], Mapping[str, float]]:
        """Retrain the locator. Return held-out Dice by view group, before and after."""
        with Store.open(self.folder) as store:
            dice = refit(store, self.jobs)
            self._locator = study_locator(store, self.jobs)
        return dice

    def _shown_sequence(self, number: int) -> ShownSequence | None:
        if not (series := self._sequences.get(number)):
            return None
        reference = series.frames.index(self.images[number])
        return ShownSequence(
            seconds=list(series.seconds), assumed=series.assumed, reference=reference
        )

    def _status(
        self,
        number: int,
        seen: Mapping[int, History],
        histories: Mapping[int, History],
        decisions: Mapping[str | int, Decision],
    ) -> Status:
        """A sequence is to do as long as accepting it would complete one of its frames."""
        image = self.images[number]
        if (decision := decisions.get(image.id)) and decision.excluded:
            return Status.EXCLUDED
        own, circles = seen[image.id], histories[image.id].circles()
        frames = (histories[frame.id] for frame in self.frames(number))
        if set(own.view.sides) - own.latest().keys() or any(
            circles.keys() & _gaps(frame) for frame in frames
        ):
            return Status.OPEN
        return Status.DRAWN if len(own.circles()) == len(own.view.sides) else Status.LACKING

    def _propose(self, number: int, view: View) -> Regions:
        image = self.images[number]
        locator = self._locator.for_patient(image.identity.patient)
        with suppress(RegionError, ReadError):
            circles = locator.locate(self.thermogram(number), view, image.scan.detection)
            return {side: BreastRegion(side, circle, LOCATED) for side, circle in circles.items()}
        return {}


def _markable(exams: Sequence[Exam]) -> set[Image]:
    """A wrong view is for a person to settle, and an image's exclusion can be taken back."""
    edited = (i for i in images_of(exams) if i.regions or is_excluded(i))
    bare = {
        i: replace(i, regions={}, decision=None if is_excluded(i) else i.decision) for i in edited
    }
    restored = [replace(e, images=[bare.get(i, i) for i in e.images]) for e in exams]
    checked = check_exams(restored, poses=False)
    usable = {image.id for image in images_of(checked.exams) if image not in checked.refused}
    return {image for image in images_of(exams) if image.id in usable}


def _confidence(image: Image, view: View) -> float:
    return image.scan.detection.confidence(view) if image.scan.detection else 0


def _seen_by(
    rater: Rater, visit: Mapping[int, History], decisions: Mapping[str | int, Decision]
) -> dict[int, History]:
    """A breast that is declared absent on one image of a visit is absent on all of them."""
    own = {image: each.of(rater.name) if rater.alone else each for image, each in visit.items()}
    kept = (own[i] for i in own if not (i in decisions and decisions[i].excluded))
    absent = [r for history in kept for r in history.latest().values() if not r.present]
    return {image: History(each.view, each.regions + absent) for image, each in own.items()}


def _revision(
    rater: Rater,
    frames: Sequence[Image],
    histories: Mapping[int, History],
    decisions: Mapping[str | int, Decision],
) -> str:
    """Of what the rater sees, so that hidden circles cannot make a second opinion stale."""
    seen = [histories[i.id].of(rater.name) if rater.alone else histories[i.id] for i in frames]
    return fingerprint(repr(seen), [i.id in decisions and decisions[i.id].excluded for i in frames])


def _gaps(frame: History) -> set[Side]:
    """The sides that a frame lacks. An unmarked frontal one has those of its sequence."""
    if frame.view is View.FRONTAL and not frame.latest():
        return set()
    return set(frame.view.sides) - frame.latest().keys()


def _passed_on(change: Change, reference: History, frame: History) -> dict[Side, Circle | None]:
    """What an edit of a sequence draws on another of its frames. That one's own circles stay."""
    if change.view or change.excluded is not None:
        return {}
    before, own = reference.circles(), frame.latest()
    followed = {
        side: circle
        for side, circle in change.circles.items()
        if side in own and own[side].circle in (None, before.get(side))
    }
    after = {**before, **change.circles}
    return followed | {side: after[side] for side in _gaps(frame) if after.get(side)}


def _check(change: Change, image: Image, history: History) -> None:
    """By the rules of imported circles, so that an export can always be imported again."""
    view = change.view or history.view
    if change.excluded and not change.reason.strip():
        raise RefusedEditError("An exclusion needs a reason.")
    if not change.circles.keys() <= set(view.sides):
        raise RefusedEditError(f"A {view} view shows only the {view.sides[0]} breast.")
    merged = {**History(view, history.regions).circles(), **change.circles}
    circles = {side: circle for side, circle in merged.items() if circle and change.circles}
    try:
        check_circles(circles, view, *image.scan.shape)
    except ReadError as error:
        raise RefusedEditError(f"Image {change.number}: {error}") from None


def _apply(change: Change, image: Image, journal: Journal, edit: int) -> None:
    if change.view:
        journal.correct_view(image.id, change.view, edit)
    for side, circle in change.circles.items():
        journal.draw(image.id, side, circle, edit)
    if change.excluded is not None:
        decision = Decision(True, change.reason.strip()) if change.excluded else None
        journal.decide(image.identity.patient, image, decision, edit)
