"""The commands that open a page in the browser."""

import logging
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
lazy import webbrowser

import typer

from mastotherm.cli.options import Jobs, Pattern, Reading, StudyFolder, grouped, option
lazy from mastotherm.web.server import serve

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Serving:
    """Where a page is served."""

    host: Annotated[str, option("Where to listen. The default is private.", "ADDRESS")] = (
        "127.0.0.1"
    )
    port: Annotated[int, option("The port.", min=0, max=65535, show_default="a free one")] = 0
    browser: Annotated[bool, option("Open the page in your browser.")] = True
    jobs: Jobs = None

    def serve(self, note: str, **what: Any) -> None:
        """Serve until interrupted, and print the address once the server listens."""

        def announce(address: str) -> None:
            print(address, flush=True)
            log.info("%s Press Ctrl+C to stop.", note)
            if self.browser:  # some browsers return only when they are closed
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        serve(host=self.host, port=self.port, jobs=self.jobs, ready=announce, **what)


@grouped
def annotate(
    study: StudyFolder,
    *,
    rater: Annotated[
        str | None, option("Who is marking.", "NAME", show_default="your login")
    ] = None,
    model: Annotated[
        Path | None, option("Also serve its scoring page.", "MODEL", "--model")
    ] = None,
    serving: Serving,
) -> None:
    """Accept or correct the breasts' circles, in your browser."""
    serving.serve("Each edit is saved at once.", study=study, model=model, rater=rater)


@grouped
def score(
    model: Annotated[
        Path | None,
        typer.Argument(metavar="MODEL", help="A file from `train`. Without it, only measure."),
    ] = None,
    *,
    serving: Serving,
    pattern: Pattern = None,
    reading: Reading,
) -> None:
    """Measure and score one patient at a time, in your browser."""
    note = "No file is kept after the server stops."
    serving.serve(note, model=model, pattern=pattern, options=reading.options)
