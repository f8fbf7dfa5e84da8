"""A Dask cluster whose workers see the same files as this machine."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

lazy import distributed
lazy from distributed import KilledWorker

from mastotherm.core.errors import WorkerError
from mastotherm.core.fingerprints import code_key

log = logging.getLogger(__name__)

#: The Dask client of the current `on_cluster` block, if there is one.
CLIENT: ContextVar[Any] = ContextVar("client", default=None)
_CONNECT_WITHIN = 5  # seconds


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Run the steps that read images on the Dask cluster at this address, if one is given."""
    with ExitStack() as stack:
        if scheduler:
            stack.callback(CLIENT.reset, CLIENT.set(stack.enter_context(_connect(scheduler))))
        yield


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_WITHIN, set_as_default=False)
    except ImportError:
        raise WorkerError(
            'a scheduler needs Dask.\nInstall the extra: pip install "mastotherm[cluster]"'
        ) from None
    except OSError, ValueError:
        raise WorkerError(
            f"no Dask scheduler answers at {address!r}.\n"
            "Give the address that `dask scheduler` prints, as in tcp://host:8786."
        ) from None


def map_on_cluster[Item, Result](
    client: Any,
    function: Callable[[Item], Result],
    items: Sequence[Item],
    reads: Callable[[Item], Iterable[Path]],
) -> Iterator[Result]:
    """Yield the results in order. Dask gives the tasks of a worker that dies to another."""
    code = code_key("pipeline")
    tasks = [partial(_run, function, i, code, {p: _glimpse(p) for p in reads(i)}) for i in items]
    try:
        if tasks:
            _check_workers(client)
            yield from client.get_executor(pure=False).map(lambda task: task(), tasks)
    except KilledWorker:
        raise WorkerError(
            "workers of the cluster keep dying, perhaps for lack of memory.\n"
            "See their logs, and run the command again to resume."
        ) from None
    except CancelledError, OSError:
        raise WorkerError("the scheduler is gone.\nRun the command again to resume.") from None


def _check_workers(client: Any) -> None:
    if not client.nthreads():
        log.info("Waiting for a worker to join %s.", client.scheduler.address)
        client.wait_for_workers(1)
    # A lambda is sent by value, so it also runs where mastotherm is not installed.
    installed = client.run(lambda: [each.version for each in distributions(name="mastotherm")])
    for found in installed.values():
        if found[:1] != [version("mastotherm")]:
            raise WorkerError(
                f"a worker of the cluster has {f'mastotherm {found[0]}' if found else 'none'}.\n"
                f"Install mastotherm {version('mastotherm')} on all of them."
            )


def _run[Item, Result](
    function: Callable[[Item], Result], item: Item, code: str, glimpses: Mapping[Path, object]
) -> Result:
    if code != code_key("pipeline"):  # its results would be cached under this machine's code
        raise WorkerError("a worker of the cluster runs other code.\nInstall the same on all.")
    try:
        return function(item)
    finally:  # afterwards, so that a share that drops midway does not make images look damaged
        for path, glimpse in glimpses.items():
            if glimpse and _glimpse(path) != glimpse:
                raise WorkerError(
                    f"{path}: a worker of the cluster does not see this file as it is here.\n"
                    "Every worker needs the images at the same path, as on a shared drive."
                )


def _glimpse(path: Path) -> tuple[int, bytes] | None:
    """A file's size and first bytes, or None if it cannot be opened."""
    with suppress(OSError), path.open("rb") as file:
        return path.stat().st_size, file.read(256)
    return None
