"""What a study knows about its folders and images."""

import datetime
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mastotherm.cohort.names import Identity
from mastotherm.errors import ReadError
from mastotherm.options import ImageOptions
from mastotherm.quality.poses import Misgiving, misgivings
from mastotherm.readers import read_thermogram
from mastotherm.regions.sighting import Sighting
from mastotherm.regions.skin import digest
from mastotherm.thermogram import Circles, Thermogram, Unit, View

#: A file, and how it is read.
Source = tuple[Path, ImageOptions]

MOVED = "If the images have moved, say where with `mastotherm relink`."


class ChangedImageError(ReadError):
    """A file no longer holds what the study knows of it."""

    image: int


@dataclass(frozen=True, kw_only=True)
class Root:
    """An imported folder, and how its files are read."""

    path: Path
    options: ImageOptions
    pattern: str | None
    synthetic: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class Content:
    """What reading one frame of a file showed."""

    #: Of the file's size and times, the options and the locator. While it stays, so does all this.
    stamp: str
    #: The same, but of its bytes.
    checksum: str = ""
    frames: int = 1
    #: Why it cannot be read. Nothing below is then known.
    unreadable: str | None = None
    digest: str = ""
    #: Only on its way from a scan to the store, which keeps it out of memory.
    signature: bytes = field(default=b"", repr=False)
    rows: int = 0
    columns: int = 0
    unit: str = Unit.CELSIUS
    format: str | None = None
    dialect: str | None = None
    camera: str | None = None
    date: datetime.date | None = None
    implausible: str | None = None
    sharpness: float = 0
    #: Median temperatures. None in a picture of grey levels, or that shows no room.
    skin: float | None = None
    room: float | None = None
    sighting: Sighting | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def view(self) -> View:
        """As far as the pixels tell."""
        return self.sighting.view if self.sighting and self.sighting.torso else View.FRONTAL

    def misgivings(self, view: View) -> list[Misgiving]:
        """What the locator finds odd, if this is the view."""
        return list(misgivings(self.sighting, view, self.shape)) if self.sighting else []


@dataclass(frozen=True, kw_only=True)
class Image:
    id: int
    root: Root = field(compare=False)
    file: str = field(compare=False)
    frame: int = field(compare=False)
    identity: Identity = field(compare=False)
    content: Content = field(compare=False)

    @property
    def name(self) -> str:
        """Its path below the root, with ``#2`` for the second of several frames."""
        return f"{self.file}#{self.frame + 1}" if self.content.frames > 1 else self.file

    @property
    def path(self) -> Path:
        return self.root.path / self.file

    @property
    def source(self) -> Source:
        return self.path, self.root.options

    @property
    def paths(self) -> set[Path]:
        """What a user may call it: its file, which stands for all frames, or its own name."""
        return {self.path, self.root.path / self.name}

    @property
    def is_removed(self) -> bool:
        """A study works from its cache without its whole folder, but one file went on purpose."""
        return not self.path.exists() and self.root.path.exists()

    def is_fully_marked(self, circles: Circles) -> bool:
        """Whether each breast that its view shows has one."""
        return len(circles) == len(self.identity.view.sides)

    def read(self) -> Thermogram:
        """The very pixels that `content` describes, so that no result is kept under others'."""
        if not self.path.exists():
            raise ReadError(f"{self.path}: the file is gone.\n{MOVED}")
        thermogram = read_thermogram(*self.source, frame=self.frame)
        if digest(thermogram) != self.content.digest:
            error = ChangedImageError(
                f"{self.path}: it has changed since it was read.\nRun the command again."
            )
            error.image = self.id
            raise error
        return thermogram


def by_file(images: Iterable[Image]) -> dict[Source, list[Image]]:
    """The frames of each file."""
    frames = defaultdict(list)
    for image in images:
        frames[image.source].append(image)
    return dict(frames)


@dataclass(frozen=True)
class Decision:
    excluded: bool
    reason: str
