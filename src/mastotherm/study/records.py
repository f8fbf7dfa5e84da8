"""What a study knows about its folders and images."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mastotherm.cohort.names import Identity
from mastotherm.options import ImageOptions
from mastotherm.readers import read_thermogram
from mastotherm.regions.sighting import Sighting
from mastotherm.thermogram import Circles, Thermogram, Unit


@dataclass(frozen=True, kw_only=True)
class Root:
    """An imported folder, and how its files are read."""

    path: Path
    options: ImageOptions
    pattern: str | None
    synthetic: bool


@dataclass(frozen=True, kw_only=True)
class Content:
    """What reading one frame of a file showed."""

    #: Of the file's size and time, the options and the locator. While it stays, so does all this.
    stamp: str
    frames: int = 1
    #: Why it cannot be read. Nothing below is then known.
    unreadable: str | None = None
    digest: str = ""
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
    #: The fields of `sighting`.
    seen: Mapping[str, Any] | None = None

    @property
    def sighting(self) -> Sighting | None:
        return Sighting(**self.seen) if self.seen else None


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
    def paths(self) -> set[Path]:
        """What a user may call it: its file, which stands for all frames, or its own name."""
        return {self.path, self.root.path / self.name}

    def is_fully_marked(self, circles: Circles) -> bool:
        """Whether each breast that its view shows has one."""
        return len(circles) == len(self.identity.view.sides)

    def read(self) -> Thermogram:
        return read_thermogram(self.path, self.root.options, frame=self.frame)


@dataclass(frozen=True)
class Decision:
    excluded: bool
    reason: str
