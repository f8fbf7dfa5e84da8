"""Running the app."""

import getpass
import ipaddress
import logging
import secrets
import signal
import socket
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn

from mastotherm.core.errors import MastothermError
from mastotherm.core.options import ImageOptions
from mastotherm.io.files import PathLike
from mastotherm.models.model import Model, as_model
from mastotherm.web.annotation.routes import LONGEST_NAME, annotation_routes
from mastotherm.web.annotation.session import AnnotationSession
from mastotherm.web.app import Guard, make_app
from mastotherm.web.scoring.routes import scoring_routes

log = logging.getLogger(__name__)
_STUDY_PORTS = range(20_000, 30_000)  # below those that systems give to outgoing connections


def serve(
    study: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    rater: str | None = None,
    pattern: str | None = None,
    options: ImageOptions | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
    jobs: int | None = None,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve a study's marking page, the scoring page or both, until interrupted.

    Args:
        study: The study to mark.
        model: The model to score with, or its file. Without a study and a model, the page measures.
        rater: Who is marking, by default the login.
        pattern: How the files to be scored are named.
        options: How those files are read.
        host: Where to listen. The default is private.
        port: The port; 0 is a free one, and for a study the same each time if it can be.
        jobs: The number of processes, by default one for each core.
        ready: Is called with the page's address, once the server listens.
    """
    marking = scoring = None
    if model or not study:
        model = as_model(model) if model else None
        scoring = scoring_routes(model, options or ImageOptions(), pattern, jobs)
    if study:
        rater = ((rater or "").strip() or _user())[:LONGEST_NAME]
        marking = annotation_routes(
            AnnotationSession(Path(study), jobs), first_rater=rater, can_score=bool(model)
        )
    guard = Guard(host=host, token=secrets.token_urlsafe(24))
    app = make_app(guard, marking=marking, scoring=scoring)
    with _listen_for(Path(study), host) if study and not port else _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            log.warning("Other machines can connect, and the images travel unencrypted.")
        # After the #, the token is in no request line and so in no log.
        ready(f"http://{f'[{host}]' if ':' in host else host}:{port}/#{guard.token}")
        config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False)
        server = uvicorn.Server(config)
        with suppress(KeyboardInterrupt), _stopping_on_hangup(server):
            server.run([listener])


@contextmanager
def _stopping_on_hangup(server: uvicorn.Server) -> Iterator[None]:
    """Closing the terminal must not leave a patient's files behind."""
    hangup = getattr(signal, "SIGHUP", None)
    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        if hangup and is_main and signal.getsignal(hangup) is signal.SIG_DFL:
            stack.callback(signal.signal, hangup, signal.signal(hangup, server.handle_exit))
        yield


def _listen_for(study: Path, host: str) -> socket.socket:
    """On the study's own port, where a tab of the last launch can still save its edit."""
    port = _STUDY_PORTS[zlib.crc32(bytes(study.resolve())) % len(_STUDY_PORTS)]
    with suppress(MastothermError):
        return _listen(host, port)
    listener = _listen(host, 0)
    log.warning("Port %d is taken, so pages of an earlier launch cannot reach this one.", port)
    return listener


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
