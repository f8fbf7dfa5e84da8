"""The part of the store that records who marked what, and takes it back."""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field

from mastotherm.core.exams import Decision, Image
from mastotherm.core.types import BreastRegion, Circle, Circles, Regions, Side, View, circles_of
from mastotherm.study.store.database import among, noticing_damage

_UNDO_DEPTH = 200
_ROWS = """WITH rows AS (SELECT image, edit, side || ' circle' AS part FROM drawn_circles
    UNION ALL SELECT image, edit, 'view' FROM corrected_views
    UNION ALL SELECT image, edit, iif(excluded, 'exclusion', 'inclusion') FROM decisions)"""


@dataclass(frozen=True)
class History:
    """An image's view in force, and all regions that people gave it, oldest first."""

    view: View
    regions: list[BreastRegion] = field(default_factory=list)

    def latest(self) -> Regions:
        """Return the regions in force: those of the view's sides, and any absent breast's."""
        latest = {region.side: region for region in self.regions}
        return {
            s: region for s, region in latest.items() if s in self.view.sides or not region.present
        }

    def circles(self) -> Circles:
        """Return the circles in force."""
        return circles_of(self.latest())

    def of(self, rater: str | None) -> History:
        """Return one rater's part of it. None stands for imported circles."""
        return History(self.view, [region for region in self.regions if region.rater == rater])


class Journal:
    """The circles, views and exclusions that people gave. Rows are only ever added."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    @noticing_damage()
    def histories(self, images: Iterable[int] | None = None) -> dict[int, History]:
        """Return the histories of these images, or of all, by id."""
        chosen, parameters = among("image", images)
        views = self._db.execute(
            f"""SELECT id AS image, coalesce(
                (SELECT view FROM live_views WHERE image = images.id ORDER BY id DESC),
                json_extract(identity, '$.view')) FROM images WHERE {chosen}""",
            parameters,
        )
        histories = {image: History(View(view)) for image, view in views}
        regions = self._db.execute(
            f"SELECT image, side, rater, x, y, radius FROM live_circles WHERE {chosen} ORDER BY id",
            parameters,
        )
        for image, side, rater, *place in regions:
            circle = None if None in place else Circle(*map(float, place))
            histories[image].regions.append(BreastRegion(Side(side), circle, rater=rater))
        return histories

    def marked(self) -> dict[int, History]:
        """Return the histories of the images on which anything was drawn."""
        rows = self._db.execute("SELECT DISTINCT image FROM drawn_circles")
        return self.histories(image for (image,) in rows)

    @noticing_damage()
    def views(self) -> dict[int, View]:
        """Return the corrected views, by image id."""
        rows = self._db.execute("SELECT image, view FROM live_views ORDER BY id")
        return {image: View(view) for image, view in rows}

    def correct_view(self, image: int, view: View, edit: int) -> None:
        """Store an image's corrected view."""
        query = "INSERT INTO corrected_views (image, view, edit) VALUES (?, ?, ?)"
        self._db.execute(query, (image, view, edit))

    def draw(self, image: int, side: Side, circle: Circle | None, edit: int | None = None) -> None:
        """Store a breast's circle. None declares the breast absent."""
        query = (
            "INSERT INTO drawn_circles (image, side, x, y, radius, edit) VALUES (?, ?, ?, ?, ?, ?)"
        )
        self._db.execute(query, (image, side, *(astuple(circle) if circle else [None] * 3), edit))

    def decisions(self) -> dict[str | int, Decision]:
        """Return decisions by image id or by patient. Including a patient includes her images."""
        rows = self._db.execute(
            """SELECT coalesce(image, patient), excluded, reason FROM live_decisions AS own
            WHERE NOT EXISTS (SELECT 1 FROM decisions
                WHERE id > own.id AND patient = own.patient AND image IS NULL AND NOT excluded)
            ORDER BY id"""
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
        """Store a decision. None withdraws the earlier one, and leaves the matter to the checks."""
        self._db.execute(
            "INSERT INTO decisions (patient, image, excluded, reason, edit) VALUES (?, ?, ?, ?, ?)",
            (patient, image and image.id, *(astuple(decision) if decision else [None] * 2), edit),
        )

    def change_diagnosis(self, patient: str, was: str, now: str, source: str) -> None:
        """Record that an import has changed a diagnosis."""
        query = "INSERT INTO diagnosis_changes (patient, was, now, source) VALUES (?, ?, ?, ?)"
        self._db.execute(query, (patient, was, now, source))

    def diagnosis_changes(self) -> list[tuple[str, str, str, str, str]]:
        """Return each change, oldest first: patient, before, after, the table's name, the day."""
        query = "SELECT patient, was, now, source, saved FROM diagnosis_changes ORDER BY id"
        return self._db.execute(query).fetchall()

    def begin(self, rater: str) -> int:
        """Start an edit, whose rows are undone together, and return its number."""
        return self._db.execute("INSERT INTO edits (rater) VALUES (?)", (rater,)).lastrowid or 0

    def undoable(self, rater: str) -> list[int]:
        """Return the rater's last edits, oldest first."""
        query = "SELECT id FROM edits WHERE rater = ? AND NOT undone ORDER BY id DESC LIMIT ?"
        return sorted(edit for (edit,) in self._db.execute(query, (rater, _UNDO_DEPTH)))

    def redoable(self, rater: str) -> list[int]:
        """Return the undone edits that follow the rater's last one in force, newest first."""
        rows = self._db.execute(
            """SELECT id FROM edits WHERE rater = ?1
            AND id > (SELECT coalesce(max(id), 0) FROM edits WHERE rater = ?1 AND NOT undone)
            ORDER BY id DESC""",
            (rater,),
        )
        return [edit for (edit,) in rows]

    def parts(self, edit: int) -> list[tuple[int, str]]:
        """Return what an edit changes: each image's id, with "left circle", "view" and so on."""
        query = f"{_ROWS} SELECT image, part FROM rows WHERE edit = ?"
        return self._db.execute(query, (edit,)).fetchall()

    def set_undone(self, edit: int, rater: str, *, undone: bool) -> bool:
        """Undo or redo a rater's own edit, unless its images have a later one. Tell if it did."""
        later = self._db.execute(
            f"""{_ROWS} SELECT 1 FROM rows JOIN edits ON edit = id WHERE edit > ?1 AND NOT undone
            AND image IN (SELECT image FROM rows WHERE edit = ?1)""",
            (edit,),
        ).fetchall()
        query = "UPDATE edits SET undone = ?1 WHERE id = ?2 AND rater = ?3 AND undone != ?1"
        return not later and self._db.execute(query, (undone, edit, rater)).rowcount > 0

    def bookmark(self, rater: str) -> int | None:
        """Return the image that a rater had open last."""
        row = self._db.execute("SELECT image FROM bookmarks WHERE rater = ?", (rater,)).fetchone()
        return row[0] if row else None

    def put_bookmark(self, rater: str, image: int, *, alone: bool) -> None:
        """Store the image that a rater has open, and whether it is for a second opinion."""
        self._db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?)", (rater, image, alone))

    def raters(self) -> dict[str, bool]:
        """Return whether each rater was last giving a second opinion, the latest rater first."""
        rows = self._db.execute("SELECT rater, alone FROM bookmarks ORDER BY rowid DESC")
        return {rater: bool(alone) for rater, alone in rows}
