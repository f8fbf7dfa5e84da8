"""The data model: an `Exam` holds images, and an image holds a `BreastRegion` for each breast."""

import datetime
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from mastotherm.core.detection import Detection
from mastotherm.core.display import Facts, Summarised
from mastotherm.core.options import ImageOptions, ImagingProtocol
from mastotherm.core.types import Regions, Side, Thermogram, Unit, View, circles_of

SIGNATURE_SHAPE, BREAST_SIGNATURE_SHAPE = (48, 64), (32, 48)
#: A file, and the options with which it is read.
Source = tuple[Path, ImageOptions]
BY_FILE, BY_FOLDER, BY_ROW = "each file's name", "folders", "the table's rows"
BY_SCHEME = "DMR-IR or Cali names"
HEALTHY, SICK = 0, 1
FEWEST_FRAMES = 5  # of a sequence
_SHORTEST_SEQUENCE = 30  # seconds


@dataclass(frozen=True, kw_only=True)
class Root:
    """A folder of images, and how its files are read."""

    path: Path
    options: ImageOptions = field(default_factory=ImageOptions)
    pattern: str | None = None
    synthetic: bool = False
    #: Put before each ID, to keep this folder's patients apart from others with the same IDs.
    prefix: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Identity:
    """What a file's path, or its row in the table, says about it."""

    patient: str
    visit: str = "1"
    view: View = View.FRONTAL
    #: False where nothing named the view, so that the pixels decide.
    view_given: bool = field(default=True, compare=False)
    protocol: ImagingProtocol | None = None
    date: datetime.date | None = None
    #: Its number among the frames of a sequence, and the time since the cooling ended.
    number: int | None = field(default=None, compare=False)
    seconds: float | None = field(default=None, compare=False)
    #: The diagnosis that its path gives.
    label: int | None = field(default=None, compare=False)
    #: Where the patient was found, in words.
    source: str = field(default=BY_FILE, compare=False)


@dataclass(frozen=True, kw_only=True, slots=True)
class Scan:
    """What reading one frame of a file showed. The checks need nothing else of its pixels."""

    #: A hash of the file's size and times, the options and the code. While it stays, all this does.
    stamp: str
    #: The same, but of the file's bytes in place of its times.
    checksum: str = ""
    frames: int = 1
    #: The seconds from the file's first frame to its last, by the camera's clock.
    duration: float = 0.0
    #: Why it cannot be read. Nothing below is then known.
    unreadable: str | None = None
    digest: str = ""
    #: The skin's fine pattern in the whole picture, and on the breasts if they show enough skin.
    signature: bytes = field(default=b"", repr=False)
    breast_signature: bytes = field(default=b"", repr=False)
    rows: int = 0
    columns: int = 0
    unit: str = Unit.CELSIUS
    format: str | None = None
    dialect: str | None = None
    camera: str | None = None
    date: datetime.date | None = None
    time: datetime.datetime | None = None
    implausible: str | None = None
    notes: Sequence[str] = ()
    sharpness: float = 0.0
    noise: float = 0.0
    grain: float = 0.0
    #: Of the camera alone, as they are measured away from the breasts.
    camera_noise: float = 0.0
    focus: float = 0.0
    #: The quantisation step on the skin, in the picture's unit. It is 0 for continuous values.
    step: float = 0.0
    #: Median temperatures. None in a picture of grey levels, or one that shows no room.
    skin: float | None = None
    room: float | None = None
    detection: Detection | None = None

    def __post_init__(self) -> None:
        whole, breasts = map(math.prod, (SIGNATURE_SHAPE, BREAST_SIGNATURE_SHAPE))
        lengths = len(self.signature), len(self.breast_signature) or breasts
        if lengths != (bool(self.digest) * whole, breasts):
            raise ValueError("a signature has the wrong length")

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def view(self) -> View:
        """The view that the pixels suggest."""
        return self.detection.view if self.detection and self.detection.torso else View.FRONTAL


@dataclass(frozen=True)
class Decision:
    """A person's decision to exclude a patient or an image, or to include it despite a check."""

    excluded: bool
    reason: str


@dataclass(frozen=True, kw_only=True, eq=False, slots=True)
class Image:
    """One frame of a file. It holds no pixels as a rule, so a whole study fits in memory."""

    #: Its number in its study or its scoring session.
    id: int = 0
    root: Root
    file: str
    frame: int = 0
    identity: Identity
    scan: Scan
    #: What a person has said about its breasts. The locator finds the other breasts.
    regions: Regions = field(default_factory=dict)
    decision: Decision | None = None
    #: What an uploaded file is called, since on disk it has only a number.
    title: str | None = None
    #: The pixels of an image that is in no file, such as a probe.
    pixels: Thermogram | None = None

    @property
    def name(self) -> str:
        """Its path below the root, with ``#2`` for the second of several frames."""
        return (self.title or self.file) + f"#{self.frame + 1}" * (self.scan.frames > 1)

    @property
    def path(self) -> Path:
        return self.root.path / self.file

    @property
    def source(self) -> Source:
        return self.path, self.root.options

    @property
    def paths(self) -> set[Path]:
        """The paths by which a user may mean it. Its file stands for all of the file's frames."""
        return {self.path, self.root.path / self.name}

    @property
    def view(self) -> View:
        return self.identity.view

    @property
    def protocol(self) -> ImagingProtocol | None:
        """Where nothing names it, frames that span a time are of the dynamic one."""
        is_timed = self.root.options.interval and self.number is not None
        is_timed = is_timed or self.identity.seconds is not None
        is_film = self.scan.frames >= FEWEST_FRAMES and self.scan.duration >= _SHORTEST_SEQUENCE
        return self.identity.protocol or (ImagingProtocol.DYNAMIC if is_timed or is_film else None)

    @property
    def number(self) -> int | None:
        """Its number in its file, or else in its name."""
        return self.frame if self.scan.frames > 1 else self.identity.number

    @property
    def is_in_sequence(self) -> bool:
        """Whether it is a frontal frame of the dynamic protocol."""
        return self.view is View.FRONTAL and self.protocol is ImagingProtocol.DYNAMIC

    @property
    def sequence_key(self) -> object:
        """Equal for those frames of a visit that can be of one sequence."""
        file = self.file if self.scan.frames > 1 else None
        return self.root.path, file, self.identity.date, self.scan.shape, self.scan.unit

    @property
    def time(self) -> datetime.datetime | None:
        """When it was taken, if the camera's clock says."""
        return self.scan.time

    @property
    def is_removed(self) -> bool:
        """Whether its file is gone while its folder is not. Without the folder, caches serve."""
        return not (self.pixels or self.path.exists()) and self.root.path.exists()


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """1 is sick, 0 is healthy and None is unknown."""

    label: int | None = None
    #: The label of each breast, where the table gives one.
    sides: Mapping[Side, int] = field(default_factory=dict)
    #: How its sources disagree, if they do.
    conflict: str | None = None

    @property
    def sick_sides(self) -> list[Side]:
        return [side for side in Side if self.sides.get(side)]

    def __str__(self) -> str:
        sides = f" ({' and '.join(self.sick_sides)})" * bool(self.sick_sides)
        return {HEALTHY: "healthy", SICK: f"sick{sides}", None: "unknown"}[self.label]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Exam(Summarised):
    """One visit of one patient. `read_exams` and `Study.exams` make these.

    Attributes:
        patient: Her ID.
        visit: The visit's name.
        images: Its images, each with its view, protocol and time.
        date: From the files' names, else from the table, else from the camera.
        covariates: The table's further columns for this visit, as they were written.
        diagnosis: Hers, and that of each breast.
        decision: Whether a person has excluded or included the patient.
    """

    patient: str
    visit: str = "1"
    images: Sequence[Image]
    date: datetime.date | None = None
    covariates: Mapping[str, str] = field(default_factory=dict)
    diagnosis: Diagnosis = Diagnosis()
    decision: Decision | None = None

    def _facts(self) -> Facts:
        return {
            "patient": self.patient,
            "visit": self.visit,
            "date": self.date,
            "images": len(self.images),
            "diagnosis": self.diagnosis,
        }

    @cached_property
    def absent(self) -> Regions:
        """The breasts that she lacks. What is declared on one image holds for the whole visit."""
        regions = (r for i in self.images if not is_excluded(i) for r in i.regions.values())
        return {region.side: region for region in regions if not region.present}

    @cached_property
    def _of_sequences(self) -> Mapping[object, Regions]:
        marked = (
            image for image in self.images if circles_of(image.regions) and not is_excluded(image)
        )
        return {image.sequence_key: image.regions for image in marked if image.is_in_sequence}

    def regions_of(self, image: Image) -> Regions:
        """Return what a person has said about each breast in the view of one of its images.

        Circles on one frame of a sequence hold for its other frames.
        """
        shared = self._of_sequences.get(image.sequence_key, {}) if image.is_in_sequence else {}
        said = {**shared, **image.regions, **self.absent}
        return {side: said[side] for side in image.view.sides if side in said}

    def is_annotated(self, image: Image) -> bool:
        """Tell whether each breast in an image's view has a drawn circle or is declared absent."""
        return len(self.regions_of(image)) == len(image.view.sides)

    def of_protocol(self, protocol: str) -> Exam:
        """Return a copy with one protocol's images. An image of no known protocol is static."""
        listed = {name.lower(): text.lower() for name, text in self.covariates.items()}
        usual = listed.get("protocol", ImagingProtocol.STATIC)
        own = (image for image in self.images if (image.protocol or usual) == protocol)
        return replace(self, images=[replace(i, regions={**i.regions, **self.absent}) for i in own])

    def without_circles(self) -> Exam:
        """Return a copy without drawn circles. An absent breast stays absent."""
        images = [replace(i, regions=self.absent) if i.regions else i for i in self.images]
        return replace(self, images=images)


def images_of(exams: Iterable[Exam]) -> list[Image]:
    """Return the images of all these exams, in order."""
    return [image for exam in exams for image in exam.images]


def is_excluded(subject: Exam | Image) -> bool:
    """Tell whether a person has excluded this image, or the patient of this exam."""
    return bool(subject.decision and subject.decision.excluded)


def by_file(images: Iterable[Image]) -> dict[Source, list[Image]]:
    """Group frames by their file."""
    frames = defaultdict(list)
    for image in images:
        frames[image.source].append(image)
    return dict(frames)
