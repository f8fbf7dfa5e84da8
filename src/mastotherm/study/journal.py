"""The part of the store that records who marked what, and takes it back."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field

from mastotherm.study.damage import noticing_damage
from mastotherm.study.database import among
from mastotherm.thermogram import Circle, Circles, Side, View

_UNDO_DEPTH = 200
_TOUCHED = """WITH touched AS (SELECT image, edit FROM live_circles
    UNION ALL SELECT image, edit FROM live_views
    UNION ALL SELECT image, edit FROM live_decisions)"""


@dataclass(frozen=True)
class Stroke:
    """One word on one breast. It has no circle if she lacks it, and no rater if it was imported."""

    side: Side
    circle: Circle | None
    rater: str | None


@dataclass(frozen=True)
class History:
    """An image's view in force, and all that was drawn on it, oldest first."""

    view: View
    strokes: list[Stroke] = field(default_factory=list)

    def latest(self) -> dict[Side, Stroke]:
        sides = self.view.sides
        return {stroke.side: stroke for stroke in self.strokes if stroke.side in sides}

    def circles(self) -> Circles:
        return {side: stroke.circle for side, stroke in self.latest().items() if stroke.circle}

    def absent(self) -> set[Side]:
        return {side for side, stroke in self.latest().items() if not stroke.circle}

    def of(self, rater: str | None) -> "History":
        return History(self.view, [stroke for stroke in self.strokes if stroke.rater == rater])


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    @noticing_damage()
    def histories(self, images: Iterable[int] | None = None) -> dict[int, History]:
        """By id, for these images or for all."""
        chosen, parameters = among("image", images)
        views = self._db.execute(
            f"""SELECT id AS image, coalesce(
                (SELECT view FROM live_views WHERE image = images.id ORDER BY id DESC),
                json_extract(identity, '$.view')) FROM images WHERE {chosen}""",
            parameters,
        )
        histories = {image: History(View(view)) for image, view in views}
        strokes = self._db.execute(
            f"SELECT image, side, rater, x, y, radius FROM live_circles WHERE {chosen} ORDER BY id",
            parameters,
        )
        for image, side, rater, *place in strokes:
            circle = None if None in place else Circle(*map(float, place))
            histories[image].strokes.append(Stroke(Side(side), circle, rater))
        return histories

    def marked(self) -> dict[int, History]:
        """Those of the images on which anything was drawn."""
        rows = self._db.execute("SELECT DISTINCT image FROM drawn_circles")
        return self.histories(image for (image,) in rows)

    @noticing_damage()
    def corrected_views(self) -> dict[int, View]:
        rows = self._db.execute("SELECT image, view FROM live_views ORDER BY id")
        return {image: View(view) for image, view in rows}

    def correct_view(self, image: int, view: View, edit: int) -> None:
        query = "INSERT INTO corrected_views (image, view, edit) VALUES (?, ?, ?)"
        self._db.execute(query, (image, view, edit))

    def begin(self, rater: str) -> int:
        """A new edit, for the rows that are to be undone together."""
        return self._db.execute("INSERT INTO edits (rater) VALUES (?)", (rater,)).lastrowid or 0

    def undoable(self, rater: str) -> list[int]:
        """The rater's last edits, oldest first."""
        query = "SELECT id FROM edits WHERE rater = ? AND NOT undone ORDER BY id DESC LIMIT ?"
        return sorted(edit for (edit,) in self._db.execute(query, (rater, _UNDO_DEPTH)))

    def undo(self, edit: int, rater: str) -> list[int]:
        """The images that it had touched; none if it is not the rater's, or not their last edit."""
        rows = self._db.execute(
            f"""{_TOUCHED} SELECT image, max(edit) FROM touched
            WHERE image IN (SELECT image FROM touched WHERE edit = ?) GROUP BY image""",
            (edit,),
        ).fetchall()
        if any(last != edit for _, last in rows):
            return []
        query = "UPDATE edits SET undone = 1 WHERE id = ? AND rater = ?"
        is_own = self._db.execute(query, (edit, rater)).rowcount
        return [image for image, _ in rows if is_own]

    def bookmark(self, rater: str) -> int | None:
        row = self._db.execute("SELECT image FROM bookmarks WHERE rater = ?", (rater,)).fetchone()
        return row[0] if row else None

    def put_bookmark(self, rater: str, image: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", (rater, image))
