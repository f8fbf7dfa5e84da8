"""Where results are kept, so that no work is done twice."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import msgspec
import xxhash

from mastotherm.core.errors import ReadError

#: By key: numbers as bytes, or text.
Entries = Mapping[str, bytes | str]


class Cache(Protocol):
    """A plain dict is one, and so is the store of a study."""

    def get(self, key: str, /) -> bytes | str | None:
        """Return the entry under a key, or None."""

    def update(self, entries: Entries, /) -> None:
        """Keep these entries."""


class FolderCache:
    """A cache that outlives a crash. Each update is one file, named after its checksum.

    What is only ``for_later`` runs takes no memory in this one, which then does not find it.
    """

    def __init__(self, folder: Path, *, for_later: bool = False) -> None:
        self._folder, self._for_later, self._entries = folder, for_later, dict[str, bytes | str]()
        for path in folder.glob("*"):
            with suppress(OSError):
                if xxhash.xxh3_128_hexdigest(data := path.read_bytes()) == path.name:
                    self._entries |= msgspec.msgpack.decode(data)

    def get(self, key: str, /) -> bytes | str | None:
        return self._entries.get(key)

    def update(self, entries: Entries, /) -> None:
        self._entries |= {} if self._for_later else entries
        data = msgspec.msgpack.encode(entries)
        with suppress(FileNotFoundError):  # another command has finished, and removed the folder
            self._folder.mkdir(exist_ok=True)
            (self._folder / xxhash.xxh3_128_hexdigest(data)).write_bytes(data)


@contextmanager
def resumable(folder: Path, *, for_later: bool = False) -> Iterator[Cache]:
    """Yield a cache that stays in ``folder`` only if the work is interrupted and can be resumed."""
    try:
        yield FolderCache(folder, for_later=for_later)
    except ReadError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
