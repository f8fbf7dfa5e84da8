"""A study as a blind rater works on it: numbered images, proposed circles, and edits."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from mastotherm.archive import fingerprint
from mastotherm.errors import CohortError, ReadError, RegionError
from mastotherm.quality.findings import Kind
from mastotherm.regions.circle_files import check_circles
from mastotherm.study import locating
from mastotherm.study.cards import (
    Card,
    Change,
    Rater,
    RefusedEditError,
    ShownBreast,
    StaleEditError,
    Status,
)
from mastotherm.study.checking import Checked, check_images
from mastotherm.study.journal import History
from mastotherm.study.raters import Agreement, agreement
from mastotherm.study.records import Decision, Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Circles, Thermogram, View

_KEPT_IN_MEMORY = 64  # thermograms; a contact sheet and the next images of the queue


class Desk:
    """Safe to share between threads. Edits live in the store alone, so a crash loses none."""

    def __init__(self, folder: Path, jobs: int | None = None) -> None:
        self.folder, self.jobs = folder, jobs
        with Store.open(folder) as store:
            # What the networks would set aside, for a wrong view say, is for a person to settle.
            checked = check_images(store, jobs, by_networks=False)
            if not (markable := _markable(checked)):
                raise CohortError(f"{folder}: no image can be marked. See `mastotherm check`.")
            self.synthetic = store.is_synthetic()
            self._taught = locating.study_locator(store, jobs)
        # Ids follow the order of import, in which healthy/ comes before sick/.
        shuffled = sorted(checked.images, key=lambda i: fingerprint(i.content.digest, i.id))
        self._numbers = {i.id: n for n, i in enumerate(shuffled, start=1) if i in markable}
        queue = sorted(
            markable, key=lambda i: (_confidence(i, i.identity.view), self._numbers[i.id])
        )
        #: By number, the least confident first.
        self.images = {self._numbers[image.id]: image for image in queue}
        self._alike: dict[object, list[int]] = defaultdict(list)
        for image in queue:
            self._alike[_sitting(image)].append(image.id)
        self._read = lru_cache(_KEPT_IN_MEMORY)(Image.read)
        self._one_at_a_time = threading.Lock()  # readers are not made for threads

    def thermogram(self, number: int) -> Thermogram:
        with self._one_at_a_time:
            return self._read(self.images[number])

    def queue(self, rater: Rater) -> dict[int, Status]:
        with Store.open(self.folder) as store:
            histories, decisions = store.journal.histories(), store.decisions()
        return {
            number: _status(_seen_by(rater, histories[image.id]), decisions.get(image.id))
            for number, image in self.images.items()
        }

    def card(self, number: int, rater: Rater) -> Card:
        image = self.images[number]
        with Store.open(self.folder) as store:
            alike = store.journal.histories(self._alike[_sitting(image)])
            decision = store.decisions().get(image.id)
        history = alike.pop(image.id)
        seen, view = _seen_by(rater, history), history.view
        drawn = {
            side: ShownBreast(circle=stroke.circle, drawn=True, rater=stroke.rater)
            for side, stroke in seen.latest().items()
        }
        proposed = self._propose(number, view) if len(drawn) < len(view.sides) else {}
        return Card(
            number=number,
            revision=_revision(history, decision),
            status=_status(seen, decision),
            view=view,
            rows=image.content.rows,
            columns=image.content.columns,
            unit=image.content.unit,
            confidence=_confidence(image, view),
            doubts=[each.message for each in image.content.misgivings(view)],
            marks={side: ShownBreast(circle=proposed.get(side), drawn=False) for side in view.sides}
            | drawn,
            frames=sorted(self._numbers[other] for other in alike if alike[other].view is view),
        )

    def edit(self, changes: Sequence[Change], rater: Rater) -> int:
        """Commit all of the changes or none. Returns the edit's number, for `undo`."""
        with Store.open(self.folder) as store, store.transaction():
            edit, decisions = store.journal.begin(rater.name), store.decisions()
            for change in changes:
                image = self.images[change.number]
                history = store.journal.histories([image.id])[image.id]
                if change.revision != _revision(history, decisions.get(image.id)):
                    raise StaleEditError(f"Image {change.number} was changed elsewhere meanwhile.")
                _check(change, image, history)
                _apply(change, image, store, edit)
        return edit

    def undo(self, edit: int, rater: Rater) -> list[int]:
        """Returns the images that it changes back."""
        with Store.open(self.folder) as store, store.transaction():
            if not (images := store.journal.undo(edit, rater.name)):
                raise StaleEditError("Its images were changed elsewhere since.")
        return sorted(self._numbers[image] for image in images if image in self._numbers)

    def resume(self, rater: Rater) -> tuple[int | None, list[int]]:
        """The image that the rater had open last, and the edits that can be undone."""
        with Store.open(self.folder) as store:
            image = store.journal.bookmark(rater.name)
            return self._numbers.get(image or 0), store.journal.undoable(rater.name)

    def bookmark(self, number: int, rater: Rater) -> None:
        with Store.open(self.folder) as store:
            store.journal.put_bookmark(rater.name, self.images[number].id)

    def agreement(self) -> list[Agreement]:
        with Store.open(self.folder) as store:
            return agreement(store.journal.histories(self._numbers).values())

    def learn(self) -> tuple[Mapping[str, float], Mapping[str, float]]:
        """Retrain the locator. Returns held-out Dice by view group, before and after."""
        with Store.open(self.folder) as store:
            dice = locating.relearn(store, self.jobs)
            self._taught = locating.study_locator(store, self.jobs)
        return dice

    def _propose(self, number: int, view: View) -> Circles:
        image = self.images[number]
        locator = self._taught.for_patient(image.identity.patient)
        with suppress(RegionError, ReadError):
            return locator.locate(self.thermogram(number), view, image.content.sighting)
        return {}


def _markable(checked: Checked) -> set[Image]:
    """The usable images, and those that only a person's word keeps out: that can be taken back."""
    faulty = {
        (f.patient, f.image) for f in checked.findings if f.excluded and f.kind != Kind.MANUAL
    }
    set_aside = (i for i in checked.refused if (i.identity.patient, i.name) not in faulty)
    return {*checked.usable, *set_aside}


def _confidence(image: Image, view: View) -> float:
    sighting = image.content.sighting
    return sighting.confidence(view) if sighting else 0


def _sitting(image: Image) -> object:
    return image.identity.patient, image.identity.visit, image.content.shape


def _seen_by(rater: Rater, history: History) -> History:
    return history.of(rater.name) if rater.alone else history


def _revision(history: History, decision: Decision | None) -> str:
    return fingerprint(repr(history), decision and decision.excluded)


def _status(history: History, decision: Decision | None) -> Status:
    if decision and decision.excluded:
        return Status.EXCLUDED
    latest = history.latest().values()
    if len(latest) < len(history.view.sides):
        return Status.OPEN
    return Status.DRAWN if all(stroke.circle for stroke in latest) else Status.LACKING


def _check(change: Change, image: Image, history: History) -> None:
    """By the rules of imported circles, so that an export can always be imported again."""
    view = change.view or history.view
    if change.excluded and not change.reason.strip():
        raise RefusedEditError("An exclusion needs a reason.")
    if not change.circles.keys() <= set(view.sides):
        raise RefusedEditError(f"A {view} view shows only the {view.sides[0]} breast.")
    merged = {**History(view, history.strokes).circles(), **change.circles}
    circles = {side: circle for side, circle in merged.items() if circle and change.circles}
    try:
        check_circles(circles, view, *image.content.shape)
    except ReadError as error:
        raise RefusedEditError(f"Image {change.number}: {error}") from None


def _apply(change: Change, image: Image, store: Store, edit: int) -> None:
    if change.view:
        store.journal.correct_view(image.id, change.view, edit)
    for side, circle in change.circles.items():
        store.draw(image, side, circle, edit)
    if change.excluded is not None:
        decision = Decision(True, change.reason.strip()) if change.excluded else None
        store.decide(image.identity.patient, image, decision, edit)
