"""Runs a command, and has something happen at its n-th step of writing of some kind.

python -m tests.crashes.mishaps MISHAP KIND N COMMAND...
"""

import multiprocessing
import os
import signal
import sqlite3
import sys
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

from mastotherm.cli import main
from mastotherm.core.cache import FolderCache
from mastotherm.study.store.store import Store

MISHAPS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "interrupt": lambda: os.killpg(0, signal.SIGINT),  # as a terminal does, workers and all
    "kill a worker": lambda: os.kill(multiprocessing.active_children()[0].pid, signal.SIGKILL),
}


@contextmanager
def at_step(moment=None, mishap=None):
    """Yields the steps so far, counted by kind."""
    steps, connect = Counter(), sqlite3.connect

    def step(kind):
        steps[kind] += 1
        if (kind, steps[kind]) == moment:
            mishap()

    def watched(owner, name):
        function = getattr(owner, name)
        return lambda *arguments, **options: (step(name), function(*arguments, **options))[1]

    def traced(*arguments, **options):
        db = connect(*arguments, **options)
        writing = ("INSERT", "UPDATE", "DELETE", "COMMIT", "ALTER", "DROP")
        db.set_trace_callback(lambda sql: sql.startswith(writing) and step(sql.split()[0]))
        return db

    functions = {name: watched(os, name) for name in ("fsync", "replace", "rename")}
    with (
        patch.multiple(os, **functions),
        patch.object(Store, "update", watched(Store, "update")),
        patch.object(FolderCache, "update", watched(FolderCache, "update")),
        patch.object(sqlite3, "connect", traced),
    ):
        yield steps


if __name__ == "__main__":
    mishap, kind, number = sys.argv[1:4]
    del sys.argv[1:4]
    if "--jobs=2" in sys.argv:
        patch("mastotherm.core.parallel._WORTH_WORKERS", 0).start()
    with at_step((kind, int(number)), MISHAPS[mishap]):
        main()
