"""Two ways to run the command line. Both give its status and what it printed."""

import gc
import io
import logging
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from mastotherm.cli import main


def in_own_process(words, **options):
    command = [sys.executable, "-m", "mastotherm", *words]
    return subprocess.run(command, capture_output=True, text=True, **options)


def in_this_process(words, cwd="."):
    """This saves the seconds that imports take, and undoes all that `main` sets up."""
    log, out, errors, status = logging.getLogger("mastotherm"), io.StringIO(), io.StringIO(), 0
    with chdir(cwd), redirect_stdout(out), redirect_stderr(errors), ExitStack() as undo:
        undo.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        undo.callback(gc.set_threshold, *gc.get_threshold())
        undo.callback(log.setLevel, log.level)
        undo.enter_context(patch.object(log, "handlers", []))
        undo.enter_context(patch.object(sys, "argv", ["mastotherm", *words]))
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
    if isinstance(status, str):  # as the interpreter does
        print(status, file=errors)
        status = 1
    return subprocess.CompletedProcess(words, status, out.getvalue(), errors.getvalue())
