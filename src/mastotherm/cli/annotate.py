"""The command that starts the marking app."""

import logging
import threading
from typing import Annotated

import typer

from mastotherm.cli.options import Jobs, StudyFolder

log = logging.getLogger(__name__)


def annotate(
    study: StudyFolder,
    rater: Annotated[
        str | None, typer.Option(metavar="NAME", show_default="your login", help="Who is marking.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. The default is private.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default="any free one", help="The port.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    jobs: Jobs = None,
) -> None:
    """Accept or correct the breasts' circles, in your browser."""
    import webbrowser  # neither is needed for --help

    from mastotherm.web.server import serve

    def ready(address: str) -> None:
        print(address, flush=True)
        log.info("Each edit is saved at once. Press Ctrl+C to stop.")
        if browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(study, rater=rater, host=host, port=port, jobs=jobs, ready=ready)
