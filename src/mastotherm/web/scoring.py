"""The scoring page's routes. Each page has an `Intake` of its own, under a random key."""

import secrets
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from mastotherm.readers.common import LARGEST_FILE
from mastotherm.regions.patches import LEAST_RADIUS
from mastotherm.report.wording import DISCLAIMER, SYNTHETIC
from mastotherm.study.intake import MOST_FILES, GoneError, Intake, Scorer, Summary
from mastotherm.thermogram import Circle, Side, View
from mastotherm.web.pixels import as_pixels

MOST_INTAKES = 16  # a tab that crashes cannot clear its own

_LONGEST_NAME = 500
_LONGEST_ID = 60


def scoring_routes(scorer: Scorer) -> APIRouter:
    # The least recently used first. Only coroutines touch it, so it needs no lock.
    intakes: OrderedDict[str, Intake] = OrderedDict()

    @asynccontextmanager
    async def clearing_at_exit(_: object) -> AsyncIterator[None]:
        yield
        for intake in intakes.values():
            intake.close()

    api = APIRouter(lifespan=clearing_at_exit)

    async def known(key: str) -> Intake:
        if key not in intakes:
            raise GoneError
        intakes.move_to_end(key)
        return intakes[key]

    @api.get("/scoring")
    async def facts() -> dict[str, Any]:
        return {
            "disclaimer": DISCLAIMER,
            "synthetic": SYNTHETIC if scorer.model.synthetic else None,
            "leastRadius": LEAST_RADIUS,
            "largestFile": LARGEST_FILE,
            "mostFiles": MOST_FILES,
        }

    @api.post("/intakes")
    async def begin() -> str:
        intakes[key := secrets.token_hex(16)] = Intake(scorer)
        if len(intakes) > MOST_INTAKES:
            await clear(next(iter(intakes)))
        return key

    @api.delete("/intakes/{key}")
    async def clear(key: str) -> None:
        if intake := intakes.pop(key, None):
            await run_in_threadpool(intake.close)

    @api.put("/intakes/{key}/files")
    async def upload(
        intake: Annotated[Intake, Depends(known)],
        name: Annotated[str, Query(min_length=1, max_length=_LONGEST_NAME)],
        request: Request,
        content_length: Annotated[int | None, Header()] = None,
    ) -> None:
        if content_length is None or "transfer-encoding" in request.headers:
            raise HTTPException(411, "An upload must state its size.")
        path = intake.reserve(name, content_length)
        try:
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            await run_in_threadpool(intake.add, path, name)
        except ClientDisconnect:
            path.unlink(missing_ok=True)
        except Exception:
            path.unlink(missing_ok=True)
            raise

    @api.get("/intakes/{key}")
    def summary(intake: Annotated[Intake, Depends(known)]) -> Summary:
        return intake.summary()

    @api.get("/intakes/{key}/report")
    def report(intake: Annotated[Intake, Depends(known)]) -> str:
        return intake.report()

    @api.put("/intakes/{key}/patient")
    def call_her(
        intake: Annotated[Intake, Depends(known)],
        patient: Annotated[str, Body(embed=True, max_length=_LONGEST_ID)],
    ) -> None:
        intake.call_her(patient)

    @api.post("/intakes/{key}/vouch")
    def vouch(intake: Annotated[Intake, Depends(known)]) -> None:
        intake.vouch()

    @api.get("/intakes/{key}/images/{number}/pixels")
    def pixels(
        intake: Annotated[Intake, Depends(known)], number: int, small: bool = False
    ) -> Response:
        return as_pixels(intake.thermogram(number).values, small=small)

    @api.put("/intakes/{key}/images/{number}/circles")
    def draw(
        intake: Annotated[Intake, Depends(known)], number: int, circles: dict[Side, Circle | None]
    ) -> None:
        intake.draw(number, circles)

    @api.put("/intakes/{key}/images/{number}/view")
    def correct_view(
        intake: Annotated[Intake, Depends(known)],
        number: int,
        view: Annotated[View, Body(embed=True)],
    ) -> None:
        intake.correct_view(number, view)

    @api.delete("/intakes/{key}/images/{number}")
    def remove(intake: Annotated[Intake, Depends(known)], number: int) -> None:
        intake.remove(number)

    return api
