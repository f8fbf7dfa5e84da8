"""The marking page's routes. Images go by number, and no path comes in or goes out."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Path, Query, Response

from mastotherm.features.filters import VERSIONS
from mastotherm.regions.patches import LEAST_RADIUS
from mastotherm.study.annotating import Desk
from mastotherm.study.cards import Card, Change, Rater
from mastotherm.study.raters import Agreement
from mastotherm.web.pixels import as_pixels
from mastotherm.web.retraining import Learning, Progress

LONGEST_NAME = 60


def marking_routes(desk: Desk, *, first_rater: str, can_score: bool) -> APIRouter:
    """``first_rater`` is the name that a new page starts with."""
    api, learning = APIRouter(), Learning(desk)

    async def who(
        rater: Annotated[str, Query(max_length=LONGEST_NAME)] = "", alone: bool = False
    ) -> Rater:
        return Rater(name=rater.strip() or first_rater, alone=alone)

    async def known(number: int) -> int:
        if number not in desk.images:
            raise HTTPException(404, f"There is no image {number}.")
        return number

    @api.get("/study")
    def study(rater: Annotated[Rater, Depends(who)]) -> dict[str, Any]:
        bookmark, undoable = desk.resume(rater)
        return {
            "rater": rater.name,
            "synthetic": desk.synthetic,
            "canScore": can_score,
            "leastRadius": LEAST_RADIUS,
            "queue": list(desk.queue(rater).items()),
            "bookmark": bookmark,
            "undoable": undoable,
        }

    @api.get("/images/{number}")
    def card(number: Annotated[int, Depends(known)], rater: Annotated[Rater, Depends(who)]) -> Card:
        return desk.card(number, rater)

    @api.get("/images/{number}/pixels")
    def pixels(
        number: Annotated[int, Depends(known)], layer: str = "original", small: bool = False
    ) -> Response:
        if layer not in VERSIONS:
            raise HTTPException(404, "There is no such filter.")
        return as_pixels(VERSIONS[layer](desk.thermogram(number).values), small=small)

    @api.post("/images/{number}/bookmark")
    def bookmark(
        number: Annotated[int, Depends(known)], rater: Annotated[Rater, Depends(who)]
    ) -> None:
        desk.bookmark(number, rater)

    @api.post("/edits")
    def edit(
        changes: Annotated[list[Change], Body(min_length=1)], rater: Annotated[Rater, Depends(who)]
    ) -> dict[str, Any]:
        if any(change.number not in desk.images for change in changes):
            raise HTTPException(404, "There is no such image.")
        edit = desk.edit(changes, rater)
        return {"edit": edit, "cards": [desk.card(change.number, rater) for change in changes]}

    @api.post("/edits/{edit}/undo")
    def undo(
        edit: Annotated[int, Path(gt=0, lt=2**63)], rater: Annotated[Rater, Depends(who)]
    ) -> list[Card]:
        return [desk.card(number, rater) for number in desk.undo(edit, rater)]

    @api.get("/agreement")
    def agreement() -> list[Agreement]:
        return desk.agreement()

    @api.get("/learning")
    def learnt() -> Progress:
        return learning.progress

    @api.post("/learning")
    def learn() -> Progress:
        return learning.start()

    return api
