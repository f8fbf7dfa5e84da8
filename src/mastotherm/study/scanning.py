"""Reading files to learn what they hold. A bad file is a result here, not an error."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mastotherm.archive import fingerprint
from mastotherm.cohort.folder import is_named_as_image
from mastotherm.errors import NotAnImageError, ReadError
from mastotherm.options import ImageOptions
from mastotherm.parallel import map_in_parallel
from mastotherm.quality.duplicates import signature
from mastotherm.quality.images import implausibility, sharpness
from mastotherm.readers import open_frames
from mastotherm.regions.ensemble import shipped
from mastotherm.regions.skin import digest, skin_and_room
from mastotherm.study.records import Content, Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Thermogram

_NARROWEST = 12  # columns; text with fewer is a table of numbers, not a picture


def scan_files(files: Sequence[tuple[Path, ImageOptions]], jobs: int | None) -> list[list[Content]]:
    """Each file's frames; none for a file that is no image at all."""
    return list(map_in_parallel(_scan, files, jobs=jobs, description="Reading images"))


def stamp_of(path: Path, options: ImageOptions) -> str:
    status = path.stat()
    return fingerprint(status.st_size, status.st_mtime_ns, options, shipped().key)


def current_images(store: Store, jobs: int | None) -> list[Image]:
    """The study's images, with those that were edited since read again."""
    images = store.images()
    edited = [
        image
        for image in images
        if image.frame == 0 and image.path.exists()
        if stamp_of(image.path, image.root.options) != image.content.stamp
    ]
    if not edited:
        return images
    scans = scan_files([(image.path, image.root.options) for image in edited], jobs)
    with store.transaction():
        for image, contents in zip(edited, scans, strict=True):
            stamp = stamp_of(image.path, image.root.options)
            gone = Content(stamp=stamp, unreadable="it no longer holds an image.")
            store.put_file(image.root, image.file, image.identity, contents or [gone])
    return store.images()


def _scan(file: tuple[Path, ImageOptions]) -> list[Content]:
    path, options = file
    stamp = ""
    try:
        stamp = stamp_of(path, options)  # before reading, so that an edit meanwhile shows next time
        with open_frames(path, options) as frames:
            contents = [_content(frame, stamp, len(frames)) for frame in frames]
        if contents[0].format == "text" and contents[0].columns < _NARROWEST:
            raise NotAnImageError(f"it has only {contents[0].columns} columns.")
    except NotAnImageError as error:
        return [Content(stamp=stamp, unreadable=str(error))] if is_named_as_image(path) else []
    except ReadError as error:
        return [Content(stamp=stamp, unreadable=str(error))]
    except OSError as error:
        return [Content(stamp="", unreadable=f"{error.strerror}.")]  # no stamp: try again next time
    return contents


def _content(decode: Callable[[], Thermogram], stamp: str, frames: int) -> Content:
    try:
        thermogram = decode()
    except ReadError as error:
        return Content(stamp=stamp, frames=frames, unreadable=str(error))
    rows, columns = thermogram.values.shape
    skin, room = skin_and_room(thermogram)
    return Content(
        stamp=stamp,
        frames=frames,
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
        seen=vars(shipped().look(thermogram)),
    )
