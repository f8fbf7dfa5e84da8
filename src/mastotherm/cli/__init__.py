"""The command line: thin calls into the Python API."""

import io
import logging
import sys

from mastotherm.cli.commands import app
from mastotherm.errors import MastothermError


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main() -> None:
    """Exit with 0 when done, 1 on bad data and 2 on bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not fail on a narrow code page
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("mastotherm")
    log.handlers, log.level = [_Notices()], logging.INFO
    try:
        app(prog_name="mastotherm")
    except MastothermError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}"
        )
