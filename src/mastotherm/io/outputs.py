"""Writing results so that a file which the user has edited is never lost."""

import json
import logging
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

KEPT = "kept"

#: By path within a folder.
Outputs = Mapping[str, str | bytes | pl.DataFrame]
#: The files that a run put into a folder, each with the hashes that it may have.
Ledger = dict[str, list[str]]


def as_bytes(outputs: Outputs) -> dict[str, bytes]:
    """Encode outputs. The report comes last and goes first, so where it is, all the rest is too."""
    names = sorted(outputs, key=lambda name: name == "report.html")
    return {name: _as_bytes(outputs[name], name) for name in names}


def write_outputs(folder: Path, outputs: Outputs) -> None:
    """Write into a folder that the user chose, which also gets the ledger and the kept files."""
    with files.locked(ledger := folder / ".mastotherm.json"):
        publish(folder, as_bytes(outputs), ledger=ledger, kept=folder / KEPT)


def publish(folder: Path, contents: Mapping[str, bytes], *, ledger: Path, kept: Path) -> None:
    """Write file by file, in place of the last run's. Whatever else is there is the user's."""
    old, new = _read_ledger(ledger), {name: [_hash(contents[name])] for name in contents}
    both = {name: [*old.get(name, []), *new.get(name, [])] for name in {**old, **new}}
    for name, hashes in both.items():
        if (file := folder / name).is_file() and _hash(file.read_bytes()) not in hashes:
            _keep(file, kept)
    files.write_together({ledger: json.dumps(both)})
    obsolete = [folder / name for name in old if name not in new]
    files.write_together({folder / name: contents[name] for name in contents}, obsolete=obsolete)
    files.write_together({ledger: json.dumps(new)})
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
