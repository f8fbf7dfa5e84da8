"""Reading thermograms. A file's format is recognised by its content."""

import codecs
import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mastotherm.core.errors import NotAnImageError, ReadError, concerning
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram
from mastotherm.io.files import PathLike
from mastotherm.io.images import flir, matrix, npy, pictures
from mastotherm.io.images.common import LARGEST_FILE, Data, Frames, check_size

Reader = Callable[[Data, ImageOptions], Frames]

_WORTH_MAPPING = 8 * 2**20  # bytes; so that one frame of a long sequence costs one frame's reading
_SIGNATURES: dict[tuple[bytes, ...], Reader] = {
    (flir.SIGNATURE,): flir.read_sequence,
    (b"\xff\xd8\xff", b"\x89PNG", b"BM"): pictures.read,
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): pictures.read_tiff,
    (b"\x93NUMPY",): npy.read,
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): matrix.read,
}


def read_thermogram(
    path: PathLike, options: ImageOptions | None = None, *, frame: int = 0
) -> Thermogram:
    """Read one image from a file. The format is recognised by its content.

    Args:
        path: A text matrix, a FLIR file, a `.npy` array, or a TIFF, JPEG, PNG or BMP picture.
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
            yield read(path.read_bytes(), options)
        else:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield read(data, options)


def _reader(start: bytes) -> Reader:
    if not start:
        raise NotAnImageError("the file is empty.")
    is_text = b"\0" not in start
    for signatures, reader in _SIGNATURES.items():
        if start.startswith(signatures) and not (is_text and start.isascii()):
            return reader
    if not is_text:
        raise NotAnImageError("its format is none that mastotherm reads.")
    return matrix.read
