"""The study's SQLite file. No other module speaks SQL."""

import datetime
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import astuple
from importlib.resources import files as package_files
from pathlib import Path
from typing import Self

from mastotherm import files
from mastotherm.cohort.folder import STUDY_FILE
from mastotherm.cohort.names import Identity, natural_order
from mastotherm.errors import StorageError
from mastotherm.study.records import Content, Image
from mastotherm.thermogram import Circle, Circles, Side, View

APPLICATION_ID = int.from_bytes(b"mast")
FORMAT_VERSION = 1

_WAIT_FOR_OTHERS = 60  # seconds


class Store:
    """Methods that write take effect together, at the end of `transaction`."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._db = connection
        self.folder = folder

    @classmethod
    @contextmanager
    def open(cls, folder: Path) -> Iterator[Self]:
        path = folder / STUDY_FILE
        if not path.is_file():
            raise StorageError(
                f"{folder}: there is no study here.\nMake one with `mastotherm import`."
            )
        try:
            with closing(sqlite3.connect(path, _WAIT_FOR_OTHERS, isolation_level=None)) as db:
                if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                    raise StorageError(f"{path}: it is not a mastotherm study.")
                if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                    raise StorageError(f"{path}: a newer mastotherm made it. Upgrade to open it.")
                yield cls(db, folder)
        except sqlite3.Error as error:
            raise StorageError(f"{path}: {error}.") from None

    @classmethod
    @contextmanager
    def blank(cls, folder: Path) -> Iterator[Self]:
        """An empty study in memory. Nothing is on disk until `save`."""
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
            db.executescript(package_files(__package__).joinpath("schema.sql").read_text("utf-8"))
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield cls(db, folder)

    def save(self) -> None:
        files.write(self.folder / STUDY_FILE, self._db.serialize())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def add_root(self, root: Path, *, synthetic: bool) -> int:
        folder = self.folder.resolve()
        path = root.relative_to(folder) if root.is_relative_to(folder) else root
        return int(
            self._db.execute(
                """INSERT INTO roots (path, synthetic) VALUES (?, ?)
                ON CONFLICT (path) DO UPDATE SET synthetic = excluded.synthetic RETURNING id""",
                (path.as_posix(), synthetic),
            ).fetchall()[0][0]
        )

    def is_synthetic(self) -> bool:
        return bool(self._db.execute("SELECT max(synthetic) FROM roots").fetchone()[0])

    def images(self) -> list[Image]:
        """In the order of patients and names, whatever the order of import."""
        folder = self.folder.resolve()
        rows = self._db.execute(
            """SELECT images.id, path, name, patient, visit, view, date,
                stamp, digest, rows, columns
            FROM images JOIN roots ON root = roots.id WHERE present ORDER BY images.id"""
        )
        images = [
            Image(
                id=number,
                root=folder / root,
                name=name,
                identity=Identity(
                    patient=patient,
                    visit=visit,
                    view=View(view),
                    date=date and datetime.date.fromisoformat(date),
                ),
                content=Content(stamp=stamp, digest=digest, rows=height, columns=width),
            )
            for number, root, name, patient, visit, view, date, stamp, digest, height, width in rows
        ]
        return sorted(
            images, key=lambda i: (natural_order(i.identity.patient), natural_order(i.name))
        )

    def put_image(self, root: int, name: str, identity: Identity, content: Content) -> None:
        date = identity.date and identity.date.isoformat()
        self._db.execute(
            """INSERT OR REPLACE INTO images VALUES (
                (SELECT id FROM images WHERE root = ?1 AND name = ?2),
                ?1, ?2, 1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)""",
            (root, name, identity.patient, identity.visit, identity.view, date, *astuple(content)),
        )

    def update_content(self, image: Image, content: Content) -> None:
        self._db.execute(
            "UPDATE images SET (stamp, digest, rows, columns) = (?, ?, ?, ?) WHERE id = ?",
            (*astuple(content), image.id),
        )

    def mark_absent(self, images: Iterable[Image]) -> None:
        self._db.executemany("UPDATE images SET present = 0 WHERE id = ?", ([i.id] for i in images))

    def labels(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT patient, label FROM diagnoses"))

    def put_labels(self, labels: Mapping[str, int]) -> None:
        self._db.executemany("INSERT OR REPLACE INTO diagnoses VALUES (?, ?)", labels.items())

    def drawn_circles(self) -> dict[int, Circles]:
        """By image id."""
        circles: dict[int, dict[Side, Circle]] = defaultdict(dict)
        rows = self._db.execute("SELECT image, side, x, y, radius FROM drawn_circles ORDER BY id")
        for image, side, *circle in rows:
            circles[image][Side(side)] = Circle(*circle)
        return dict(circles)

    def draw(self, image: Image, side: Side, circle: Circle) -> None:
        self._db.execute(
            "INSERT INTO drawn_circles (image, side, x, y, radius) VALUES (?, ?, ?, ?, ?)",
            (image.id, side, *astuple(circle)),
        )

    def locator(self) -> bytes | None:
        row = self._db.execute("SELECT archive FROM locators ORDER BY version DESC").fetchone()
        return row[0] if row else None

    def put_locator(self, archive: bytes) -> None:
        self._db.execute("INSERT INTO locators (archive) VALUES (?)", (archive,))

    def forget_locator(self) -> None:
        self._db.execute("DELETE FROM locators")

    def cached(self, key: str) -> bytes | str | None:
        row = self._db.execute("SELECT value FROM cache WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def cache(self, entries: Mapping[str, bytes | str]) -> None:
        self._db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", entries.items())
