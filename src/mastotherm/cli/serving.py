"""What the commands that open a page share."""

import logging
import threading
from collections.abc import Callable
from typing import Annotated

import typer

log = logging.getLogger(__name__)

PRIVATE_HOST = "127.0.0.1"

Host = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Where to listen. The default is private.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, show_default="any free one", help="The port.")]
Browser = Annotated[bool, typer.Option(help="Open the page in your browser.")]


def announcing(note: str, *, browser: bool) -> Callable[[str], None]:
    """What to do with the page's address, once the server listens."""

    def announce(address: str) -> None:
        import webbrowser  # not needed for --help

        print(address, flush=True)
        log.info("%s Press Ctrl+C to stop.", note)
        if browser:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    return announce
