"""Running one function over many items: here, on all cores, or on a cluster."""

import logging
import multiprocessing
import os
import re
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from pickle import PicklingError
from typing import Any

import joblib
from joblib.externals.loky import get_reusable_executor
from joblib.externals.loky.process_executor import TerminatedWorkerError
from rich import progress
from rich.console import Console

from mastotherm.core.cluster import CLIENT, map_on_cluster
from mastotherm.core.errors import WorkerError

_WORTH_WORKERS = 1.5  # seconds of work; for less, starting them costs more than they save
console = Console(stderr=True)


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None,
    description: str,
    reads: Callable[[Item], Iterable[Path]] | None = None,
    long: bool = False,
    threads: bool = False,
) -> Iterable[Result]:
    """Yield the results in the items' order, as they come. ``jobs=None`` means all cores.

    Work that names the files it ``reads`` may go to a cluster. Work that is known to be ``long``
    goes to workers at once, without a trial, or to ``threads`` if it leaves Python's lock free.
    """
    workers = jobs or joblib.cpu_count()
    if reads and (client := CLIENT.get()):
        results = map_on_cluster(client, function, items, reads)
    elif long and min(workers, len(items)) > 1:
        results = (_in_threads if threads else _in_workers)(function, items, workers)
    else:
        results = _after_trial(function, items, workers)
    return track(results, description, total=len(items))


def stop_workers() -> None:
    """End the idle workers, so that the next ones import a user's modules as they are now."""
    if multiprocessing.active_children():
        get_reusable_executor(reuse=True).shutdown()


def batches[Item](items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Split items into consecutive batches of at most ``size``."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def _after_trial[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    # The first item runs here, so kernels compile once and not in each worker. The next ones show
    # how long the rest would take.
    for done, item in enumerate(items, start=1):
        started = time.perf_counter()
        result = function(item)
        remaining = (time.perf_counter() - started) * (len(items) - done)
        yield result
        if workers > 1 and 1 < done < len(items) - 1 and remaining > _WORTH_WORKERS:
            yield from _in_workers(function, items[done:], workers)
            return


def _in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    stop_workers()  # idle ones hold 300 MB each
    with ThreadPool(workers) as pool:
        yield from pool.imap(function, items)


def _in_workers[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    # joblib replaces a worker that has grown, as by loading a network. No work is lost by it.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    pool = joblib.Parallel(
        workers, return_as="generator", initializer=_start_worker, initargs=(_lifeline()[0],)
    )
    done = 0
    try:
        with _ignoring_interrupts():
            results = pool(map(joblib.delayed(function), items))
        try:
            for result in results:
                done += 1
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # about the tasks that an error cancels
                results.close()
    except TerminatedWorkerError:
        raise WorkerError(
            "a worker process died, perhaps for lack of memory.\n"
            "Run the command again to resume, with fewer --jobs if it recurs."
        ) from None
    except (BrokenExecutor, PicklingError) as error:  # as for a script's own `type` alias
        reasons = re.findall(r"^\w+Error: .*", str(error.__cause__), re.MULTILINE)
        _say_once_why_alone(reasons[-1] if reasons else str(error))
        yield from map(function, items[done:])


@cache
def _say_once_why_alone(reason: str) -> None:
    logging.getLogger(__name__).warning(
        "Your code cannot be sent to other processes, so it runs in this one (%s).", reason
    )


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Workers that start meanwhile ignore Ctrl-C for good, so that only this process reports it."""
    with ExitStack() as stack:
        if (
            signal.getsignal(signal.SIGINT)
            and threading.current_thread() is threading.main_thread()
        ):
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that closes when this process ends. joblib's workers would outlive a killed parent."""
    return multiprocessing.Pipe(duplex=False)


def _start_worker(lifeline: Any) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    # Each worker has one core. joblib tells BLAS so, but not these two.
    os.environ["POLARS_MAX_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    threading.Thread(target=end_with_parent, daemon=True).start()


def track[Item](
    items: Iterable[Item], description: str, *, total: int | None = None
) -> Iterable[Item]:
    """Yield items under a progress bar, on standard error and only where someone is watching."""
    watched = bool(description) and (console.is_terminal or console.is_jupyter)
    return progress.track(
        items, description, total=total, console=console, transient=True, disable=not watched
    )
