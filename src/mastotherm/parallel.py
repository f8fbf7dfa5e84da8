"""Running one function over many items: here, on all cores, or on a cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import joblib
import numpy as np
from numpy.typing import NDArray

from mastotherm.cluster import Cluster
from mastotherm.errors import WorkerError
from mastotherm.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_WORKERS = 1.5  # seconds of work; for less, starting them costs more than they save
_READ_AHEAD = 4 * 2**20  # bytes of a file

_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
_unpacked: dict[str, Callable[[Any], Any]] = {}  # in a worker, the function that it last ran


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Within this, the steps that read images run on the Dask cluster at that address, if any."""
    if not scheduler:
        yield
        return
    with Cluster.at(scheduler) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def map_in_parallel(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None,
    description: str,
    reads: Callable[[Item], Iterable[Path]] | None = None,
    long: bool = False,
) -> Iterable[Result]:
    """Results in the items' order, as they come. ``jobs=None`` means all cores.

    Work that names the files it ``reads`` may go to a cluster. Work that is known to be ``long``
    goes to workers at once, without a trial.
    """
    workers = jobs or joblib.cpu_count()
    function = partial(_reading_ahead, function, reads) if reads else function
    if reads and (cluster := _cluster.get()):
        results = cluster.map(function, items, reads)
    elif long and min(workers, len(items)) > 1:
        results = _in_workers(function, items, workers)
    else:
        results = _after_trial(function, items, workers)
    return track(results, description, total=len(items))


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _reading_ahead(
    function: Callable[[Item], Result], reads: Callable[[Item], Iterable[Path]], item: Item
) -> Result:
    """A thread draws the item's files into the system's cache, so that the disk works meanwhile."""

    def touch(path: Path) -> None:
        with suppress(OSError), path.open("rb") as file:
            file.read(_READ_AHEAD)

    with ThreadPoolExecutor(1) as reader:
        reader.map(touch, reads(item))
        return function(item)


def _after_trial(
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


def _in_workers(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    # A function may hold a whole cohort. As a large array, joblib hands it over only once.
    packed, name = np.frombuffer(cloudpickle.dumps(function), np.uint8), uuid.uuid4().hex
    # joblib replaces a worker that has grown, as by loading a network. No work is lost by it.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    pool = joblib.Parallel(
        workers, return_as="generator", initializer=_settle_in, initargs=(_lifeline()[0],)
    )
    try:
        with _deaf_to_interrupts():
            results = pool(joblib.delayed(_call)(name, packed, item) for item in items)
        try:
            yield from (result for result in results)  # not itself, which would close it unhushed
        finally:
            with warnings.catch_warnings(action="ignore"):  # of the tasks that an error cancels
                results.close()
    except BrokenExecutor:
        raise WorkerError(
            "a worker process died, perhaps for lack of memory.\n"
            "Run the command again to resume, with fewer --jobs if it recurs."
        ) from None
    except pickle.PicklingError:
        raise WorkerError(
            "the work could not be handed to other processes. Is the disk for temporary files "
            "full?\nMake room, or use --jobs 1."
        ) from None


def _call(name: str, packed: NDArray[np.uint8], item: Any) -> Any:
    if name not in _unpacked:
        _unpacked.clear()
        _unpacked[name] = pickle.loads(packed.data)
    return _unpacked[name](item)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Workers that start meanwhile stay deaf, so that Ctrl-C is this process's to report."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield  # it is not ours to change
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nothing is written to. It closes when this process ends, in whatever way."""
    return multiprocessing.Pipe(duplex=False)


def _settle_in(lifeline: "Connection[None, None]") -> None:
    # Each worker has one core. joblib tells BLAS so, but not these two.
    os.environ["POLARS_MAX_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()


def _end_with(lifeline: "Connection[None, None]") -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)
