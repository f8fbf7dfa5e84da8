"""One patient's files, from their upload to her report."""

import itertools
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from mastotherm.core.errors import MastothermError, ReadError, name_some
from mastotherm.core.exams import Image, Root
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import BreastRegion, Circle, Side, Thermogram, View, circles_of
from mastotherm.io.annotations.fitting import check_circles
from mastotherm.io.cohort.folder import is_named_as_image
from mastotherm.io.images.common import LARGEST_FILE, check_size
from mastotherm.models.model import Model
from mastotherm.models.prediction import Prediction
from mastotherm.pipeline.measuring import Measurement
from mastotherm.pipeline.reading import group_exams
from mastotherm.pipeline.scanning import read_image, scan_files
from mastotherm.report.pages import prediction_page
from mastotherm.web.annotation.cards import ShownBreast
from mastotherm.web.scoring.uploads import UNNAMED, identify, owners_of, path_of, title_of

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
    """What the page shows of one image."""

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
    warnings: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What the page shows of the patient."""

    patient: str = UNNAMED
    cards: Sequence[ImageCard] = ()
    #: The several patients whom the files' names give. While there are any, there is no score.
    rivals: Sequence[str] = ()
    absent: Side | None = None
    probability: float | None = None
    decision: int | None = None


class ScoringSession:
    """One exam, whose files lie in a private temporary folder. Safe to share between threads."""

    def __init__(
        self, model: Model, options: ImageOptions, pattern: str | None, jobs: int | None
    ) -> None:
        self._model, self._jobs = model, jobs
        self._folder = tempfile.TemporaryDirectory(prefix="mastotherm-", ignore_cleanup_errors=True)
        self._root = Root(path=Path(self._folder.name).resolve(), options=options, pattern=pattern)
        self._images: dict[int, Image] = {}
        self._paths: dict[str, str] = {}  # as the user has them, by the file's name on disk
        self._file_numbers, self._image_numbers = itertools.count(1), itertools.count(1)
        self._typed_id, self._vouched_for = "", set[str]()
        self._absent: Side | None = None
        self._cache: dict[str, bytes | str] = {}
        self._prediction: Prediction | None = None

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
        """Remove an image. A file goes with the last of its frames."""
        with self._locked(changing=True):
            image = self._images.pop(self._image(number).id)
            if all(other.file != image.file for other in self._images.values()):
                image.path.unlink()
                del self._paths[image.file]
            self._absent = self._absent if self._images else None  # the next files may be another's

    def draw(self, number: int, circles: Mapping[Side, Circle | None]) -> None:
        """Set some circles of an image. None leaves that breast to the locator again."""
        with self._locked(changing=True), _refusing():
            image = self._image(number)
            drawn = {s: c for s, c in {**circles_of(image.regions), **circles}.items() if c}
            check_circles(drawn, image.view, *image.scan.shape)
            regions = {side: BreastRegion(side, circle) for side, circle in drawn.items()}
            self._images[number] = replace(image, regions=regions)

    def correct_view(self, number: int, view: View) -> None:
        """Set the view of an image, which resets its circles."""
        with self._locked(changing=True):
            identity = replace(self._image(number).identity, view=view, view_given=True)
            self._images[number] = replace(self._image(number), identity=identity, regions={})

    def declare_absent(self, side: Side | None) -> None:
        """Say which breast she lacks, if any."""
        with self._locked(changing=True):
            self._absent = side

    def rename(self, patient: str) -> None:
        """Set her ID."""
        with self._locked(changing=True):
            self._typed_id = " ".join(patient.split())

    def vouch(self) -> None:
        """Confirm that the files so far are one woman's, whatever their names say."""
        with self._locked():
            self._vouched_for = set(self._owners())

    def thermogram(self, number: int) -> Thermogram:
        """Return the pixels of an image."""
        with self._locked():
            if why := (image := self._image(number)).scan.unreadable:
                raise ScoringError(why)
            return read_image(image)

    def summary(self) -> Summary:
        """Score her, and return what the page shows."""
        with self._locked():
            if not self._images:
                return Summary(absent=self._absent)
            (scored,), rivals = self._predict().exams, self._rivals()
        score = None if rivals else scored.score
        return Summary(
            patient=scored.exam.patient,
            cards=list(map(_card, scored.measurements)),
            rivals=rivals,
            absent=self._absent,
            probability=score.probability if score else None,
            decision=score.decision if score else None,
        )

    def report(self) -> str:
        """Score her, and return the report that `predict` would write."""
        with self._locked():
            if not self._images:
                raise ScoringError("there is no image to score.")
            if rivals := self._rivals():
                raise ScoringError(f"the files name several patients: {name_some(rivals)}.")
            return prediction_page(self._predict())

    @contextmanager
    def _locked(self, *, changing: bool = False) -> Iterator[None]:
        with _ONE_AT_A_TIME:
            if not self._root.path.exists():
                raise GoneError
            self._prediction = None if changing else self._prediction
            yield

    def _predict(self) -> Prediction:
        """All files are one visit, which is called what their names agree on."""
        if not self._prediction:
            named = [image.identity for image in self._images.values()]
            by_name = _agreed(self._owners()) or _agreed(each.patient for each in named)
            patient = self._typed_id or by_name or UNNAMED
            visit = _agreed(each.visit for each in named) or "1"
            absent = {self._absent: BreastRegion(self._absent, None)} if self._absent else {}
            exams = group_exams(
                replace(
                    i,
                    identity=replace(i.identity, patient=patient, visit=visit),
                    regions={**i.regions, **absent},
                )
                for i in self._images.values()
            )
            self._prediction = self._model.predict(exams, jobs=self._jobs, cache=self._cache)
        return self._prediction

    def _image(self, number: int) -> Image:
        if number not in self._images:
            raise GoneError(f"there is no image {number}.")
        return self._images[number]

    def _check_room(self) -> None:
        if len(self._paths) >= MAX_FILES:
            raise ScoringError(f"a patient may have {MAX_FILES} files at most.")

    def _owners(self) -> list[str]:
        return owners_of(self._paths.values(), self._root.pattern)

    def _rivals(self) -> list[str]:
        owners = self._owners()
        return [] if len(owners) < 2 or set(owners) <= self._vouched_for else owners


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise ScoringError(str(error)) from None


def _agreed(words: Iterable[str | None]) -> str | None:
    distinct = set(filter(None, words))
    return distinct.pop() if len(distinct) == 1 else None


def _card(each: Measurement) -> ImageCard:
    image = each.image
    return ImageCard(
        number=image.id,
        name=image.name,
        view=image.view,
        rows=image.scan.rows,
        columns=image.scan.columns,
        unit=image.scan.unit,
        marks={side: ShownBreast.of(each.regions.get(side)) for side in image.view.sides},
        refusal=each.refusal,
        warnings=[] if each.refusal else each.warnings,
    )
