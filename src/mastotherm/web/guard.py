"""Who may talk to the server: the page that this launch opened, and no other site."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import JSONResponse

SCORING_PAGE = "/score.html"

_POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"
# The report is one file with its styles and pictures inside, and its frame inherits the policy.
_POLICIES = {SCORING_PAGE: f"{_POLICY}; style-src 'self' 'unsafe-inline'; img-src 'self' data:"}
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # patients' images must not linger in the browser's cache
}


@dataclass(frozen=True, kw_only=True)
class Guard:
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
