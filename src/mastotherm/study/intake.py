"""One patient's files, from their upload to her report."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from mastotherm.cohort.folder import is_named_as_image
from mastotherm.cohort.names import Identity, natural_order
from mastotherm.cohort.patients import Record
from mastotherm.errors import MastothermError, ReadError, name_some
from mastotherm.options import ImageOptions
from mastotherm.readers.common import LARGEST_FILE, check_size
from mastotherm.regions.circle_files import check_circles
from mastotherm.scoring.model import Model
from mastotherm.scoring.prediction import Prediction
from mastotherm.study.cards import ShownBreast
from mastotherm.study.measuring import Measurement
from mastotherm.study.predicting import report_of, score_store
from mastotherm.study.records import Content, Image, Root
from mastotherm.study.scanning import scan_files
from mastotherm.study.store import Store
from mastotherm.study.uploads import UNNAMED, Upload, UploadStore
from mastotherm.thermogram import Circle, Circles, Side, Thermogram, View

MOST_FILES = 200

_ONE_AT_A_TIME = threading.RLock()  # among all intakes: readers are not made for threads


class IntakeError(MastothermError):
    """What was asked of an intake cannot be done. The message names no path."""


class GoneError(IntakeError):
    """The files, or the image, have been removed."""

    def __init__(self, message: str = "these files have been removed. Drop them again.") -> None:
        super().__init__(message)


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """A model, and how files are read for it."""

    model: Model
    options: ImageOptions | None = None
    pattern: str | None = None
    jobs: int | None = None


@dataclass(frozen=True, kw_only=True)
class ImageCard:
    number: int
    name: str
    view: View
    #: 0 where it cannot be read.
    rows: int
    columns: int
    unit: str
    marks: dict[Side, ShownBreast]
    #: Why it is not scored.
    refusal: str | None
    doubts: list[str]


@dataclass(frozen=True, kw_only=True)
class Summary:
    patient: str = UNNAMED
    cards: Sequence[ImageCard] = ()
    #: The several patients whom the files' names give. While there are any, there is no score.
    rivals: Sequence[str] = ()
    probability: float | None = None
    decision: int | None = None


class Intake:
    """A private temporary folder with a store in it. Safe to share between threads."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._folder = tempfile.TemporaryDirectory(prefix="mastotherm-", ignore_cleanup_errors=True)
        self._root = Root(
            path=Path(self._folder.name).resolve(),
            options=scorer.options or ImageOptions(),
            pattern=None,
            synthetic=False,
        )
        self._uploads: dict[str, Upload] = {}
        self._numbers = count(1)
        self._typed_id = ""
        self._vouched_for: set[str] = set()
        self._scored: tuple[Prediction, list[Measurement]] | None = None
        with Store.blank(self._root.path) as store:
            store.put_root(self._root)
            store.save()

    def close(self) -> None:
        with _ONE_AT_A_TIME:
            self._folder.cleanup()

    def reserve(self, name: str, size: int) -> Path:
        """Where to write a file before it is added, if the limits allow it."""
        self._check_room()
        with _refusing():
            check_size(size, LARGEST_FILE)
        # Content decides the format. A suffix only tells a broken image from a stray.
        suffix = ".npy" if is_named_as_image(Path(name)) else ""
        return self._root.path / f"{next(self._numbers)}{suffix}"

    def add(self, path: Path, name: str) -> None:
        with self._changing() as store:
            self._check_room()
            (frames,) = scan_files([(path, self._root.options)], 1)
            if not frames:
                raise IntakeError("it is no image that mastotherm reads.")
            taken = {upload.name for upload in self._uploads.values()}
            upload = Upload.named(name, self._scorer.pattern, taken)
            store.put_file(self._root, path.name, _with_view(upload.identity, frames[0]), frames)
            self._uploads[path.name] = upload

    def remove(self, number: int) -> None:
        """A file goes with the last of its frames."""
        with self._changing() as store:
            store.mark_absent([image := _find(store, number)])
            if all(other.file != image.file for other in store.images()):
                image.path.unlink()
                del self._uploads[image.file]

    def draw(self, number: int, circles: dict[Side, Circle | None]) -> None:
        """No circle leaves that breast to the locator again."""
        with self._changing() as store:
            image = _find(store, number)
            for side, circle in circles.items():
                store.draw(image, side, circle)
            frame = image.identity.view, *image.content.shape
            given = {side: circle for side, circle in circles.items() if circle}
            with _refusing():
                check_circles({**store.drawn_circles().get(number, {}), **given}, *frame)

    def correct_view(self, number: int, view: View) -> None:
        with self._changing() as store:
            image = _find(store, number)
            store.put_identity(image, replace(image.identity, view=view, view_given=True))
            for side in Side:
                store.draw(image, side, None)

    def call_her(self, patient: str) -> None:
        with self._changing():
            self._typed_id = " ".join(patient.split())

    def vouch(self) -> None:
        """The files so far are one woman's, whatever their names say."""
        with _ONE_AT_A_TIME:
            self._vouched_for = self._owners()

    def thermogram(self, number: int) -> Thermogram:
        with self._store() as store:
            if why := (image := _find(store, number)).content.unreadable:
                raise IntakeError(why)
            return image.read()

    def summary(self) -> Summary:
        with self._store() as store:
            if not self._uploads:
                return Summary()
            prediction, measured = self._score(store)
            images, drawn, rivals = store.images(), store.drawn_circles(), self._rivals()
        (scored,), used = prediction.visits, {each.image.id: each.circles for each in measured}
        score, refused = None if rivals else scored.score, scored.visit.refused
        return Summary(
            patient=scored.visit.patient.id,
            cards=[
                _card(i, used.get(i.id, {}), drawn.get(i.id, {}), refused.get(i.name), images)
                for i in images
            ],
            rivals=rivals,
            probability=score.probability if score else None,
            decision=score.decision if score else None,
        )

    def report(self) -> str:
        with self._store() as store:
            if not self._uploads:
                raise IntakeError("there is no image to score.")
            if rivals := self._rivals():
                raise IntakeError(f"the files name several patients: {name_some(rivals)}.")
            return report_of(*self._score(store))

    @contextmanager
    def _store(self) -> Iterator[Store]:
        """Opened anew each time, since a connection belongs to its thread."""
        with _ONE_AT_A_TIME:
            if not self._root.path.exists():
                raise GoneError
            with UploadStore.open(self._root.path) as store:
                store.uploads = self._uploads
                yield store

    @contextmanager
    def _changing(self) -> Iterator[Store]:
        with self._store() as store, store.transaction():
            self._scored = None
            yield store

    def _score(self, store: Store) -> tuple[Prediction, list[Measurement]]:
        if not self._scored:
            self._make_one_visit(store)
            self._scored = score_store(self._scorer.model, store, self._scorer.jobs)
        return self._scored

    def _check_room(self) -> None:
        if len(self._uploads) >= MOST_FILES:
            raise IntakeError(f"a patient may have {MOST_FILES} files at most.")

    def _owners(self) -> set[str]:
        return {upload.owner for upload in self._uploads.values() if upload.owner}

    def _rivals(self) -> list[str]:
        owners = self._owners()
        is_settled = len(owners) < 2 or owners <= self._vouched_for
        return [] if is_settled else sorted(owners, key=natural_order)

    def _make_one_visit(self, store: Store) -> None:
        """It is called what the files' names agree on."""
        named = [upload.identity for upload in self._uploads.values()]
        by_name = _agreed({each.patient for each in named}) or _agreed(self._owners())
        patient = self._typed_id or by_name or UNNAMED
        visit = _agreed({each.visit for each in named}) or "1"
        with store.transaction():
            store.put_patients({patient: Record()})
            for image in store.images():
                store.put_identity(image, replace(image.identity, patient=patient, visit=visit))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise IntakeError(str(error)) from None


def _agreed(words: set[str]) -> str | None:
    return min(words) if len(words) == 1 else None


def _find(store: Store, number: int) -> Image:
    if image := next((image for image in store.images() if image.id == number), None):
        return image
    raise GoneError(f"there is no image {number}.")


def _with_view(identity: Identity, content: Content) -> Identity:
    return identity if identity.view_given else replace(identity, view=content.view)


def _card(
    image: Image, used: Circles, drawn: Circles, refusal: str | None, among: Sequence[Image]
) -> ImageCard:
    view, content, circles = image.identity.view, image.content, {**used, **drawn}
    return ImageCard(
        number=image.id,
        name=image.name,
        view=view,
        rows=content.rows,
        columns=content.columns,
        unit=content.unit,
        marks={
            side: ShownBreast(circle=circles.get(side), drawn=side in drawn) for side in view.sides
        },
        refusal=refusal,
        doubts=[] if refusal else list(_doubts(image, among)),
    )


def _doubts(image: Image, among: Sequence[Image]) -> Iterator[str]:
    content = image.content
    yield from (each.message for each in content.misgivings(image.identity.view))
    if (original := next(i for i in among if i.content.digest == content.digest)) != image:
        yield f"it is a copy of {original.name}."
