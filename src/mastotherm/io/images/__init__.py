"""Reading thermograms. A file's format is recognised by its content."""

import codecs
import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from mastotherm.core.errors import NotAnImageError, ReadError, concerning
from mastotherm.core.options import SCENE, ImageOptions
from mastotherm.core.types import Thermogram, Unit
from mastotherm.io.files import PathLike
from mastotherm.io.images import flir, irb, matlab, matrix, npy, pictures, tiff, units, workbook
from mastotherm.io.images.common import EXPORT_AGAIN, LARGEST_FILE, Data, Frames, check_size

Reader = Callable[[Data, ImageOptions], Frames]

_WORTH_MAPPING = 8 * 2**20  # bytes; so that one frame of a long sequence costs one frame's reading
_SIGNATURES: dict[tuple[bytes, ...], Reader] = {
    (flir.SIGNATURE,): flir.read_sequence,
    (b"\xff\xd8\xff", b"\x89PNG", b"BM"): pictures.read,
    tiff.SIGNATURES: tiff.read,
    (irb.SIGNATURE,): irb.read,
    (matlab.SIGNATURE,): matlab.read,
    (workbook.SIGNATURE,): workbook.read,
    (b"\x93NUMPY",): npy.read,
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): matrix.read,
}


def read_thermogram(
    path: PathLike, options: ImageOptions | None = None, *, frame: int = 0
) -> Thermogram:
    """Read one image from a file. The format is recognised by its content.

    Args:
        path: A matrix as text, Excel, MATLAB or `.npy`, a FLIR or InfraTec file, or a picture.
        options: How the file is read, where it does not say it itself.
        frame: Which frame of a sequence to read, counted from 0.

    Returns:
        The temperatures in °C, or grey levels if the file has no temperatures.
    """
    with concerning(path), open_frames(Path(path), options or ImageOptions()) as frames:
        if not 0 <= frame < len(frames):
            raise ReadError(f"it has no frame {frame + 1}, only {len(frames)}.")
        return frames[frame]()


@contextmanager
def open_frames(path: Path, options: ImageOptions) -> Iterator[Frames]:
    """Open a file, and yield a function for each frame that decodes it."""
    with path.open("rb") as file:
        read = _reader(file.read(4096))
        check_size(size := path.stat().st_size, LARGEST_FILE)
        if size < _WORTH_MAPPING:
            yield [partial(_decode, each, options) for each in read(path.read_bytes(), options)]
        else:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield [partial(_decode, each, options) for each in read(data, options)]


def _decode(frame: Callable[[], Thermogram], options: ImageOptions) -> Thermogram:
    """Decode a frame, and see to the options that its reader knows nothing of."""
    thermogram = frame()
    if thermogram.unit is Unit.GREY:
        thermogram = units.scaled(thermogram, options)
    if flir.is_radiometric(thermogram):
        return thermogram
    return units.unused(thermogram, options, SCENE, "the file holds no raw FLIR image")


def _reader(start: bytes) -> Reader:
    if not start:
        raise NotAnImageError(f"the file is empty.\n{EXPORT_AGAIN}")
    is_text = b"\0" not in start
    for signatures, reader in _SIGNATURES.items():
        if start.startswith(signatures) and not (is_text and start.isascii()):
            return reader
    if not is_text:
        raise NotAnImageError(
            "its format is none that mastotherm reads.\n"
            "Export its temperatures as CSV, .xlsx or a TIFF of floats."
        )
    return matrix.read
