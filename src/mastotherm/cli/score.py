"""The command that starts the scoring page."""

from pathlib import Path
from typing import Annotated

import typer

from mastotherm.cli.options import (
    Emissivity,
    Jobs,
    Offset,
    Pattern,
    Reflected,
    Scale,
    UnitOption,
    image_options,
)
from mastotherm.cli.serving import PRIVATE_HOST, Browser, Host, Port, announcing


def score(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `train`.")],
    host: Host = PRIVATE_HOST,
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
    ready = announcing("No file is kept after the server stops.", browser=browser)
    serve(
        model=model, pattern=pattern, options=options, host=host, port=port, jobs=jobs, ready=ready
    )
