"""Results on disk: each under ``runs/``, and the latest of its kind also in a folder of its own."""

import json
import logging
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
import polars as pl
import xxhash

from mastotherm.io import files
from mastotherm.io.tables import table_content

log = logging.getLogger(__name__)

RUNS, RESULTS, COMPARISON = "runs", "results", "comparison"
KEPT = "kept"

#: By path within the run's folder.
Outputs = Mapping[str, str | bytes | pl.DataFrame]
#: The files that a run put into a folder, each with the hashes that it may have.
Ledger = dict[str, list[str]]


def save_run(folder: Path, outputs: Outputs, *, latest: str | None) -> None:
    """Write a new run, and make it the content of the folder ``latest`` if one is named."""
    # The report comes last and goes first, so where it is, all the rest is too.
    names = sorted(outputs, key=lambda name: name == "report.html")
    contents = {name: _as_bytes(outputs[name], name) for name in names}
    runs = folder / RUNS
    with files.locked(runs):
        if (draft := runs / ".draft").exists():
            shutil.rmtree(draft)
        try:
            files.write_together({draft / name: contents[name] for name in names})
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            raise
        last = max((int(run.name) for run in runs.iterdir() if run.name.isdecimal()), default=0)
        try:
            if latest:
                _publish(folder / latest, contents)
        except PermissionError as error:
            error.strerror = f"{error.strerror}. Is it open? The run is kept under {runs}"
            draft.rename(runs / f"{last + 1:04}")
            raise
        draft.rename(runs / f"{last + 1:04}")


def has_run(folder: Path, name: str, content: str) -> bool:
    """Tell whether an earlier run has this very file."""
    earlier = folder.glob(f"{RUNS}/[0-9]*/{name}")
    return any(path.read_bytes() == content.encode() for path in earlier)


def _publish(folder: Path, contents: Mapping[str, bytes]) -> None:
    """File by file, in place of the last run's. Whatever else is there belongs to the user."""
    path = folder.with_name(f".{folder.name}.json")
    old, new = _read_ledger(path), {name: [_hash(contents[name])] for name in contents}
    both = {name: [*old.get(name, []), *new.get(name, [])] for name in {**old, **new}}
    for name, hashes in both.items():
        if (file := folder / name).is_file() and _hash(file.read_bytes()) not in hashes:
            _keep(file, folder.parent / KEPT)
    files.write_together({path: json.dumps(both)})
    obsolete = [folder / name for name in old if name not in new]
    files.write_together({folder / name: contents[name] for name in contents}, obsolete=obsolete)
    files.write_together({path: json.dumps(new)})
    for emptied in sorted({file.parent for file in obsolete}, reverse=True):
        with suppress(OSError):
            emptied.rmdir()


def _read_ledger(path: Path) -> Ledger:
    """Without one, every file counts as the user's."""
    try:
        ledger = msgspec.json.decode(path.read_bytes(), type=Ledger)
    except (FileNotFoundError, ValueError):
        return {}
    # A study may come from someone else, and must not reach beyond its folder.
    return {n: ledger[n] for n in ledger if not (Path(n).anchor or ".." in Path(n).parts)}


def _keep(file: Path, kept: Path) -> None:
    kept.mkdir(exist_ok=True)
    moved = file.rename(Path(tempfile.mkdtemp(prefix="", dir=kept), file.name))
    log.warning("%s is not as a run left it, so it was moved to %s.", file, moved)


def _as_bytes(content: str | bytes | pl.DataFrame, name: str) -> bytes:
    if isinstance(content, pl.DataFrame):
        return table_content(content, name)
    return content.encode() if isinstance(content, str) else content


def _hash(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)
