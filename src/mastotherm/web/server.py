"""Running the marking app."""

import getpass
import ipaddress
import logging
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from mastotherm.errors import MastothermError
from mastotherm.files import PathLike
from mastotherm.study.annotating import Desk
from mastotherm.web.app import LONGEST_NAME, make_app
from mastotherm.web.guard import Guard

log = logging.getLogger(__name__)


def serve(
    study: PathLike,
    *,
    rater: str | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
    jobs: int | None = None,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve until interrupted. ``ready`` gets the page's address; port 0 is any free one."""
    desk, guard = Desk(Path(study), jobs), Guard(host=host, token=secrets.token_urlsafe(24))
    app = make_app(desk, guard, rater=((rater or "").strip() or _user())[:LONGEST_NAME])
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            log.warning("Other machines can connect, and the images travel unencrypted.")
        # After the #, the token is in no request line and so in no log.
        ready(f"http://{f'[{host}]' if ':' in host else host}:{port}/#{guard.token}")
        config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise MastothermError(
            f"cannot listen on {host}, port {port}: {error.strerror}.\n"
            "Choose another --host or --port, or leave them out."
        ) from None
    # Otherwise a reply's body waits 40 ms for the browser to acknowledge its header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _user() -> str:
    with suppress(OSError, KeyError, ImportError):  # a container's user may have no name
        return getpass.getuser()
    return "rater"
