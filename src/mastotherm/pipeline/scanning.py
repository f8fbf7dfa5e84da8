"""Reading files to learn what they hold. A bad file is a result here, and not an error."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import xxhash

from mastotherm.core.cache import Cache, Entries
from mastotherm.core.errors import NotAnImageError, ReadError
from mastotherm.core.exams import Image, Scan, Source
from mastotherm.core.fingerprints import code_key, fingerprint
from mastotherm.core.options import ImageOptions
from mastotherm.core.parallel import batches, map_in_parallel
from mastotherm.core.types import BreastRegion, Circles, Thermogram
from mastotherm.io.cohort.folder import is_named_as_image
from mastotherm.io.images import open_frames, read_thermogram
from mastotherm.io.images.common import LARGEST_FILE
from mastotherm.quality.camera import noise_and_focus
from mastotherm.quality.checks import MOVED
from mastotherm.quality.crops import breast_signature
from mastotherm.quality.duplicates import signature
from mastotherm.quality.images import implausibility, pixel_noise, quantisation_step, sharpness
from mastotherm.regions.detector import shipped
from mastotherm.regions.repair import repaired
from mastotherm.regions.skin import digest, skin_and_room

_NARROWEST = 12  # columns; text with fewer is a table of numbers, not a picture
_BATCH = 16  # files
_MANY = 500  # files, which are worth workers even if they are small


Scanner = Callable[[Thermogram, Scan], Scan]
Work = Callable[[Thermogram, Scan], Entries]


class Ahead(NamedTuple):
    """Later work that is done while the pixels are at hand, so that no file is read twice."""

    work: Work
    cache: Cache


class ChangedImageError(ReadError):
    """A file no longer holds the pixels that were scanned."""

    image: int


def read_image(image: Image) -> Thermogram:
    """Read the very pixels that were scanned, so that no result is cached under other pixels."""
    if image.pixels:
        return image.pixels
    if not image.path.exists():
        raise ReadError(f"{image.path}: the file is gone.\n{MOVED}")
    thermogram = repaired(read_thermogram(*image.source, frame=image.frame))
    if digest(thermogram) != image.scan.digest:
        error = ChangedImageError(
            f"{image.path}: it has changed since it was read.\nRun the command again."
        )
        error.image = image.id
        raise error
    return thermogram


def scan_files(
    files: Mapping[Source, Sequence[Image]],
    cache: Cache,
    jobs: int | None,
    ahead: Ahead | None = None,
) -> dict[Source, list[Scan]]:
    """Return a scan of each frame of each file, and none for a file that is no image.

    ``files`` has the images that each file held before. Only new and changed files are read.
    """
    # Stamps come first, so that an edit meanwhile shows next time, and by this machine's clock.
    stamps = {file: stamp_of(*file) for file in files}
    scans = {file: _known(file, stamps[file], files[file], cache) for file in files}
    unread = [(file, stamps[file]) for file in files if not scans[file]]
    for batch, entries in map_in_parallel(
        partial(_scan_batch, ahead.work if ahead else None),
        batches(unread, _BATCH),
        jobs=jobs,
        description="Reading images",
        reads=lambda batch: [path for (path, _), _ in batch],
        long=len(unread) >= _MANY,
    ):
        scans |= batch
        if ahead:
            ahead.cache.update(entries)
        read = (own for own in batch.values() if own and own[0].stamp)
        cache.update({own[0].stamp: msgspec.json.encode(own, enc_hook=float) for own in read})
    return scans


def stamp_of(path: Path, options: ImageOptions) -> str:
    """Return a hash that changes with a file, or nothing if the file is gone."""
    try:
        status = path.stat()
    except OSError:
        return ""
    times = status.st_mtime_ns, status.st_ctime_ns  # except on Windows, no edit can keep the second
    return fingerprint(path, status.st_size, times, options, _scanner_key())


def _checksum(path: Path, options: ImageOptions) -> str:
    """Like a stamp, but of the bytes, so that a copy has the same."""
    own = xxhash.xxh3_128()
    with path.open("rb") as file:
        while file.tell() <= LARGEST_FILE and (chunk := file.read(2**18)):
            own.update(chunk)
    return fingerprint(own.hexdigest(), options, _scanner_key())


def _scanner_key() -> str:
    return code_key("pipeline") + shipped().key


def _known(file: Source, stamp: str, earlier: Sequence[Image], cache: Cache) -> list[Scan]:
    scans = [image.scan for image in earlier]
    if stamp and scans and scans[0].stamp == stamp:
        return scans
    if cached := cache.get(stamp):
        return msgspec.json.decode(cached, type=list[Scan])
    with suppress(OSError):
        if scans and scans[0].checksum == _checksum(*file):  # it was only copied or touched
            return [replace(scan, stamp=stamp) for scan in scans]
    return []


def _scan_batch(
    work: Work | None, batch: Sequence[tuple[Source, str]]
) -> tuple[dict[Source, list[Scan]], Entries]:
    entries: dict[str, bytes | str] = {}

    def scanned(thermogram: Thermogram, file: Scan) -> Scan:
        scan = scan_thermogram(thermogram, file)
        entries.update(work(thermogram, scan) if work else {})
        return scan

    # The checksums run ahead, so that the disk fetches the next files while this one is scanned.
    with ThreadPoolExecutor(1) as reader:
        ahead = [(file, stamp, reader.submit(_checksum, *file)) for file, stamp in batch]
        return {file: _scan(*file, stamp, own, scanned) for file, stamp, own in ahead}, entries


def _scan(
    path: Path, options: ImageOptions, stamp: str, checksum: Future[str], scanned: Scanner
) -> list[Scan]:
    try:
        file = Scan(stamp=stamp, checksum=checksum.result())
        with open_frames(path, options) as frames:
            scans = [
                _scan_frame(frame, replace(file, frames=len(frames)), scanned) for frame in frames
            ]
        if len(scans) > 1 and scans[0].time and scans[-1].time:
            duration = (scans[-1].time - scans[0].time).total_seconds()
            scans = [replace(scan, duration=duration) for scan in scans]
        if scans[0].format == "text" and scans[0].columns < _NARROWEST:
            raise NotAnImageError(f"it has only {scans[0].columns} columns.")
    except NotAnImageError as error:
        return [replace(file, unreadable=str(error))] if is_named_as_image(path) else []
    except ReadError as error:
        return [replace(file, unreadable=str(error))]
    except OSError as error:
        return [Scan(stamp="", unreadable=f"{error.strerror}.")]  # no stamp: try again next time
    return scans


def _scan_frame(decode: Callable[[], Thermogram], file: Scan, scanned: Scanner) -> Scan:
    try:
        return scanned(repaired(decode()), file)
    except ReadError as error:
        return replace(file, unreadable=str(error))


def scan_thermogram(thermogram: Thermogram, file: Scan) -> Scan:
    """Add all that the pixels show to what is known of their file."""
    rows, columns = thermogram.values.shape
    (skin, room), (noise, grain) = skin_and_room(thermogram), pixel_noise(thermogram)
    detection = file.detection or shipped().detect(thermogram)
    camera_noise, focus = noise_and_focus(thermogram, detection)
    return replace(
        file,
        digest=digest(thermogram),
        signature=signature(thermogram),
        breast_signature=breast_signature(thermogram, detection),
        rows=rows,
        columns=columns,
        unit=thermogram.unit,
        format=thermogram.format,
        dialect=thermogram.dialect,
        camera=thermogram.camera,
        date=thermogram.date,
        time=thermogram.time,
        implausible=implausibility(thermogram),
        sharpness=sharpness(thermogram),
        noise=noise,
        grain=grain,
        camera_noise=camera_noise,
        focus=focus,
        step=quantisation_step(thermogram),
        notes=list(thermogram.notes),
        skin=skin,
        room=room,
        detection=detection,
    )


def in_memory(original: Image, thermogram: Thermogram, drawn: Circles, *, moved: bool) -> Image:
    """Return an image like the original, but with these pixels and drawn circles.

    Unless the breasts have ``moved``, they are not sought again, which would double the cost.
    """
    thermogram = repaired(thermogram)
    known = Scan(stamp="", detection=None if moved else original.scan.detection)
    return replace(
        original,
        pixels=thermogram,
        scan=scan_thermogram(thermogram, known),
        regions={side: BreastRegion(side, circle) for side, circle in drawn.items()},
    )
