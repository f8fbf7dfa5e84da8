"""Reading text, and writing results so that no half-written file passes for a whole one."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import charset_normalizer
import filelock
import xxhash

from mastotherm.core.errors import ReadError, StorageError, name_some

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python holds such a byte of a name


def decode(data: bytes) -> str:
    """Return the text of bytes in the encodings that Windows, spreadsheets and cameras save."""
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    )
    # The library ranks by how natural a text looks, and a column of "21.7℃" does not.
    match = min(matches, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if match is None:
        raise ReadError("it is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


def check_names(paths: Iterable[PathLike]) -> None:
    """Refuse paths that are not valid UTF-8, since no study, table or report can hold them."""
    if bad := [name for name in paths if _UNDECODED.search(str(name))]:
        shown = (os.fsencode(name).decode(errors="backslashreplace") for name in bad)
        raise ReadError(
            f"{name_some(shown, most=3)}: the name is not valid UTF-8.\n"
            "Rename the file or folder that has \\x here. The program convmv can rename many."
        )


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a path's lock, so that one process writes at a time. A killed one blocks no other."""
    is_new = not path.parent.exists()
    if path.parent.is_file():
        raise StorageError(f"{path.parent} is a file, so it is kept. Name a folder.")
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


def write_together(contents: Mapping[Path, bytes | str], *, obsolete: Iterable[Path] = ()) -> None:
    """Write files so that old and new ones never mix. If the last exists, all are complete.

    Nothing changes until all are safely on disk. The caller holds a lock that covers them.
    """
    drafts = {path: _beside(path, "part") for path in contents}
    with ExitStack() as cleanup:
        for path, content in contents.items():
            cleanup.callback(drafts[path].unlink, missing_ok=True)
            write_draft(drafts[path], content, of=path)
        put_in_place(drafts, obsolete=obsolete)


def write_draft(draft: Path, content: bytes | str, *, of: Path) -> None:
    """Bring a file's content safely to disk under another name. An error names the file."""
    with _naming(of):
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())


def put_in_place(drafts: Mapping[Path, Path], *, obsolete: Iterable[Path] = ()) -> None:
    """Give each path its draft, in order, once the old files have gone in the reverse order."""
    for path in [*reversed(list(drafts)[1:]), *obsolete]:  # the first is replaced in one step
        path.unlink(missing_ok=True)
    for path, draft in drafts.items():
        with _naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)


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
