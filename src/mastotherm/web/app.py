"""The pages and their routes behind one guard, and errors as answers."""

import logging
import mimetypes
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from mastotherm.core.errors import MastothermError
from mastotherm.web.annotation.cards import RefusedEditError, StaleEditError
from mastotherm.web.scoring.session import GoneError, ScoringError

SCORING_PAGE = "/score.html"
_POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"
# The report is one file with its styles and pictures inside, and its frame inherits the policy.
_POLICIES = {SCORING_PAGE: f"{_POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:"}
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # patients' images must not linger in the browser's cache
}
log = logging.getLogger(__name__)
#: The errors whose messages a page may see.
_STATUSES = {RefusedEditError: 422, StaleEditError: 409, ScoringError: 422, GoneError: 404}


@dataclass(frozen=True, kw_only=True)
class Guard:
    """Lets only the page that this launch opened talk to the server, and no other site."""

    host: str
    token: str

    async def __call__(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if objection := self._objection(request):
            response: Response = JSONResponse({"detail": objection}, 403)
        else:
            response = await proceed(request)
        response.headers.update(_HEADERS)
        response.headers["Content-Security-Policy"] = _POLICIES.get(request.scope["path"], _POLICY)
        return response

    def _objection(self, request: Request) -> str | None:
        # Any site can point a name of its own at this machine. The port is free, for SSH tunnels.
        host = request.headers.get("host", "").lower()
        name = (host if host.endswith("]") else host.rsplit(":", 1)[0]).strip("[]")
        if name not in ("localhost", self.host.lower(), request.scope["server"][0]):
            return "The app does not answer under this host name."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The app does not answer other sites."
        # In a header, because a cookie would go to every other port of this machine too.
        shown = request.headers.get("authorization", "").encode()
        is_known = secrets.compare_digest(shown, f"Bearer {self.token}".encode())
        if request.scope["path"].startswith("/api/") and not is_known:
            return "This page is from another launch. Open the address that the command printed."
        return None


def make_app(guard: Guard, *, marking: APIRouter | None, scoring: APIRouter | None) -> FastAPI:
    """Return the app that serves the pages and these routes."""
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
