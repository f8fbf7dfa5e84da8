"""The command that starts the marking app."""

from pathlib import Path
from typing import Annotated

import typer

from mastotherm.cli.options import Jobs, StudyFolder
from mastotherm.cli.serving import PRIVATE_HOST, Browser, Host, Port, announcing


def annotate(
    study: StudyFolder,
    rater: Annotated[
        str | None, typer.Option(metavar="NAME", show_default="your login", help="Who is marking.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Also serve this model's scoring page."),
    ] = None,
    host: Host = PRIVATE_HOST,
    port: Port = 0,
    browser: Browser = True,
    jobs: Jobs = None,
) -> None:
    """Accept or correct the breasts' circles, in your browser."""
    from mastotherm.web.server import serve  # not needed for --help

    ready = announcing("Each edit is saved at once.", browser=browser)
    serve(study, model=model, rater=rater, host=host, port=port, jobs=jobs, ready=ready)
