"""What a study keeps. Only this module, its journal and `database` speak SQL."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from mastotherm import files
from mastotherm.cohort.folder import STUDY_FILE
from mastotherm.cohort.labels import HEALTHY, SICK
from mastotherm.cohort.names import Identity, natural_order
from mastotherm.cohort.patients import Record
from mastotherm.errors import ReadError, StorageError
from mastotherm.options import ImageOptions
from mastotherm.regions.teaching import TaughtLocator
from mastotherm.study import database
from mastotherm.study.damage import checksum, from_json, noticing_damage, to_json
from mastotherm.study.journal import Journal
from mastotherm.study.records import ChangedImageError, Content, Decision, Image, Root
from mastotherm.thermogram import Circle, Circles, Side

_IMPORTED = ("roots", "patients", "images", "drawn_circles")


class Store:
    """Methods that write take effect together, at the end of `transaction`."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._db = connection
        self.folder = folder
        self.journal = Journal(connection)
        self._root_ids: dict[Root, int] = {}

    @classmethod
    @contextmanager
    def open(cls, folder: Path) -> Iterator[Self]:
        path = folder / STUDY_FILE
        if not path.is_file():
            raise StorageError(
                f"{folder}: there is no study here.\nMake one with `mastotherm import`."
            )
        with cls._connected(path, folder) as store:
            yield store

    @classmethod
    @contextmanager
    def draft(cls, folder: Path, path: Path) -> Iterator[Self]:
        """An empty study at ``path``, with all that an interrupted one there had computed.

        The caller holds a lock that covers it. Bad data removes it.
        """
        if not path.exists():
            with cls.blank(folder) as blank:
                files.write_together({path: blank._db.serialize()})
        try:
            with cls._connected(path, folder) as store:
                with store.transaction():
                    for table in _IMPORTED:
                        store._db.execute(f"DELETE FROM {table}")
                yield store
        except ReadError:
            path.unlink()
            raise

    @classmethod
    @contextmanager
    def _connected(cls, path: Path, folder: Path) -> Iterator[Self]:
        with database.connected(path) as db:
            store = cls(db, folder)
            try:
                yield store
            except ChangedImageError as error:
                store._distrust(error.image)
                raise

    @classmethod
    @contextmanager
    def blank(cls, folder: Path) -> Iterator[Self]:
        """An empty study in memory. Nothing is on disk until `save`."""
        with database.in_memory() as db:
            yield cls(db, folder)

    def save(self) -> None:
        files.write(self.folder / STUDY_FILE, self._db.serialize())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def changing_images(self) -> Iterator[None]:
        """A transaction after which the locator is taught again, if its lessons have changed."""
        with self.transaction():
            before = self._lessons()
            yield
            if self._lessons() != before:
                self.forget_locator()

    def _lessons(self) -> list[object]:
        drawn = self.drawn_circles()
        return [(i.identity, i.content.digest, drawn[i.id]) for i in self.images_among(drawn)]

    @noticing_damage()
    def roots(self) -> dict[int, Root]:
        folder = self.folder.resolve()
        return {
            number: Root(
                path=folder / path,
                synthetic=bool(synthetic),
                options=from_json(options, ImageOptions),
                pattern=pattern,
            )
            for number, path, synthetic, options, pattern in self._db.execute("SELECT * FROM roots")
        }

    def put_root(self, root: Root) -> None:
        self._db.execute(
            """INSERT OR REPLACE INTO roots
            VALUES ((SELECT id FROM roots WHERE path = ?1), ?1, ?2, ?3, ?4)""",
            (self.stored_path(root), root.synthetic, to_json(root.options), root.pattern),
        )

    def move_root(self, root: Root, moved: Root) -> None:
        query = "UPDATE roots SET path = ? WHERE path = ?"
        self._db.execute(query, (self.stored_path(moved), self.stored_path(root)))

    def stored_path(self, root: Root) -> str:
        folder = self.folder.resolve()
        return (
            root.path.relative_to(folder) if root.path.is_relative_to(folder) else root.path
        ).as_posix()

    def _root_id(self, root: Root) -> int:
        if root not in self._root_ids:  # resolving paths is too slow to do for each file
            query = "SELECT id FROM roots WHERE path = ?"
            self._root_ids[root] = self._db.execute(query, (self.stored_path(root),)).fetchone()[0]
        return self._root_ids[root]

    def is_synthetic(self) -> bool:
        return any(root.synthetic for root in self.roots().values())

    def images(self) -> list[Image]:
        """In the order of patients and names, whatever the order of import."""
        return self.images_among(None)

    def images_among(self, ids: Iterable[int] | None) -> list[Image]:
        corrected = self.journal.corrected_views()
        return [
            replace(i, identity=replace(i.identity, view=corrected[i.id], view_given=True))
            if i.id in corrected
            else i
            for i in self.imported_images(ids)
        ]

    @noticing_damage()
    def imported_images(self, ids: Iterable[int] | None = None) -> list[Image]:
        """Without the app's corrections of views, which must stay apart so they can be undone."""
        query = "SELECT id, root, file, frame, identity, content FROM images WHERE present"
        chosen, parameters = database.among("id", ids)
        rows = self._db.execute(f"{query} AND {chosen}", parameters)
        roots = self.roots()  # while the rows are open, so that both are of the same moment
        images = [
            Image(
                id=number,
                root=roots[root],
                file=file,
                frame=int(frame),
                identity=from_json(identity, Identity),
                content=from_json(content, Content),
            )
            for number, root, file, frame, identity, content in rows
        ]
        return sorted(
            images,
            key=lambda i: (natural_order(i.identity.patient), natural_order(i.name), i.root.path),
        )

    def image_ids(self) -> set[int]:
        return {number for (number,) in self._db.execute("SELECT id FROM images WHERE present")}

    def put_file(
        self, root: Root, file: str, identity: Identity, frames: Sequence[Content]
    ) -> None:
        """An image for each frame. One that was there before keeps its id, and so its circles."""
        key = (self._root_id(root), file)
        self._db.execute("UPDATE images SET present = 0 WHERE root = ? AND file = ?", key)
        self._db.executemany(
            """INSERT OR REPLACE INTO images VALUES (
                (SELECT id FROM images WHERE root = ?1 AND file = ?2 AND frame = ?3),
                ?1, ?2, ?3, 1, ?4, ?5)""",
            [(*key, n, to_json(identity), to_json(self._lean(c))) for n, c in enumerate(frames)],
        )

    def _distrust(self, image: int) -> None:
        """Have its file read again, although it looks unchanged."""
        self._db.execute(
            """UPDATE images SET content = json_set(content, '$.stamp', '', '$.checksum', '')
            WHERE (root, file) = (SELECT root, file FROM images WHERE id = ?)""",
            (image,),
        )
        self.forget_scans()

    @noticing_damage()
    def scan(self, key: str) -> list[Content] | None:
        row = self._db.execute("SELECT frames FROM scans WHERE key = ?", (key,)).fetchone()
        return from_json(row[0], list[Content]) if row else None

    def put_scan(self, key: str, frames: Sequence[Content]) -> list[Content]:
        """Returns them without their signatures."""
        lean = list(map(self._lean, frames))
        self._db.execute("INSERT OR REPLACE INTO scans VALUES (?, ?)", (key, to_json(lean)))
        return lean

    def forget_scans(self) -> None:
        self._db.execute("DELETE FROM scans")

    def _lean(self, content: Content) -> Content:
        if not content.signature:
            return content
        self.cache({_signature_key(content): content.signature})
        return replace(content, signature=b"")

    def signature(self, image: Image) -> bytes:
        if not isinstance(found := self.cached(_signature_key(image.content)), bytes):
            raise sqlite3.DatabaseError(f"the signature of {image.name} is lost")
        return found

    def put_identity(self, image: Image, identity: Identity) -> None:
        self._db.execute(
            "UPDATE images SET identity = ? WHERE id = ?", (to_json(identity), image.id)
        )

    def move_image(self, image: Image, root: Root, file: str) -> None:
        """Its circles and decisions follow, unless the study has had an image there before."""
        query = "UPDATE OR IGNORE images SET root = ?, file = ? WHERE id = ?"
        self._db.execute(query, (self._root_id(root), file, image.id))

    def mark_absent(self, images: Iterable[Image]) -> None:
        self._db.executemany("UPDATE images SET present = 0 WHERE id = ?", ([i.id] for i in images))

    @noticing_damage()
    def patients(self) -> dict[str, Record]:
        rows = self._db.execute("SELECT id, record FROM patients")
        in_order = sorted(rows, key=lambda row: natural_order(row[0]))
        records = {patient: from_json(record, Record) for patient, record in in_order}
        if any({*each.table, *each.folders} - {HEALTHY, SICK} for each in records.values()):
            raise ValueError("a diagnosis is neither healthy nor sick")
        return records

    def put_patients(self, records: Mapping[str, Record]) -> None:
        """In place of all that were there."""
        self._db.execute("DELETE FROM patients")
        rows = ((patient, to_json(record)) for patient, record in records.items())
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
            subject: Decision(bool(excluded), str(reason))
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
        histories = self.journal.marked().items()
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

    @noticing_damage()
    def locator(self) -> tuple[int, TaughtLocator | None]:
        """Its version, and the locator itself unless that is yet to be taught."""
        version, archive = self._db.execute("SELECT version, archive FROM locator").fetchone()
        return version, None if archive is None else TaughtLocator.from_bytes(archive)

    def put_locator(self, version: int, locator: TaughtLocator) -> None:
        """Unless its lessons have changed since it was at that version."""
        query = "UPDATE locator SET archive = ? WHERE version = ?"
        self._db.execute(query, (locator.to_bytes(), version))

    def forget_locator(self) -> None:
        self._db.execute("UPDATE locator SET version = version + 1, archive = NULL")

    def cached(self, key: str) -> bytes | str | None:
        row = self._db.execute("SELECT value, checksum FROM cache WHERE key = ?", (key,)).fetchone()
        if row and checksum(key, row[0]) != row[1]:
            raise sqlite3.DatabaseError("a cached result is not as it was written")
        return row[0] if row else None

    def cache(self, entries: Mapping[str, bytes | str]) -> None:
        rows = ((key, checksum(key, value), value) for key, value in entries.items())
        self._db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", rows)


@dataclass(frozen=True)
class StoredSignatures:
    """Those of some images, each read when it is needed."""

    store: Store
    images: Sequence[Image]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int, /) -> bytes:
        return self.store.signature(self.images[index])


def _signature_key(content: Content) -> str:
    return f"signature of {content.digest}"
