"""Running one function over many items, on all cores."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import joblib

from mastotherm.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_WORKERS = 1.5  # seconds of work; for less, starting them costs more than they save


def map_in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], *, jobs: int | None, description: str
) -> Iterable[Result]:
    """Results in the items' order, as they come. ``jobs=None`` means all cores."""
    return track(_results(function, items, jobs), description, total=len(items))


def _results(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Iterator[Result]:
    # The first item runs here, so kernels compile once and not in each worker. The next ones show
    # how long the rest would take.
    workers = jobs or joblib.cpu_count()
    for done, item in enumerate(items, start=1):
        started = time.perf_counter()
        result = function(item)
        remaining = (time.perf_counter() - started) * (len(items) - done)
        yield result
        if workers > 1 and done > 1 and remaining > _WORTH_WORKERS:
            pool = joblib.Parallel(workers, return_as="generator", initializer=_one_thread)
            yield from pool(map(joblib.delayed(function), items[done:]))
            return


def _one_thread() -> None:
    """Each worker has one core. joblib tells BLAS so, but not these two."""
    os.environ["POLARS_MAX_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
