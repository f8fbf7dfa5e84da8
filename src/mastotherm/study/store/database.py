"""Connecting to a study's SQLite file, and putting its errors into words."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mastotherm.core.errors import StorageError
from mastotherm.io.archive import UNSOUND
from mastotherm.study.store.migrations import FORMAT_VERSION, migrate, version_of

APPLICATION_ID = int.from_bytes(b"mast")
_WAIT_FOR_OTHERS = 60  # seconds
_NO_ROOM = "Is the disk full? Make room, and run the command again to resume."
#: For errors that are not the file's fault.
_REMEDIES = {
    sqlite3.SQLITE_FULL: _NO_ROOM,
    sqlite3.SQLITE_IOERR: _NO_ROOM,
    sqlite3.SQLITE_BUSY: "Another command is writing to it. Try again when that is done.",
    sqlite3.SQLITE_READONLY: "Work on a copy that you may write to.",
    sqlite3.SQLITE_CANTOPEN: "Check that you may write to its folder, and that there is room.",
}
_DAMAGED = "The study is damaged. Restore a copy of it, or import the images into a new one."


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a study, and migrate it if it is old. SQLite's errors within become a `StorageError`."""
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_FOR_OTHERS, isolation_level=None)) as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise StorageError(f"{path}: it is not a mastotherm study.")
            if version_of(db) > FORMAT_VERSION:
                raise StorageError(f"{path}: a newer mastotherm made it. Upgrade to open it.")
            db.execute("PRAGMA cell_size_check = ON")
            with noticing_damage():
                migrate(db)
            yield db
    except sqlite3.Error as error:
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _DAMAGED)
        raise StorageError(f"{path}: {str(error)[:200]}.\n{remedy}") from None


def empty_study() -> bytes:
    """Return the file of a study without images."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(Path(__file__).with_name("schema.sql").read_text("utf-8"))
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        return db.serialize()


def among(column: str, ids: Iterable[int] | None) -> tuple[str, tuple[str, ...]]:
    """Return a condition and its parameters: these ids, however many, or with None all rows."""
    if ids is None:
        return "1", ()
    return f"{column} IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),)


@contextmanager
def noticing_damage() -> Iterator[None]:
    """Wrap code that only interprets stored values. SQLite itself notices no broken value."""
    try:
        yield
    except UNSOUND as error:
        raise sqlite3.DatabaseError(error) from None
