"""The commands that open a page in the browser."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from mastotherm.cli.options import (
    Emissivity,
    Jobs,
    ModelFile,
    Offset,
    Pattern,
    Reflected,
    Scale,
    StudyFolder,
    UnitOption,
    image_options,
)

log = logging.getLogger(__name__)

_PRIVATE_HOST = "127.0.0.1"

Host = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Where to listen. The default is private.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, show_default="any free one", help="The port.")]
Browser = Annotated[bool, typer.Option(help="Open the page in your browser.")]


def annotate(
    study: StudyFolder,
    rater: Annotated[
        str | None, typer.Option(metavar="NAME", show_default="your login", help="Who is marking.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Also serve this model's scoring page."),
    ] = None,
    host: Host = _PRIVATE_HOST,
    port: Port = 0,
    browser: Browser = True,
    jobs: Jobs = None,
) -> None:
    """Accept or correct the breasts' circles, in your browser."""
    from mastotherm.web.server import serve  # not needed for --help

    ready = _announcing("Each edit is saved at once.", browser=browser)
    serve(study, model=model, rater=rater, host=host, port=port, jobs=jobs, ready=ready)


def score(
    model: ModelFile,
    host: Host = _PRIVATE_HOST,
    port: Port = 0,
    browser: Browser = True,
    pattern: Pattern = None,
    unit: UnitOption = None,
    scale: Scale = None,
    offset: Offset = None,
    emissivity: Emissivity = None,
    reflected: Reflected = None,
    jobs: Jobs = None,
) -> None:
    """Score one patient at a time, in your browser."""
    from mastotherm.web.server import serve  # not needed for --help

    options = image_options(unit, scale, offset, emissivity, reflected)
    ready = _announcing("No file is kept after the server stops.", browser=browser)
    serve(
        model=model, pattern=pattern, options=options, host=host, port=port, jobs=jobs, ready=ready
    )


def _announcing(note: str, *, browser: bool) -> Callable[[str], None]:
    """What to do with the page's address, once the server listens."""

    def announce(address: str) -> None:
        import webbrowser  # not needed for --help

        print(address, flush=True)
        log.info("%s Press Ctrl+C to stop.", note)
        if browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    return announce
