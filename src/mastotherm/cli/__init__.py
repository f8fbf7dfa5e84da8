"""The command line: thin calls into the Python API."""

import atexit
import gc
import io
import logging
import signal
import sys
from typing import NoReturn

from mastotherm.core.errors import MastothermError
lazy from mastotherm.cli.commands import app  # slow enough for Ctrl-C to hit it

_INTERRUPTED = 130


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main() -> None:
    """Exit with 0 when done, 1 on bad data, 2 on bad usage and 130 on Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not fail on a narrow code page
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make 200,000 lasting objects, and to search them again and again takes 0.2 s.
    gc.set_threshold(gc.get_threshold()[0], 100, 100)
    atexit.register(_skip_last_collection)
    log = logging.getLogger("mastotherm")
    log.handlers, log.level = [_Notices()], logging.INFO
    interrupts = []

    def interrupt(*_: object) -> NoReturn:
        interrupts.append(True)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        _run()
    except BaseException as error:
        # Libraries turn an interrupt into errors of their own. The apps end on one with success.
        if not interrupts or (isinstance(error, SystemExit) and not error.code):
            raise
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # all that is left is to stop the workers


def _skip_last_collection() -> None:
    if "torch" not in sys.modules:  # its Triton would report all that is left as leaks
        gc.freeze()


def _run() -> None:
    try:
        app(prog_name="mastotherm")
    except MastothermError as error:
        sys.exit(f"error: {error}")
    except UnicodeEncodeError as error:  # Python hands on the bytes of arguments as they came
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        sys.exit(f"error: {near!a} is not valid UTF-8.\nRename the file, or type the text again.")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}"
        )
