"""Writing outputs. The one rule: a file that is not as a run left it is kept, never replaced."""

import itertools
import json
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import polars as pl
import xxhash

from mastotherm.core.errors import StorageError, name_some
from mastotherm.io import files
from mastotherm.io.tables import AnyFrame, as_frame, starts_with_columns, table_content

log = logging.getLogger(__name__)

KEPT = "kept"
LEDGER = ".mastotherm.json"

Content = str | bytes | pl.DataFrame
#: By path within a folder. Pairs are taken one at a time, so they need not fit in memory together.
Outputs = Mapping[str, Content] | Iterable[tuple[str, Content]]
#: The files that runs put into a folder, each with the marks that it may have. A mark is a hash,
#: a space and the kind of output, so that several kinds can share the folder.
Ledger = dict[str, list[str]]

_DRAFTS = ".mastotherm.part"


def write_outputs(
    folder: Path, outputs: Outputs, *, kind: str, obsolete: Iterable[str] = ()
) -> None:
    """Write into a folder that the user chose, which also gets the ledger and the kept files.

    The earlier files of this ``kind`` go, and so do the ``obsolete`` ones. All others stay.
    """
    with files.locked(ledger := folder / LEDGER):
        publish(folder, outputs, ledger=ledger, kept=folder / KEPT, kind=kind, obsolete=obsolete)


def write_output(path: Path, content: Content, *, kind: str) -> None:
    """Write one file, which has nothing to do with others of its kind in the folder."""
    write_outputs(path.parent, {path.name: content}, kind=f"{kind}/{path.name}")


def write_table(
    table: AnyFrame, path: files.PathLike, *, replace_only_its_like: bool = False
) -> None:
    """Write a table as CSV or Parquet. In CSV, text like a formula gets an apostrophe before it.

    A file of that name moves to ``kept/`` beside it, unless it is an unedited earlier output.

    Args:
        table: What to write.
        path: The file. It is Parquet if its name ends in ``.parquet``, and CSV otherwise.
        replace_only_its_like: Refuse if the file holds a table whose first columns are different.

    Returns:
        Nothing. The file is either written whole or left as it was.
    """
    table = as_frame(table)
    kind, first = "table", table.columns[:8]
    if replace_only_its_like:
        kind = ",".join(first)
        check_no_slip(Path(path), kind, lambda file: starts_with_columns(file, first))
    write_output(Path(path), table, kind=kind)


def check_no_slip(path: Path, kind: str, is_like: Callable[[Path], bool]) -> None:
    """Refuse a file that never was such an output and looks like none. Others may rely on it."""
    marks = _read_ledger(path.parent / LEDGER).get(path.name, [])
    if _is_of(marks, kind) or _is_of(marks, f"{kind}/{path.name}"):
        return
    if path.is_dir() or (_holds_something(path) and not is_like(path)):
        raise StorageError(f"{path} holds something else, so it is kept. Choose another --out.")


def encoded(outputs: Outputs) -> Iterator[tuple[str, bytes]]:
    """Yield each output's name and bytes."""
    for name, content in outputs.items() if isinstance(outputs, Mapping) else outputs:
        if isinstance(content, pl.DataFrame):
            yield name, table_content(content, name)
        else:
            yield name, content.encode() if isinstance(content, str) else content


def publish(
    folder: Path,
    outputs: Outputs,
    *,
    ledger: Path,
    kept: Path,
    kind: str = "",
    obsolete: Iterable[str] = (),
) -> None:
    """Put outputs in place of the last run's, once all are safely on disk. Hold a lock."""
    shutil.rmtree(drafts := folder / _DRAFTS, ignore_errors=True)  # of a killed run
    try:
        new, drafted = Ledger(), {}
        for number, (name, content) in enumerate(encoded(outputs)):
            new[name], drafted[name] = [_mark(content, kind)], drafts / str(number)
            files.write_draft(drafted[name], content, of=folder / name)
        old = _read_ledger(ledger)
        own = [*obsolete, *(name for name in old if _is_of(old[name], kind))]
        both = {name: [*old.get(name, []), *new.get(name, [])] for name in [*own, *new]}
        others = {n: old[n] for n in old if n not in both and (folder / n).exists()}
        _keep(folder, [n for n in both if _is_edited(folder / n, both[n], kind)], kept)
        files.write_together({ledger: json.dumps(others | both)})
        gone = [folder / name for name in both if name not in new]
        # The report comes last and goes first, so where it is, all the rest is too.
        names = sorted(new, key=lambda name: name == "report.html")
        files.put_in_place({folder / name: drafted[name] for name in names}, obsolete=gone)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    if both != new:
        files.write_together({ledger: json.dumps(others | new)})
    for emptied in sorted({file.parent for file in gone}, reverse=True):
        with suppress(OSError):
            emptied.rmdir()


def discard(folder: Path, *, kind: str, kept: Path) -> None:
    """Remove a whole folder of outputs, but keep what the user has edited or added there."""
    ledger = _read_ledger(folder / LEDGER)
    names = (path.relative_to(folder).as_posix() for path in sorted(folder.rglob("[!.]*")))
    _keep(folder, [n for n in names if _is_edited(folder / n, ledger.get(n, []), kind)], kept)
    shutil.rmtree(folder)


def marks_in(folder: Path) -> list[str]:
    """Return a mark of each output that a folder got. Equal outputs of one kind share theirs."""
    return [mark for marks in _read_ledger(folder / LEDGER).values() for mark in marks]


def _read_ledger(path: Path) -> Ledger:
    """Without one, every file counts as the user's."""
    try:
        ledger = msgspec.convert(json.loads(path.read_bytes()), Ledger)
    except FileNotFoundError, NotADirectoryError, ValueError:
        return {}
    # A study may come from someone else, and must not reach beyond its folder.
    return {n: ledger[n] for n in ledger if not (Path(n).anchor or ".." in Path(n).parts)}


def _mark(content: bytes, kind: str) -> str:
    return f"{xxhash.xxh3_128_hexdigest(content)} {kind}".removesuffix(" ")


def _is_of(marks: Sequence[str], kind: str) -> bool:
    return any(mark.partition(" ")[2] == kind for mark in marks)


def _holds_something(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _is_edited(file: Path, marks: Sequence[str], kind: str) -> bool:
    return _holds_something(file) and _mark(file.read_bytes(), kind) not in marks


def _keep(folder: Path, names: Sequence[str], kept: Path) -> None:
    if names:
        place = next(path for n in itertools.count(1) if not (path := kept / str(n)).exists())
        for name in names:
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(place / name)
        log.warning(
            "Moved to %s what was edited, or is not this command's: %s", place, name_some(names)
        )
