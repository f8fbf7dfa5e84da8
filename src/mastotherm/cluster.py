"""A Dask cluster whose workers see the same files as this machine."""

import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self, TypeVar

import cloudpickle

from mastotherm.errors import WorkerError

Item = TypeVar("Item")
Result = TypeVar("Result")
#: A file's size and first bytes; None if it cannot be opened.
Glimpse = tuple[int, bytes] | None

log = logging.getLogger(__name__)

_CONNECT_WITHIN = 5  # seconds
_AHEAD = 4  # tasks for each thread, which bounds the results that wait to be fetched


@dataclass(frozen=True)
class Cluster:
    address: str
    client: Any

    @classmethod
    @contextmanager
    def at(cls, address: str) -> Iterator[Self]:
        try:
            import distributed
        except ImportError:
            raise WorkerError(
                'a scheduler needs Dask.\nInstall the extra: pip install "mastotherm[cluster]"'
            ) from None
        try:
            client = distributed.Client(address, timeout=_CONNECT_WITHIN, set_as_default=False)
        except (OSError, ValueError):
            raise WorkerError(
                f"no Dask scheduler answers at {address!r}.\n"
                "Give the address that `dask scheduler` prints, as in tcp://host:8786."
            ) from None
        with client:
            yield cls(address, client)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        reads: Callable[[Item], Iterable[Path]],
    ) -> Iterator[Result]:
        """In order. Dask gives the tasks of a worker that dies to another."""
        from distributed import KilledWorker

        run, pending = _runner(version("mastotherm")), deque[Any]()
        try:
            if items and not self.client.nthreads():
                log.info("Waiting for a worker to join %s.", self.address)
            for item in items:
                glimpses = {path: _glimpse(path) for path in reads(item)}
                task = cloudpickle.dumps(partial(_on_same_files, glimpses, function, item))
                pending.append(self.client.submit(run, task, pure=False))
                if len(pending) > _AHEAD * sum(self.client.nthreads().values()):
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        except KilledWorker:
            raise WorkerError(
                f"workers of {self.address} keep dying, perhaps for lack of memory.\n"
                "See their logs, and run the command again to resume."
            ) from None
        except (CancelledError, OSError):
            raise WorkerError(
                f"the scheduler at {self.address} is gone.\nRun the command again to resume."
            ) from None

    def _result(self, future: Any) -> Any:
        found, outcome = future.result()
        if outcome is None:
            has = f"mastotherm {found}" if found else "no mastotherm"
            raise WorkerError(
                f"a worker of {self.address} has {has}.\n"
                f"Install version {version('mastotherm')} on all of them."
            )
        return pickle.loads(outcome)


def _runner(wanted: str) -> Callable[[bytes], tuple[str | None, bytes | None]]:
    """Nested, it travels whole, and so also runs where mastotherm is another version or absent."""

    def mastotherm(task: bytes) -> tuple[str | None, bytes | None]:
        from importlib.metadata import distributions

        found = next((each.version for each in distributions(name="mastotherm")), None)
        return found, pickle.dumps(pickle.loads(task)()) if found == wanted else None

    return mastotherm


def _on_same_files(
    glimpses: Mapping[Path, Glimpse], function: Callable[[Item], Result], item: Item
) -> Result:
    """Checked afterwards, so that a share that drops midway does not make images look damaged."""
    try:
        return function(item)
    finally:
        for path, glimpse in glimpses.items():
            if glimpse and _glimpse(path) != glimpse:
                raise WorkerError(
                    f"{path}: a worker of the cluster does not see this file as it is here.\n"
                    "Every worker needs the images at the same path, as on a shared drive."
                )


def _glimpse(path: Path) -> Glimpse:
    try:
        with path.open("rb") as file:
            return path.stat().st_size, file.read(256)
    except OSError:
        return None
