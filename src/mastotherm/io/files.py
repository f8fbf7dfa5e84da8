"""Reading text, and writing results so that no half-written file passes for a whole one."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import charset_normalizer
import filelock
import xxhash

from mastotherm.core.errors import ReadError, StorageError

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


def decode(data: bytes) -> str:
    """Return the text of bytes in the encodings that Windows, spreadsheets and cameras save."""
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if match is None:
        raise ReadError("it is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


def kept(path: Path) -> StorageError:
    """Return the error that refuses to overwrite a user's file, as after a slip in ``--out``."""
    return StorageError(f"{path} holds something else, so it is kept. Choose another name.")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a path's lock, so that one process writes at a time. A killed one blocks no other."""
    is_new = not path.parent.exists()
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_beside(path, "lock"))
    try:
        lock.acquire(timeout=2)
    except filelock.Timeout:
        log.info("Waiting for another command that is writing in %s.", path.parent)
        lock.acquire()
    with ExitStack() as cleanup:
        if is_new:
            cleanup.callback(_if_possible, path.parent.rmdir)  # unless something was written
        cleanup.callback(lock.release)
        cleanup.callback(_if_possible, Path(lock.lock_file).unlink)  # Windows does so on release
        yield


def write(path: Path, content: bytes | str) -> None:
    """Write one file under its lock, and replace any old one in a single step."""
    with locked(path):
        write_together({path: content})


def write_together(contents: Mapping[Path, bytes | str], *, obsolete: Iterable[Path] = ()) -> None:
    """Write files so that old and new ones never mix. If the last exists, all are complete.

    Nothing changes until all are safely on disk. The caller holds a lock that covers them.
    """
    with ExitStack() as cleanup:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            cleanup.callback((draft := _beside(path, "part")).unlink, missing_ok=True)
            with _naming(path), draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path in [*reversed(list(contents)[1:]), *obsolete]:  # the first is replaced in one step
            path.unlink(missing_ok=True)
            if path not in contents:
                _beside(path, "part").unlink(missing_ok=True)
        for path in contents:
            with _naming(path):
                _beside(path, "part").replace(path)


def _if_possible(tidy: Callable[[], None]) -> None:
    with suppress(OSError):
        tidy()


def _beside(path: Path, kind: str) -> Path:
    """Return a fixed hidden name, so that the next run takes over what a killed one left."""
    return path.with_name(f".{xxhash.xxh64_hexdigest(os.fsencode(path.name))}.{kind}")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
