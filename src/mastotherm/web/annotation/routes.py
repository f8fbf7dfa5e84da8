"""The marking page's routes. Images go by number, and no path comes in or goes out."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, HTTPException, Path, Query, Response

from mastotherm.core.types import MIN_RADIUS
from mastotherm.features.filters import VERSIONS
from mastotherm.web.annotation.cards import Agreement, Card, Change, Rater
from mastotherm.web.annotation.session import AnnotationSession
from mastotherm.web.pixels import as_pixels

log = logging.getLogger(__name__)
LONGEST_NAME = 60


@dataclass(frozen=True)
class Progress:
    """How far the retraining is."""

    state: Literal["idle", "running", "done", "failed"]
    #: Held-out Dice by view group.
    before: Mapping[str, float] = field(default_factory=dict)
    after: Mapping[str, float] = field(default_factory=dict)


class Learning:
    """Retrains the locator in a thread, while the marking goes on."""

    def __init__(self, session: AnnotationSession) -> None:
        self.progress = Progress("idle")
        self._desk = session
        self._starting = threading.Lock()

    def start(self) -> Progress:
        """Start the retraining, unless it is under way."""
        with self._starting:
            if self.progress.state != "running":
                self.progress = Progress("running")
                threading.Thread(target=self._run, daemon=True).start()
            return self.progress

    def _run(self) -> None:
        try:
            self.progress = Progress("done", *self._desk.learn())
        except Exception as error:  # whatever it is, the page must not wait forever
            log.warning("The locator was not retrained: %s", error)
            self.progress = Progress("failed")


def annotation_routes(
    session: AnnotationSession, *, first_rater: str, can_score: bool
) -> APIRouter:
    """Return the marking page's routes. A new page starts as ``first_rater``."""

    async def same_study(study: str = session.key) -> None:
        if study != session.key:  # a tab can outlive its server, and the port can serve another
            raise HTTPException(421, "The server now has other images. Reload the page.")

    api, learning = APIRouter(dependencies=[Depends(same_study)]), Learning(session)

    async def who(
        rater: Annotated[str, Query(max_length=LONGEST_NAME)] = "", alone: bool = False
    ) -> Rater:
        return Rater(name=rater.strip() or first_rater, alone=alone)

    async def known(number: int) -> int:
        if number not in session.images:
            raise HTTPException(404, f"There is no image {number}.")
        return number

    Who = Annotated[Rater, Depends(who)]  # noqa: N806
    Number = Annotated[int, Depends(known)]  # noqa: N806

    @api.get("/study")
    def study(rater: Who) -> dict[str, Any]:
        bookmark, undoable, redoable = session.resume(rater)
        return {
            "key": session.key,
            "rater": rater,
            "likelyRater": session.likely_rater(rater),
            "synthetic": session.synthetic,
            "canScore": can_score,
            "leastRadius": MIN_RADIUS,
            "queue": list(session.queue(rater).items()),
            "bookmark": bookmark,
            "undoable": undoable,
            "redoable": redoable,
        }

    @api.get("/images/{number}")
    def card(number: Number, rater: Who) -> Card:
        return session.card(number, rater)

    @api.get("/images/{number}/pixels")
    def pixels(
        number: Number, layer: str = "original", small: bool = False, frame: int | None = None
    ) -> Response:
        if frame is not None and not 0 <= frame < len(session.frames(number)):
            raise HTTPException(404, "There is no such frame.")
        if layer not in VERSIONS:
            raise HTTPException(404, "There is no such filter.")
        return as_pixels(VERSIONS[layer](session.thermogram(number, frame).values), small=small)

    @api.post("/images/{number}/bookmark")
    def bookmark(number: Number, rater: Who) -> None:
        session.bookmark(number, rater)

    @api.post("/edits")
    def edit(changes: Annotated[list[Change], Body(min_length=1)], rater: Who) -> dict[str, Any]:
        if any(change.number not in session.images for change in changes):
            raise HTTPException(404, "There is no such image.")
        edit = session.edit(changes, rater)
        return {"edit": edit, "cards": [session.card(change.number, rater) for change in changes]}

    @api.post("/edits/{edit}/{way}")
    def undo(
        edit: Annotated[int, Path(gt=0, lt=2**63)], way: Literal["undo", "redo"], rater: Who
    ) -> dict[str, Any]:
        numbers = session.undo(edit, rater, redo=way == "redo")
        return {"name": session.describe(edit), "cards": [session.card(n, rater) for n in numbers]}

    @api.get("/agreement")
    def agreement() -> list[Agreement]:
        return session.agreement()

    @api.get("/learning")
    def learnt() -> Progress:
        return learning.progress

    @api.post("/learning")
    def learn() -> Progress:
        return learning.start()

    return api
