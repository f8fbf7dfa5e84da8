"""The study's SQLite file. Only this module and its journal speak SQL."""

import datetime
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any, Self

from mastotherm import files
from mastotherm.cohort.folder import STUDY_FILE
from mastotherm.cohort.names import Identity, natural_order
from mastotherm.cohort.patients import Record
from mastotherm.errors import StorageError
from mastotherm.options import ImageOptions
from mastotherm.study.journal import Journal
from mastotherm.study.records import Content, Decision, Image, Root
from mastotherm.thermogram import Circle, Circles, Side, View

APPLICATION_ID = int.from_bytes(b"mast")
FORMAT_VERSION = 1

_WAIT_FOR_OTHERS = 60  # seconds


class Store:
    """Methods that write take effect together, at the end of `transaction`."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._db = connection
        self.folder = folder
        self.journal = Journal(connection)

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

    def roots(self) -> dict[int, Root]:
        folder = self.folder.resolve()
        return {
            number: Root(
                path=folder / path,
                synthetic=bool(synthetic),
                options=ImageOptions(**json.loads(options)),
                pattern=pattern,
            )
            for number, path, synthetic, options, pattern in self._db.execute("SELECT * FROM roots")
        }

    def put_root(self, root: Root) -> None:
        self._db.execute(
            """INSERT OR REPLACE INTO roots
            VALUES ((SELECT id FROM roots WHERE path = ?1), ?1, ?2, ?3, ?4)""",
            (self._stored_path(root), root.synthetic, _to_json(root.options), root.pattern),
        )

    def _stored_path(self, root: Root) -> str:
        folder = self.folder.resolve()
        return (
            root.path.relative_to(folder) if root.path.is_relative_to(folder) else root.path
        ).as_posix()

    def _root_id(self, root: Root) -> int:
        query = "SELECT id FROM roots WHERE path = ?"
        return int(self._db.execute(query, (self._stored_path(root),)).fetchone()[0])

    def is_synthetic(self) -> bool:
        return any(root.synthetic for root in self.roots().values())

    def images(self) -> list[Image]:
        """In the order of patients and names, whatever the order of import."""
        roots, corrected = self.roots(), self.journal.corrected_views()
        rows = self._db.execute(
            "SELECT id, root, file, frame, identity, content, signature FROM images WHERE present"
        )
        images = []
        for number, root, file, frame, identity, content, signature in rows:
            who = _from_json(identity)
            if number in corrected:
                who |= {"view": corrected[number], "view_given": True}
            images.append(
                Image(
                    id=number,
                    root=roots[root],
                    file=file,
                    frame=frame,
                    identity=Identity(**{**who, "view": View(who["view"])}),
                    content=Content(**_from_json(content), signature=signature),
                )
            )
        return sorted(
            images,
            key=lambda i: (natural_order(i.identity.patient), natural_order(i.name), i.root.path),
        )

    def put_file(
        self, root: Root, file: str, identity: Identity, frames: Sequence[Content]
    ) -> None:
        """An image for each frame. One that was there before keeps its id, and so its circles."""
        key = (self._root_id(root), file)
        self._db.execute("UPDATE images SET present = 0 WHERE root = ? AND file = ?", key)
        self._db.executemany(
            """INSERT OR REPLACE INTO images VALUES (
                (SELECT id FROM images WHERE root = ?1 AND file = ?2 AND frame = ?3),
                ?1, ?2, ?3, 1, ?4, ?5, ?6)""",
            ((*key, n, _to_json(identity), _to_json(c), c.signature) for n, c in enumerate(frames)),
        )

    def put_identity(self, image: Image, identity: Identity) -> None:
        self._db.execute(
            "UPDATE images SET identity = ? WHERE id = ?", (_to_json(identity), image.id)
        )

    def move_image(self, image: Image, root: Root, file: str) -> None:
        """Its circles and decisions follow, unless the study has had an image there before."""
        query = "UPDATE OR IGNORE images SET root = ?, file = ? WHERE id = ?"
        self._db.execute(query, (self._root_id(root), file, image.id))

    def mark_absent(self, images: Iterable[Image]) -> None:
        self._db.executemany("UPDATE images SET present = 0 WHERE id = ?", ([i.id] for i in images))

    def patients(self) -> dict[str, Record]:
        rows = self._db.execute("SELECT id, record FROM patients")
        in_order = sorted(rows, key=lambda row: natural_order(row[0]))
        return {patient: Record(**_from_json(record)) for patient, record in in_order}

    def put_patients(self, records: Mapping[str, Record]) -> None:
        """In place of all that were there."""
        self._db.execute("DELETE FROM patients")
        rows = ((patient, _to_json(record)) for patient, record in records.items())
        self._db.executemany("INSERT INTO patients VALUES (?, ?)", rows)

    def decisions(self) -> dict[str | int, Decision]:
        """By image id, or by patient. A word on a patient replaces those on her images."""
        rows = self._db.execute(
            """SELECT coalesce(image, patient), excluded, reason FROM live_decisions AS own
            WHERE NOT EXISTS (SELECT 1 FROM decisions
                WHERE id > own.id AND patient = own.patient AND image IS NULL) ORDER BY id"""
        )
        latest = {subject: (excluded, reason) for subject, excluded, reason in rows}
        return {
            subject: Decision(bool(excluded), reason)
            for subject, (excluded, reason) in latest.items()
            if excluded is not None
        }

    def decide(
        self, patient: str, image: Image | None, decision: Decision | None, edit: int | None = None
    ) -> None:
        """No decision withdraws the earlier one, and leaves the matter to the checks."""
        word = (decision.excluded, decision.reason) if decision else (None, None)
        self._db.execute(
            "INSERT INTO decisions (patient, image, excluded, reason, edit) VALUES (?, ?, ?, ?, ?)",
            (patient, image and image.id, *word, edit),
        )

    def drawn_circles(self) -> dict[int, Circles]:
        """By image id: the latest for each side of the view in force, unless that is absent."""
        histories = self.journal.histories().items()
        return {image: circles for image, history in histories if (circles := history.circles())}

    def draw(
        self, image: Image, side: Side, circle: Circle | None, edit: int | None = None
    ) -> None:
        """No circle declares the breast absent."""
        place = (circle.x, circle.y, circle.radius) if circle else (None, None, None)
        self._db.execute(
            "INSERT INTO drawn_circles (image, side, x, y, radius, edit) VALUES (?, ?, ?, ?, ?, ?)",
            (image.id, side, *place, edit),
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


def _to_json(record: Any) -> str:
    return json.dumps({k: v for k, v in vars(record).items() if k != "signature"}, default=str)


def _from_json(text: str) -> dict[str, Any]:
    fields = json.loads(text)
    return {**fields, "date": fields["date"] and datetime.date.fromisoformat(fields["date"])}
