"""The routes: thin calls into a `Desk`. Images go by number, and no path comes in or goes out."""

import logging
import mimetypes
from typing import Annotated, Any

import cv2
from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from mastotherm.errors import MastothermError
from mastotherm.features.filters import VERSIONS
from mastotherm.regions.patches import LEAST_RADIUS
from mastotherm.study.annotating import Desk
from mastotherm.study.cards import Card, Change, Rater, RefusedEditError, StaleEditError
from mastotherm.study.raters import Agreement
from mastotherm.thermogram import Floats
from mastotherm.web.guard import Guard
from mastotherm.web.learning import Learning, Progress

log = logging.getLogger(__name__)

LONGEST_NAME = 60
_THUMBNAIL = 320  # pixels along the longer edge


def make_app(desk: Desk, guard: Guard, *, rater: str) -> FastAPI:
    """``rater`` is the name that a new page starts with."""
    app = FastAPI(openapi_url=None)  # FastAPI's own pages would load scripts from the network
    app.middleware("http")(guard)
    app.add_exception_handler(MastothermError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.include_router(_routes(desk, rater), prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text
    app.mount("/", StaticFiles(packages=[(__package__, "static")], html=True))
    return app


def _routes(desk: Desk, first_rater: str) -> APIRouter:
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
        """Raw values, so that the page can recolour them and read temperatures by itself."""
        if layer not in VERSIONS:
            raise HTTPException(404, "There is no such filter.")
        values = VERSIONS[layer](desk.thermogram(number).values)
        values = _shrunk(values) if small else values
        return Response(
            values.astype("<f4").tobytes(),
            media_type="application/octet-stream",
            headers={"X-Columns": str(values.shape[1])},
        )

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


def _shrunk(values: Floats) -> Any:
    scale = min(1, _THUMBNAIL / max(values.shape))
    return cv2.resize(values, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"detail": "The request is malformed."}, 422)
    if isinstance(error, RefusedEditError):
        status = 409 if isinstance(error, StaleEditError) else 422
        return JSONResponse({"detail": str(error)}, status)
    log.warning("%s", error)  # it names a file, which the rater is not to see
    detail = "A file cannot be read or written. The terminal says which."
    return JSONResponse({"detail": detail}, 503)
