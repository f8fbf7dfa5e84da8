"""One patient's files, from their upload to her report."""

import itertools
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from mastotherm.core.errors import MastothermError, ReadError, name_some
from mastotherm.core.exams import Exam, Image, Root
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import BreastRegion, Circle, Side, Thermogram, View, circles_of
from mastotherm.io.annotations.fitting import check_circles
from mastotherm.io.cohort.folder import is_named_as_image
from mastotherm.io.cohort.names import natural_order
from mastotherm.io.images.common import LARGEST_FILE, check_size
from mastotherm.models.model import Model
from mastotherm.models.prediction import Prediction
from mastotherm.pipeline.measuring import Measured, Measurement, noticed
from mastotherm.pipeline.reading import group_exams
from mastotherm.pipeline.scanning import read_image, scan_files
from mastotherm.report.pages import measurement_page, prediction_page
from mastotherm.thermometry.visits import locate
from mastotherm.web.annotation.cards import ShownBreast
from mastotherm.web.scoring.uploads import (
    UNNAMED,
    identify,
    owners_of,
    path_of,
    title_of,
    visits_of,
)
from mastotherm.web.scoring.visits import Doubts, by_day, doubts_about
from mastotherm.web.sequences import shown_together

MAX_FILES = 200
_ONE_AT_A_TIME = threading.RLock()  # among all sessions: readers are not made for threads


class ScoringError(MastothermError):
    """What was asked of a session cannot be done. The message names no path."""


class GoneError(ScoringError):
    """The files, or the image, have been removed."""

    def __init__(self, message: str = "these files have been removed. Drop them again.") -> None:
        super().__init__(message)


@dataclass(frozen=True, kw_only=True)
class ImageCard:
    """What the page shows of one image, or of one sequence."""

    number: int
    name: str
    #: How many images it stands for.
    frames: int
    visit: str
    #: The breast that she lacks at this visit.
    absent: Side | None
    view: View
    #: 0 where it cannot be read.
    rows: int
    columns: int
    unit: str
    marks: dict[Side, ShownBreast]
    #: Why it is not scored.
    refusal: str | None
    warnings: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What the page shows of the patient."""

    patient: str = UNNAMED
    cards: Sequence[ImageCard] = ()
    #: While there are any, there is no score and no report.
    doubts: Doubts = field(default_factory=dict)
    #: Of her latest visit.
    probability: float | None = None
    decision: int | None = None


@dataclass(frozen=True)
class _Findings:
    """All that follows from the files and from what the user has said about them."""

    measured: Measured
    prediction: Prediction | None
    doubts: Doubts


class ScoringSession:
    """One patient, whose files lie in a private temporary folder. Safe to share between threads.

    Without a model, her breasts are only measured.
    """

    def __init__(
        self, model: Model | None, options: ImageOptions, pattern: str | None, jobs: int | None
    ) -> None:
        self._model, self._jobs = model, jobs
        self._folder = tempfile.TemporaryDirectory(prefix="mastotherm-", ignore_cleanup_errors=True)
        self._root = Root(path=Path(self._folder.name).resolve(), options=options, pattern=pattern)
        self._images: dict[int, Image] = {}
        self._paths: dict[str, str] = {}  # as the user has them, by the file's name on disk
        self._file_numbers, self._image_numbers = itertools.count(1), itertools.count(1)
        self._typed_id = ""
        # These go by the images' numbers, so that they cannot pass to another woman's files.
        self._vouched_for: set[int] = set()
        self._absent: dict[int, Side | None] = {}
        self._cache: dict[str, bytes | str] = {}
        self._findings: _Findings | None = None

    def close(self) -> None:
        """Remove her files."""
        with _ONE_AT_A_TIME:
            self._folder.cleanup()

    def reserve(self, name: str, size: int) -> Path:
        """Return where to write a file before it is added, if the limits allow it."""
        self._check_room()
        with _refusing():
            check_size(size, LARGEST_FILE)
        # The content decides the format. A suffix only tells a broken image from another file.
        suffix = ".npy" if is_named_as_image(Path(name)) else ""
        return self._root.path / f"{next(self._file_numbers)}{suffix}"

    def add(self, path: Path, name: str) -> None:
        """Add the frames of an uploaded file."""
        with self._locked(changing=True):
            self._check_room()
            (scans,) = scan_files({(path, self._root.options): []}, {}, 1).values()
            if not scans:
                raise ScoringError("it is no image that mastotherm reads.")
            title = title_of(name, {image.title for image in self._images.values()})
            identity = identify(path_of(name), self._root.pattern)
            identity = identity if identity.view_given else replace(identity, view=scans[0].view)
            first = Image(
                root=self._root, file=path.name, title=title, identity=identity, scan=scans[0]
            )
            for (frame, scan), number in zip(enumerate(scans), self._image_numbers, strict=False):
                self._images[number] = replace(first, id=number, frame=frame, scan=scan)
            self._paths[path.name] = path_of(name)

    def remove(self, number: int) -> None:
        """Remove an image, or all of its sequence. A file goes with the last of its frames."""
        with self._locked(changing=True):
            for each in self._with_sequence(number):
                del self._images[each]
            for file in self._paths.keys() - {image.file for image in self._images.values()}:
                (self._root.path / file).unlink()
                del self._paths[file]

    def draw(self, number: int, circles: Mapping[Side, Circle | None]) -> None:
        """Set some circles of an image. None leaves that breast to the locator again."""
        with self._locked(changing=True), _refusing():
            image = self._image(number)
            drawn = {s: c for s, c in {**circles_of(image.regions), **circles}.items() if c}
            check_circles(drawn, image.view, *image.scan.shape)
            regions = {side: BreastRegion(side, circle) for side, circle in drawn.items()}
            self._images[number] = replace(image, regions=regions)

    def correct_view(self, number: int, view: View) -> None:
        """Set the view of an image, or of all of its sequence. This resets the circles."""
        with self._locked(changing=True):
            for image in map(self._image, self._with_sequence(number)):
                identity = replace(image.identity, view=view, view_given=True)
                self._images[image.id] = replace(image, identity=identity, regions={})

    def declare_absent(self, number: int, side: Side | None) -> None:
        """Say which breast she lacks at the visit of an image, if any."""
        with self._locked(changing=True):
            self._image(number)
            visits = {image.id: image.identity.visit for image in by_day(self._named())}
            self._absent |= {each: side for each in visits if visits[each] == visits[number]}

    def rename(self, patient: str) -> None:
        """Set her ID."""
        with self._locked(changing=True):
            self._typed_id = " ".join(patient.split())

    def vouch(self) -> None:
        """Confirm that the files so far are one woman's, whatever disagrees among them."""
        with self._locked(changing=True):
            self._vouched_for = set(self._images)

    def thermogram(self, number: int) -> Thermogram:
        """Return the pixels of an image."""
        with self._locked():
            if why := (image := self._image(number)).scan.unreadable:
                raise ScoringError(why)
            return read_image(image)

    def summary(self) -> Summary:
        """Return what the page shows."""
        with self._locked():
            if not self._images:
                return Summary()
            found, sequences = self._found(), self._sequences()
        score = found.prediction.exams[-1].score if found.prediction and not found.doubts else None
        return Summary(
            patient=next(iter(found.measured)).patient,
            cards=[c for exam, own in found.measured.items() for c in _cards(exam, own, sequences)],
            doubts=found.doubts,
            probability=score.probability if score else None,
            decision=score.decision if score else None,
        )

    def report(self) -> str:
        """Return her report, as `predict` writes it, or as `measure` does without a model."""
        with self._locked():
            if not self._images:
                raise ScoringError("there is no image to score.")
            found = self._found()
            for about, rivals in found.doubts.items():
                raise ScoringError(f"the files' {about} disagree: {name_some(rivals)}.")
            if found.prediction:
                return prediction_page(found.prediction)
            return measurement_page(found.measured)

    @contextmanager
    def _locked(self, *, changing: bool = False) -> Iterator[None]:
        with _ONE_AT_A_TIME:
            if not self._root.path.exists():
                raise GoneError
            self._findings = None if changing else self._findings
            yield

    def _found(self) -> _Findings:
        if not self._findings:
            images, owners = self._named(), owners_of(self._paths.values(), self._root.pattern)
            by_name = _agreed(owners) or _agreed(image.identity.patient for image in images)
            patient = self._typed_id or by_name or UNNAMED
            measured, prediction = self._measure(
                group_exams(self._as_declared(image, patient) for image in by_day(images))
            )
            # An image that the model declines still gives its temperatures.
            sound = (each for own in measured.values() for each in own if each.is_sound)
            used = {image.id for each in sound for image in _measured_by(each)}
            is_settled = self._images.keys() <= self._vouched_for
            doubts = {} if is_settled else doubts_about([i for i in images if i.id in used], owners)
            self._findings = _Findings(measured, prediction, doubts)
        return self._findings

    def _measure(self, exams: Sequence[Exam]) -> tuple[Measured, Prediction | None]:
        if not self._model:
            return locate(exams, cache=self._cache, jobs=self._jobs), None
        prediction = self._model.predict(exams, jobs=self._jobs, cache=self._cache)
        return {each.exam: each.measurements for each in prediction.exams}, prediction

    def _named(self) -> list[Image]:
        """The images in the order of names, each with the visit that the names give it."""
        visits = visits_of(self._paths.values(), self._root.pattern)
        return [
            replace(image, identity=replace(image.identity, visit=visits[self._paths[image.file]]))
            for image in sorted(self._images.values(), key=lambda i: natural_order(i.name))
        ]

    def _sequences(self) -> dict[int, list[int]]:
        """By the number of each frame, those of its sequence. Two women's names give two."""
        numbers = ([i.id for i in each.frames] for each in shown_together(by_day(self._named())))
        return {number: own for own in numbers for number in own}

    def _with_sequence(self, number: int) -> list[int]:
        return self._sequences().get(self._image(number).id, [number])

    def _as_declared(self, image: Image, patient: str) -> Image:
        side = self._absent.get(image.id)
        absent = {side: BreastRegion(side, None)} if side else {}
        identity = replace(image.identity, patient=patient)
        return replace(image, identity=identity, regions={**image.regions, **absent})

    def _image(self, number: int) -> Image:
        if number not in self._images:
            raise GoneError(f"there is no image {number}.")
        return self._images[number]

    def _check_room(self) -> None:
        if len(self._paths) >= MAX_FILES:
            raise ScoringError(f"a patient may have {MAX_FILES} files at most.")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise ScoringError(str(error)) from None


def _agreed(words: Iterable[str | None]) -> str | None:
    distinct = set(filter(None, words))
    return distinct.pop() if len(distinct) == 1 else None


def _measured_by(each: Measurement) -> Sequence[Image]:
    return each.series.frames if each.series and each.stands_for_series else [each.image]


def _cards(
    exam: Exam, measurements: Sequence[Measurement], sequences: Mapping[int, Sequence[int]]
) -> list[ImageCard]:
    outcomes = {image.id: each for each in measurements for image in _measured_by(each)}
    items: dict[int, dict[Image, Measurement]] = {}
    for image in exam.images:
        items.setdefault(sequences.get(image.id, [image.id])[0], {})[image] = outcomes[image.id]
    return [_card(exam, frames) for frames in items.values()]


def _card(exam: Exam, frames: Mapping[Image, Measurement]) -> ImageCard:
    """A sequence is shown as its reference frame, or else as its last usable one."""

    def rank(image: Image) -> tuple[bool, bool]:
        each = frames[image]
        return not each.refusal, bool(each.series) and each.image is image

    each = frames[image := max(reversed(list(frames)), key=rank)]
    others = (other for other in frames.values() if other is not each)
    return ImageCard(
        number=image.id,
        name=image.name,
        frames=len(frames),
        visit=exam.visit,
        absent=next(iter(exam.absent), None),
        view=image.view,
        rows=image.scan.rows,
        columns=image.scan.columns,
        unit=image.scan.unit,
        marks={side: ShownBreast.of(each.regions.get(side)) for side in image.view.sides},
        refusal=each.refusal,
        warnings=[] if each.refusal else [*each.warnings, *noticed(others)],
    )
