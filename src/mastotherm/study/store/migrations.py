"""Bringing a study of an earlier format up to date."""

import base64
import json
import sqlite3
from pathlib import Path

from mastotherm.io.cohort.names import protocol_named


def version_of(db: sqlite3.Connection) -> int:
    """Return the format version of an open study."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Run the missing steps in one transaction, so that a kill leaves the old study as it was."""
    if version_of(db) < FORMAT_VERSION:
        with db:
            db.execute("BEGIN IMMEDIATE")
            for step in _STEPS[version_of(db) - 1 :]:  # none, if another command was quicker
                step(db)
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _from_format_1(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE images RENAME COLUMN content TO scan")
    for number, file, *texts in db.execute(
        "SELECT id, file, identity, scan FROM images"
    ).fetchall():
        identity, scan = map(json.loads, texts)
        identity["protocol"], scan["detection"] = (
            protocol_named(Path(file).name),
            scan.pop("sighting"),
        )
        key = f"signature of {scan['digest']}"
        for (signature,) in db.execute("SELECT value FROM cache WHERE key = ?", (key,)).fetchall():
            scan["signature"] = base64.b64encode(signature).decode()
        query = "UPDATE images SET identity = ?, scan = ? WHERE id = ?"
        db.execute(query, (json.dumps(identity), json.dumps(scan), number))
    db.execute(
        """UPDATE patients SET record = json_remove(
            json_set(record, '$.visits', json_extract(record, '$.exams')), '$.exams')"""
    )
    db.execute("DROP TABLE scans")
    db.execute("DELETE FROM cache")  # its keys were typed in, so no entry can be trusted


def _from_format_2(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE roles (name TEXT PRIMARY KEY, role TEXT NOT NULL)")
    db.execute("ALTER TABLE roots ADD COLUMN prefix TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE bookmarks ADD COLUMN alone INTEGER NOT NULL DEFAULT 0")
    db.execute(
        """CREATE TABLE diagnosis_changes (
            id INTEGER PRIMARY KEY, patient TEXT NOT NULL, was TEXT NOT NULL, now TEXT NOT NULL,
            source TEXT NOT NULL, saved TEXT NOT NULL DEFAULT CURRENT_DATE)"""
    )


_STEPS = (_from_format_1, _from_format_2)
FORMAT_VERSION = len(_STEPS) + 1
