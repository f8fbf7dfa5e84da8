"""What a study keeps: its folders, images, patients, locator and cached results."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec
import xxhash

from mastotherm.core.cache import Entries
from mastotherm.core.errors import StorageError
from mastotherm.core.exams import HEALTHY, SICK, Identity, Image, Root, Scan
from mastotherm.core.options import ImageOptions, Role
from mastotherm.core.types import circles_of
from mastotherm.io import files
from mastotherm.io.cohort.folder import STUDY_FILE
from mastotherm.io.cohort.names import natural_order
from mastotherm.io.cohort.patients import Record
from mastotherm.pipeline.scanning import ChangedImageError
from mastotherm.regions.refinement import StudyLocator
from mastotherm.study.store.database import among, connected, empty_study, noticing_damage
from mastotherm.study.store.journal import Journal


class Store:
    """An open study. It is also a `Cache`. What people did is in its `journal`."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._db = connection
        self.folder = folder
        self.journal = Journal(connection)
        self._root_ids: dict[Root, int] = {}

    @classmethod
    @contextmanager
    def open(cls, folder: Path, name: str = STUDY_FILE) -> Iterator[Self]:
        """Open the study in a folder."""
        if not (folder / name).is_file():
            raise StorageError(
                f"{folder}: there is no study here.\nMake one with `mastotherm import`."
            )
        with connected(folder / name) as db:
            try:
                yield cls(db, folder)
            except ChangedImageError as error:  # have its file read again, though it looks the same
                db.execute(
                    """UPDATE images SET scan = json_set(scan, '$.stamp', '', '$.checksum', '')
                    WHERE (root, file) = (SELECT root, file FROM images WHERE id = ?)""",
                    (error.image,),
                )
                raise

    @classmethod
    @contextmanager
    def create(cls, folder: Path) -> Iterator[Self]:
        """Open an empty study, which gets its file's name only once it is whole. Hold its lock."""
        draft = folder / ".importing.sqlite"
        try:
            files.write_together({draft: empty_study()}, obsolete=[Path(f"{draft}-journal")])
            with cls.open(folder, draft.name) as store:
                yield store
            draft.rename(folder / STUDY_FILE)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Let all writes within take effect together, or not at all."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def changing_images(self) -> Iterator[None]:
        """Run a transaction after which the locator is fitted again, if its examples changed."""

        def examples() -> list[object]:
            return [
                (i.identity, i.scan.digest, circles_of(i.regions)) for i in self.marked_images()
            ]

        with self.transaction():
            before = examples()
            yield
            if examples() != before:
                self.forget_locator()

    @noticing_damage()
    def roots(self) -> dict[int, Root]:
        """Return the imported folders, by id."""
        rows = self._db.execute("SELECT * FROM roots")
        return {
            number: Root(
                path=self.folder.resolve() / path,
                synthetic=bool(synthetic),
                options=_from_json(options, ImageOptions),
                pattern=pattern,
                prefix=str(prefix),
            )
            for number, path, synthetic, options, pattern, prefix in rows
        }

    def put_root(self, root: Root) -> None:
        """Add a folder, or change how it is read."""
        self._db.execute(
            """INSERT OR REPLACE INTO roots
            VALUES ((SELECT id FROM roots WHERE path = ?1), ?1, ?2, ?3, ?4, ?5)""",
            (
                self.stored_path(root),
                root.synthetic,
                _to_json(root.options),
                root.pattern,
                root.prefix,
            ),
        )

    def move_root(self, root: Root, moved: Root) -> None:
        """Give a folder another path."""
        query = "UPDATE roots SET path = ? WHERE path = ?"
        self._db.execute(query, (self.stored_path(moved), self.stored_path(root)))

    def stored_path(self, place: Root | Path) -> str:
        """Return a path as it is stored: relative if it lies inside the study."""
        folder, path = self.folder.resolve(), place if isinstance(place, Path) else place.path
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()

    def _root_id(self, root: Root) -> int:
        if root not in self._root_ids:  # resolving paths is too slow to do for each file
            query = "SELECT id FROM roots WHERE path = ?"
            self._root_ids[root] = self._db.execute(query, (self.stored_path(root),)).fetchone()[0]
        return self._root_ids[root]

    def is_synthetic(self) -> bool:
        """Tell whether any folder holds invented patients."""
        return any(root.synthetic for root in self.roots().values())

    @noticing_damage()
    def imported_images(
        self, ids: Iterable[int] | None = None, *, present: bool = True
    ) -> list[Image]:
        """Return images as the import left them, or else those that have left the study."""
        chosen, parameters = among("id", ids)
        query = f"""SELECT id, root, file, frame, identity, scan FROM images
            WHERE present = {present:d} AND {chosen}"""
        rows = self._db.execute(query, parameters)
        roots = self.roots()  # while the rows are open, so that both are of the same moment
        images = [
            Image(
                id=number,
                root=roots[root],
                file=file,
                frame=int(frame),
                identity=_from_json(identity, Identity),
                scan=_from_json(scan, Scan),
            )
            for number, root, file, frame, identity, scan in rows
        ]
        return sorted(
            images,
            key=lambda i: (natural_order(i.identity.patient), natural_order(i.name), i.root.path),
        )

    def images(self, ids: Iterable[int] | None = None) -> list[Image]:
        """Return images by patient and name, with their corrected views, regions and decisions."""
        marked, views, decisions = (
            self.journal.marked(),
            self.journal.views(),
            self.journal.decisions(),
        )

        def edited(image: Image) -> Image:
            identity = image.identity
            if image.id in views:
                identity = replace(identity, view=views[image.id], view_given=True)
            regions = marked[image.id].latest() if image.id in marked else {}
            return replace(
                image, identity=identity, regions=regions, decision=decisions.get(image.id)
            )

        touched = {*marked, *views, *decisions}
        return [edited(i) if i.id in touched else i for i in self.imported_images(ids)]

    def marked_images(self) -> list[Image]:
        """Return the images that the locator may learn from: with circles, and not excluded."""
        out = {subject for subject, each in self.journal.decisions().items() if each.excluded}
        marked = (
            image for image in self.images(self.journal.marked()) if circles_of(image.regions)
        )
        return [image for image in marked if out.isdisjoint((image.id, image.identity.patient))]

    def put_file(self, root: Root, file: str, identity: Identity, scans: Sequence[Scan]) -> None:
        """Store an image for each frame. One that was there keeps its id, and so its circles."""
        key = (self._root_id(root), file)
        self._db.execute("UPDATE images SET present = 0 WHERE root = ? AND file = ?", key)
        self._db.executemany(
            """INSERT OR REPLACE INTO images VALUES (
                (SELECT id FROM images WHERE root = ?1 AND file = ?2 AND frame = ?3),
                ?1, ?2, ?3, 1, ?4, ?5)""",
            [(*key, frame, _to_json(identity), _to_json(scan)) for frame, scan in enumerate(scans)],
        )

    def put_identity(self, image: Image, identity: Identity) -> None:
        """Change whose an image is, or its visit or view."""
        query = "UPDATE images SET identity = ? WHERE id = ?"
        self._db.execute(query, (_to_json(identity), image.id))

    def put_files(
        self, root: Root, files: Mapping[Path, tuple[Sequence[Image], Identity, Sequence[Scan]]]
    ) -> None:
        """Store files, each with the images that it was before. No other image keeps its name."""
        names = {path: path.relative_to(root.path).as_posix() for path in files}
        changed = {p: was for p, (was, _, _) in files.items() if not was or was[0].path != p}
        # Out of the way first, since two files may have swapped names. No real path is so named.
        aside = (
            "UPDATE images SET present = 0, file = file || '/' || id WHERE root = ? AND file = ?"
        )
        self._db.executemany(aside, ((self._root_id(root), names[path]) for path in changed))
        self._db.executemany(
            "UPDATE images SET root = ?, file = ? WHERE id = ?",
            (
                (self._root_id(root), names[p], i.id)
                for p, (was, _, _) in files.items()
                for i in was
            ),
        )
        for path, (_, identity, scans) in files.items():
            self.put_file(root, names[path], identity, scans)

    def remove_images(self, ids: Iterable[int]) -> None:
        """Take images out of the study. Their circles are kept, in case they come back."""
        self._db.executemany("UPDATE images SET present = 0 WHERE id = ?", ([n] for n in ids))

    @noticing_damage()
    def patients(self) -> dict[str, Record]:
        """Return what is known of each patient apart from her images."""
        rows = self._db.execute("SELECT id, record FROM patients")
        in_order = sorted(rows, key=lambda row: natural_order(row[0]))
        records = {patient: _from_json(record, Record) for patient, record in in_order}
        if any({*each.table, *each.folders} - {HEALTHY, SICK} for each in records.values()):
            raise ValueError("a diagnosis is neither healthy nor sick")
        return records

    def put_patients(self, records: Mapping[str, Record]) -> None:
        """Replace all patients' records."""
        self._db.execute("DELETE FROM patients")
        rows = ((patient, _to_json(record)) for patient, record in records.items())
        self._db.executemany("INSERT INTO patients VALUES (?, ?)", rows)

    @noticing_damage()
    def roles(self) -> dict[str, Role]:
        """Return the roles that were given to the table's columns. The others are confounders."""
        rows = self._db.execute("SELECT name, role FROM roles ORDER BY name")
        return {name: Role(role) for name, role in rows}

    def put_roles(self, roles: Mapping[str, Role]) -> None:
        """Replace all roles."""
        self._db.execute("DELETE FROM roles")
        self._db.executemany("INSERT INTO roles VALUES (?, ?)", roles.items())

    @noticing_damage()
    def locator(self) -> tuple[int, StudyLocator | None]:
        """Return the locator's version, and the locator itself unless it is yet to be fitted."""
        version, archive = self._db.execute("SELECT version, archive FROM locator").fetchone()
        return version, None if archive is None else StudyLocator.from_bytes(archive)

    def put_locator(self, version: int, locator: StudyLocator) -> None:
        """Store the locator, unless its examples have changed since it was at that version."""
        query = "UPDATE locator SET archive = ? WHERE version = ?"
        self._db.execute(query, (locator.to_bytes(), version))

    def forget_locator(self) -> None:
        """Have the locator fitted again when it is next needed."""
        self._db.execute("UPDATE locator SET version = version + 1, archive = NULL")

    def get(self, key: str, /) -> bytes | str | None:
        """Return a cached result, or None."""
        row = self._db.execute("SELECT value, checksum FROM cache WHERE key = ?", (key,)).fetchone()
        if row and _checksum(key, row[0]) != row[1]:
            raise sqlite3.DatabaseError("a cached result is not as it was written")
        return row[0] if row else None

    def update(self, entries: Entries, /) -> None:
        """Cache some results."""
        rows = ((key, _checksum(key, value), value) for key, value in entries.items())
        with self.transaction():
            self._db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", rows)


def _checksum(key: str, value: object) -> int:
    content = value if isinstance(value, bytes) else repr(value).encode()
    return xxhash.xxh32_intdigest(key.encode() + content)


def _to_json(record: object) -> str:
    return json.dumps(msgspec.to_builtins(record, enc_hook=float))


def _from_json[Kind](text: str, kind: type[Kind]) -> Kind:
    """With the type of every field checked."""
    return msgspec.convert(json.loads(text), kind)
