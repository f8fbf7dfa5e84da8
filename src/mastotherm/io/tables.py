"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path

import fastexcel
import polars as pl
import polars.selectors as cs

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.text import fold as fold
from mastotherm.core.text import plain as plain
from mastotherm.core.types import Side
from mastotherm.io import files

log = logging.getLogger(__name__)

Grid = Iterator[Sequence[str]]

LARGEST_TABLE = 64 * 2**20  # bytes

_SIDE_WORDS = {
    Side.LEFT: re.compile(r"left|\bl\b|esquerd|izquierd|\blink|gauche"),
    Side.RIGHT: re.compile(r"(?<!b)right|\br\b|direit|derech|\brecht|droit"),
}
_HEADER_WITHIN = 50  # rows
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # .xlsx or .ods, and .xls
_PARQUET = b"PAR1\x15"
_SEPARATORS = (",", ";", "\t", "|")
_FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table. A cell that it lacks reads as empty."""

    line: int
    #: By the columns' plain names.
    cells: Mapping[str, str]

    def __getitem__(self, column: str | None) -> str:
        return self.cells.get(column or "", "")


@dataclass(frozen=True)
class Table:
    """The rows of a table as text, with the names of its columns."""

    #: The columns' names as written, by their plain names.
    titles: Mapping[str, str]
    rows: Sequence[Row]
    repeated: frozenset[str]

    def column(self, *spellings: str) -> str | None:
        """Return the first of these plain names that the table has."""
        found = next((name for name in spellings if name in self.titles), None)
        if found in self.repeated:
            raise ReadError(f"two columns are named {found!r}. Rename or remove one.")
        return found


def sides_named(text: str) -> list[Side]:
    """Return the sides that a text names, in any of several languages."""
    return [side for side, words in _SIDE_WORDS.items() if words.search(plain(text))]


def number(text: str) -> float | None:
    """Parse a number with a decimal point or comma. Thousands may be grouped if decimals follow."""
    text = unicodedata.normalize("NFKC", text)
    if grouped := re.fullmatch(r"[-+]?\d{1,3}([., '])\d{3}(\1\d{3})*(?!\1)[.,]\d+", text):
        text = text.replace(grouped[1], "")
    is_number = re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE]([-+]?\d\d?|-\d{3}))?", text)
    return float(text.replace(",", ".")) if is_number else None


def read_table(
    source: Path | pl.DataFrame, is_header: Callable[[set[str]], bool], expected: str
) -> Table:
    """Read CSV, a workbook, Parquet or a frame, below the first row that `is_header` accepts."""
    content = source if isinstance(source, pl.DataFrame) else _content(source)
    with decoding("table"):
        grids = _grids(content) if isinstance(content, bytes) else {"": _cells(content)}
        heads = {name: list(islice(grid, _HEADER_WITHIN)) for name, grid in grids.items()}
    headers = [
        (name, line)
        for name, head in heads.items()
        for line, cells in enumerate(head, start=1)
        if is_header(set(map(plain, cells)))
    ]
    if not headers:
        rows = (",".join(cells).strip(",") for head in heads.values() for cells in head)
        first_row = next(filter(None, rows), "")[:80]
        raise ReadError(f"no row names the columns (the first is {first_row!r}).\n{expected}")
    name, line = headers[0]
    if name not in _SEPARATORS and headers[-1][0] != name:
        log.warning("%s: several sheets hold such a table. Only %r is read.", source, name)
    with decoding("table"):
        return _table(heads[name][line - 1], chain(heads[name][line:], grids[name]), line + 1)


def _grids(data: bytes) -> dict[str, Grid]:
    if data.startswith(_PARQUET):
        return {"": _cells(pl.read_parquet(data))}
    return _sheets(data) if data.startswith(_WORKBOOKS) else _splits(files.decode(data))


def _content(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_TABLE:
        raise ReadError(f"it is larger than the limit of {LARGEST_TABLE >> 20} MB.")
    return path.read_bytes()


def _cells(frame: pl.DataFrame) -> Grid:
    """Return a frame as CSV would hold it. Lists and the like fit no cell."""
    texts = _guarded(frame.drop(cs.nested() | cs.binary() | cs.object() | cs.duration()))
    return chain([texts.columns], texts.cast(pl.String).fill_null("").iter_rows())


def _sheets(data: bytes) -> dict[str, Grid]:
    workbook = fastexcel.read_excel(data)
    sheets = (
        workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        for name in workbook.sheet_names
    )
    return {sheet.name: sheet.to_polars().fill_null("").iter_rows() for sheet in sheets}


def _splits(text: str) -> dict[str, Grid]:
    """Split the text into cells by each possible separator."""
    lines = io.StringIO(text, newline="").readlines()
    return {each: csv.reader(lines, delimiter=each, skipinitialspace=True) for each in _SEPARATORS}


def _table(header: Sequence[str], grid: Grid, first_line: int) -> Table:
    names = [plain(cell) for cell in header]
    position = {name: names.index(name) for name in names if name}
    rows, cell = [], cache(_cell)  # equal cells then share one string
    for line, cells in enumerate(grid, start=first_line):
        if len(cells) > len(header) and cells[0] and cells[len(header)].strip():
            raise ReadError(
                f"line {line} has more cells than the header, so they may be in the wrong "
                "columns.\nName every column, and put quotes around cells that hold the separator."
            )
        if cells != header:
            own = {name: cell(cells[i]) for name, i in position.items() if i < len(cells)}
            rows.append(Row(line, own))
    return Table(
        titles={name: _cell(header[i]) for name, i in position.items()},
        rows=[row for row in rows if any(row.cells.values())],
        repeated=frozenset(name for name in position if names.count(name) > 1),
    )


def _cell(text: str) -> str:
    visible = re.sub("[\0\u200b\u200e\u200f\ufeff]", "", text).strip()
    return unicodedata.normalize("NFC", re.sub(f"^'(?={_FORMULA})", "", visible))


def write_table(
    table: pl.DataFrame, path: files.PathLike, *, replace_only_its_like: bool = False
) -> None:
    """Write a table as CSV or Parquet. In CSV, text like a formula gets an apostrophe before it.

    Args:
        table: What to write.
        path: The file. It is Parquet if its name ends in ``.parquet``, and CSV otherwise.
        replace_only_its_like: Refuse to replace a CSV file whose first columns are different.

    Returns:
        Nothing. The file is either written whole or left as it was.
    """
    if replace_only_its_like:
        check_replaceable(Path(path), table.columns)
    files.write(Path(path), table_content(table, path))


def table_content(table: pl.DataFrame, path: files.PathLike) -> bytes:
    """Return the bytes that `write_table` would write to that path."""
    content = io.BytesIO()
    if Path(path).suffix.lower() == ".parquet":
        table.write_parquet(content)
    else:
        _guarded(table).write_csv(content)
    return content.getvalue()


def _guarded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1"))


def check_replaceable(path: Path, columns: Sequence[str]) -> None:
    """Refuse to overwrite a user's table or image. An earlier export of the same kind may go."""
    if path.is_file() and path.stat().st_size and path.suffix.lower() != ".parquet":
        with path.open("rb") as file:
            if not file.readline(4096).startswith(",".join(columns[:8]).encode()):
                raise files.kept(path)
