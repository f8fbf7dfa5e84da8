"""What a study knows about an image."""

from dataclasses import dataclass
from pathlib import Path

from mastotherm.archive import fingerprint
from mastotherm.cohort.names import Identity
from mastotherm.errors import ReadError, concerning
from mastotherm.quality.images import implausibility
from mastotherm.readers import read_thermogram
from mastotherm.regions.skin import hundredths


@dataclass(frozen=True, kw_only=True)
class Content:
    stamp: str
    digest: str
    rows: int
    columns: int


@dataclass(frozen=True, kw_only=True)
class Image:
    id: int
    root: Path
    name: str
    identity: Identity
    content: Content

    @property
    def path(self) -> Path:
        return self.root / self.name


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def read_content(path: Path) -> Content:
    with concerning(path):
        stamp = stamp_of(path)  # before reading, so that an edit meanwhile shows next time
    thermogram = read_thermogram(path)
    if reason := implausibility(thermogram):
        raise ReadError(f"{path}: {reason}")
    rows, columns = thermogram.values.shape
    digest = fingerprint(hundredths(thermogram.values))
    return Content(stamp=stamp, digest=digest, rows=rows, columns=columns)
