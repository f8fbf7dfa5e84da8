"""The scoring page's routes. Each page has a `ScoringSession` of its own, under a random key."""

import secrets
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from mastotherm.core.options import ImageOptions
from mastotherm.core.types import MIN_RADIUS, Circle, Side, View
from mastotherm.io.images.common import LARGEST_FILE
from mastotherm.models.model import Model
from mastotherm.report.wording import DISCLAIMER, SYNTHETIC
from mastotherm.web.pixels import as_pixels
from mastotherm.web.scoring.session import MAX_FILES, GoneError, ScoringSession, Summary

MAX_SESSIONS = 16  # a tab that crashes cannot clear its own

_LONGEST_NAME = 500
_LONGEST_ID = 60
_in_body = partial(Body, embed=True)


def scoring_routes(
    model: Model | None, options: ImageOptions, pattern: str | None, jobs: int | None
) -> APIRouter:
    """Return the routes that read files in this way, and that score them if there is a model."""
    # The least recently used first. Only coroutines touch it, so it needs no lock.
    sessions: OrderedDict[str, ScoringSession] = OrderedDict()

    @asynccontextmanager
    async def clearing_at_exit(_: object) -> AsyncIterator[None]:
        yield
        for session in sessions.values():
            session.close()

    api = APIRouter(lifespan=clearing_at_exit)

    async def known(key: str) -> ScoringSession:
        if key not in sessions:
            raise GoneError
        sessions.move_to_end(key)
        return sessions[key]

    Session = Annotated[ScoringSession, Depends(known)]  # noqa: N806

    @api.get("/scoring")
    async def facts() -> dict[str, Any]:
        return {
            "disclaimer": DISCLAIMER,
            "scores": bool(model),
            "synthetic": SYNTHETIC if model and model.synthetic else None,
            "leastRadius": MIN_RADIUS,
            "largestFile": LARGEST_FILE,
            "mostFiles": MAX_FILES,
        }

    @api.post("/sessions")
    async def begin() -> str:
        sessions[key := secrets.token_hex(16)] = ScoringSession(model, options, pattern, jobs)
        if len(sessions) > MAX_SESSIONS:
            await clear(next(iter(sessions)))
        return key

    @api.delete("/sessions/{key}")
    async def clear(key: str) -> None:
        if session := sessions.pop(key, None):
            await run_in_threadpool(session.close)

    @api.put("/sessions/{key}/files")
    async def upload(
        session: Session,
        name: Annotated[str, Query(min_length=1, max_length=_LONGEST_NAME)],
        request: Request,
        content_length: Annotated[int | None, Header()] = None,
    ) -> None:
        if content_length is None or "transfer-encoding" in request.headers:
            raise HTTPException(411, "An upload must state its size.")
        path = session.reserve(name, content_length)
        try:
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            await run_in_threadpool(session.add, path, name)
        except ClientDisconnect:
            path.unlink(missing_ok=True)
        except Exception:
            path.unlink(missing_ok=True)
            raise

    @api.get("/sessions/{key}")
    def summary(session: Session) -> Summary:
        return session.summary()

    @api.get("/sessions/{key}/report")
    def report(session: Session) -> str:
        return session.report()

    @api.put("/sessions/{key}/patient")
    def rename(session: Session, patient: Annotated[str, _in_body(max_length=_LONGEST_ID)]) -> None:
        session.rename(patient)

    @api.post("/sessions/{key}/vouch")
    def vouch(session: Session) -> None:
        session.vouch()

    @api.get("/sessions/{key}/images/{number}/pixels")
    def pixels(session: Session, number: int, small: bool = False) -> Response:
        return as_pixels(session.thermogram(number).values, small=small)

    @api.put("/sessions/{key}/images/{number}/circles")
    def draw(session: Session, number: int, circles: dict[Side, Circle | None]) -> None:
        session.draw(number, circles)

    @api.put("/sessions/{key}/images/{number}/view")
    def correct_view(session: Session, number: int, view: Annotated[View, _in_body()]) -> None:
        session.correct_view(number, view)

    @api.put("/sessions/{key}/images/{number}/absent")
    def declare_absent(
        session: Session, number: int, side: Annotated[Side | None, _in_body()] = None
    ) -> None:
        session.declare_absent(number, side)

    @api.delete("/sessions/{key}/images/{number}")
    def remove(session: Session, number: int) -> None:
        session.remove(number)

    return api
