"""Reading files to learn what they hold. A bad file is a result here, not an error."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from pathlib import Path

import xxhash

from mastotherm.archive import fingerprint
from mastotherm.cohort.folder import is_named_as_image
from mastotherm.errors import NotAnImageError, ReadError
from mastotherm.options import ImageOptions
from mastotherm.parallel import batches, map_in_parallel
from mastotherm.quality.duplicates import signature
from mastotherm.quality.images import implausibility, sharpness
from mastotherm.readers import open_frames
from mastotherm.readers.common import LARGEST_FILE
from mastotherm.regions.ensemble import shipped
from mastotherm.regions.skin import digest, skin_and_room
from mastotherm.study.records import Content, Source
from mastotherm.thermogram import Thermogram

_NARROWEST = 12  # columns; text with fewer is a table of numbers, not a picture
_BATCH = 16  # files
_MANY = 500  # files, which are worth workers even if they are small


def scan_files(files: Sequence[Source], jobs: int | None) -> Generator[list[Content], None, None]:
    """Each file's frames, as they come; none for a file that is no image at all."""
    # Stamps come first, so that an edit meanwhile shows next time, and by this machine's clock.
    stamped = [(file, stamp_of(*file)) for file in files]
    for batch in map_in_parallel(
        _scan_batch,
        batches(stamped, _BATCH),
        jobs=jobs,
        description="Reading images",
        reads=lambda batch: [path for (path, _), _ in batch],
        long=len(files) >= _MANY,
    ):
        yield from batch


def stamp_of(path: Path, options: ImageOptions) -> str:
    """Empty if the file is gone. Except on Windows, no edit can keep a file's ``ctime``."""
    try:
        status = path.stat()
    except OSError:
        return ""
    times = status.st_mtime_ns, status.st_ctime_ns
    return fingerprint(status.st_size, times, options, shipped().key)


def checksum_of(path: Path, options: ImageOptions) -> str:
    """Like a stamp, but of the bytes, so that a copy has the same."""
    own = xxhash.xxh3_128()
    with path.open("rb") as file:
        while file.tell() <= LARGEST_FILE and (chunk := file.read(2**18)):
            own.update(chunk)
    return fingerprint(own.hexdigest(), options, shipped().key)


def _scan_batch(batch: Sequence[tuple[Source, str]]) -> list[list[Content]]:
    return [_scan(*file, stamp) for file, stamp in batch]


def _scan(path: Path, options: ImageOptions, stamp: str) -> list[Content]:
    try:
        file = Content(stamp=stamp, checksum=checksum_of(path, options))
        with open_frames(path, options) as frames:
            contents = [_content(frame, replace(file, frames=len(frames))) for frame in frames]
        if contents[0].format == "text" and contents[0].columns < _NARROWEST:
            raise NotAnImageError(f"it has only {contents[0].columns} columns.")
    except NotAnImageError as error:
        return [replace(file, unreadable=str(error))] if is_named_as_image(path) else []
    except ReadError as error:
        return [replace(file, unreadable=str(error))]
    except OSError as error:
        return [Content(stamp="", unreadable=f"{error.strerror}.")]  # no stamp: try again next time
    return contents


def _content(decode: Callable[[], Thermogram], file: Content) -> Content:
    try:
        thermogram = decode()
    except ReadError as error:
        return replace(file, unreadable=str(error))
    rows, columns = thermogram.values.shape
    skin, room = skin_and_room(thermogram)
    return replace(
        file,
        digest=digest(thermogram),
        signature=signature(thermogram),
        rows=rows,
        columns=columns,
        unit=thermogram.unit,
        format=thermogram.format,
        dialect=thermogram.dialect,
        camera=thermogram.camera,
        date=thermogram.date,
        implausible=implausibility(thermogram),
        sharpness=sharpness(thermogram),
        skin=skin,
        room=room,
        sighting=shipped().look(thermogram),
    )
