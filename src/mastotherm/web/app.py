"""The pages and their routes behind one guard, and errors as answers."""

import logging
import mimetypes

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from mastotherm.core.errors import MastothermError
from mastotherm.web.annotation.cards import RefusedEditError, StaleEditError
from mastotherm.web.guard import SCORING_PAGE, Guard
from mastotherm.web.scoring.session import GoneError, ScoringError

log = logging.getLogger(__name__)

#: The errors whose messages a page may see.
_STATUSES = {RefusedEditError: 422, StaleEditError: 409, ScoringError: 422, GoneError: 404}


def make_app(guard: Guard, *, marking: APIRouter | None, scoring: APIRouter | None) -> FastAPI:
    app = FastAPI(openapi_url=None)  # FastAPI's own pages would load scripts from the network
    app.middleware("http")(guard)
    for error in (MastothermError, OSError, RequestValidationError):
        app.add_exception_handler(error, _explain)
    for routes in filter(None, (marking, scoring)):
        app.include_router(routes, prefix="/api")
    if not marking:
        app.get("/")(lambda: RedirectResponse(SCORING_PAGE))
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text
    app.mount("/", StaticFiles(packages=[(__package__, "static")], html=True))
    return app


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"detail": "The request is malformed."}, 422)
    if isinstance(error, RefusedEditError | ScoringError):
        return JSONResponse({"detail": str(error)}, _STATUSES[type(error)])
    log.warning("%s", error)  # it names a file, which a rater is not to see
    detail = "A file cannot be read or written. The terminal says which."
    return JSONResponse({"detail": detail}, 503)
