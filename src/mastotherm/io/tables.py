"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import datetime
import io
import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

import fastexcel
import polars as pl
import polars.selectors as cs

from mastotherm.core.errors import ReadError, decoding, name_some
from mastotherm.core.text import fold as fold
from mastotherm.core.text import plain as plain
from mastotherm.core.types import Side
from mastotherm.io import files, workbooks

log = logging.getLogger(__name__)

#: Rows of cells.
Rows = Iterator[Sequence[str]]

LARGEST_TABLE = 64 * 2**20  # bytes

_SIDE_WORDS = {
    Side.LEFT: re.compile(r"left|\bl\b|esquerd|izquierd|\blink|gauche"),
    Side.RIGHT: re.compile(r"(?<!b)right|\br\b|direit|derech|\brecht|droit"),
}
_HEADER_WITHIN = 50  # rows
_PARQUET = b"PAR1\x15"
_PLAIN = (str, int, float, datetime.date)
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


class PandasFrame(Protocol):
    """A table of pandas, which is known by its methods so that it need not be installed."""

    def reset_index(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class InMemory:
    """A table that is in no file. It stands in for a path, and messages show its name."""

    name: str
    frame: pl.DataFrame

    def __str__(self) -> str:
        return self.name


AnyFrame = pl.DataFrame | PandasFrame
#: All that a user may give as a table.
TableLike = files.PathLike | AnyFrame | InMemory
Source = Path | InMemory


@dataclass(frozen=True)
class _Grid:
    """One place where a file may hold the table: a sheet, or its text split by one separator."""

    rows: Rows
    #: Checks or completes the rows below the header, given that header's line.
    body: Callable[[Rows, int], Rows] = lambda rows, _: rows
    sheet: str = ""
    hidden: bool = False


def as_source(table: TableLike, of: str) -> Source:
    """Return a table's path, or the table itself with a name that says what it is ``of``."""
    if isinstance(table, str | os.PathLike):
        return Path(table)
    return table if isinstance(table, InMemory) else InMemory(f"the table of {of}", as_frame(table))


def source_if_any(table: TableLike | None, of: str) -> Source | None:
    """Do as `as_source` does, but return None for None and for an empty name."""
    return None if table is None or (isinstance(table, str) and not table) else as_source(table, of)


def as_frame(table: AnyFrame) -> pl.DataFrame:
    """Return a Polars table. A named index of a pandas table becomes its first columns."""
    if isinstance(table, pl.DataFrame):
        return table
    if not (hasattr(table, "reset_index") and hasattr(table, "columns")):
        raise TypeError(
            f"expected a file, or a pandas or Polars table, not {type(table).__name__}."
        )
    frame: Any = table
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    for name in (name for name, times in Counter(map(str, frame.columns)).items() if times > 1):
        raise ReadError(f"two columns are named {name!r}. Rename or remove one.")
    return pl.DataFrame([_series(str(name), column) for name, column in frame.items()])


def _series(name: str, column: Any) -> pl.Series:
    """Go through Python's values, since Polars' own conversion needs PyArrow."""
    cells = [None if gap else v for v, gap in zip(column.tolist(), column.isna(), strict=True)]
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {float} and None in cells and all(c is None or c.is_integer() for c in cells):
        # pandas turns whole numbers into floats where one is missing, and patient 7 is not 7.0.
        cells = [cell if cell is None else int(cell) for cell in cells]
    elif len(kinds) > 1 or not all(issubclass(kind, _PLAIN) for kind in kinds):
        cells = [cell if cell is None else str(cell) for cell in cells]
    return pl.Series(name, cells)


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


def read_table(source: Source, is_header: Callable[[set[str]], bool], expected: str) -> Table:
    """Read CSV, a workbook, Parquet or a frame, below the first row that `is_header` accepts."""
    content = source.frame if isinstance(source, InMemory) else _content(source)
    with decoding("table"):
        grids = _grids(content) if isinstance(content, bytes) else [_Grid(_cells(content))]
        heads = [list(islice(grid.rows, _HEADER_WITHIN)) for grid in grids]
    found = []
    for grid, head in zip(grids, heads, strict=True):
        lines = (n for n, cells in enumerate(head, start=1) if is_header(set(map(plain, cells))))
        found += [(grid, head, line) for line in islice(lines, 1)]
    if not found:
        rows = (",".join(cells).strip(",") for head in heads for cells in head)
        first_row = next(filter(None, rows), "")[:80]
        raise ReadError(f"no row names the columns (the first is {first_row!r}).\n{expected}")
    grid, head, line = min(found, key=lambda each: each[0].hidden)
    if grid.hidden:
        raise ReadError(
            f"only the hidden sheet {grid.sheet!r} holds such a table.\n"
            f"Unhide it if it is the right one. If a visible one is: {expected}"
        )
    if grid.sheet and len(found) > 1:
        log.warning("%s: several sheets hold such a table. Only %r is read.", source, grid.sheet)
    with decoding("table"):
        return _table(head[line - 1], grid.body(chain(head[line:], grid.rows), line), line + 1)


def _grids(data: bytes) -> list[_Grid]:
    if data.startswith(_PARQUET):
        return [_Grid(_cells(pl.read_parquet(data)))]
    return _sheets(data) if data.startswith(workbooks.SIGNATURES) else _splits(files.decode(data))


def _content(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_TABLE:
        raise ReadError(f"it is larger than the limit of {LARGEST_TABLE >> 20} MB.")
    return path.read_bytes()


def _cells(frame: pl.DataFrame) -> Rows:
    """Return a frame as CSV would hold it. Lists and the like fit no cell."""
    texts = _guarded(frame.drop(cs.nested() | cs.binary() | cs.object() | cs.duration()))
    return chain([texts.columns], texts.cast(pl.String).fill_null("").iter_rows())


def _sheets(data: bytes) -> list[_Grid]:
    workbook = fastexcel.read_excel(data)
    sheets = (
        workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        for name in workbook.sheet_names
    )
    return [
        _Grid(
            sheet.to_polars().fill_null("").iter_rows(),
            partial(_as_shown, data, sheet),
            sheet.name,
            hidden=sheet.visible != "visible",
        )
        for sheet in sheets
    ]


def _as_shown(data: bytes, sheet: fastexcel.ExcelSheet, below: Rows, header: int) -> Rows:
    """Give each row the value of a cell that is merged over it. A file has it in the first only."""
    layout, rows = workbooks.sheet_layout(data, sheet.name), list(map(list, below))
    first, left = header + 1, sheet.available_columns()[0].absolute_index
    for lines, column in layout.merged:
        own = rows[lines.start - first : lines.stop - first] if lines.start >= first else []
        for row in own if 0 <= column - left < sheet.width else ():
            row[column - left] = own[0][column - left]
    last = first + len(rows)
    hidden = (n for own in layout.hidden for n in range(max(own.start, first), min(own.stop, last)))
    # A filter is only a way to look at a table, so its rows count. But someone may not expect it.
    if unseen := sorted(line for line in hidden if any(rows[line - first])):
        log.warning(
            "Rows that are hidden or filtered out in the sheet %r are read too: %s. "
            "Delete those that should not count.",
            *(sheet.name, name_some(unseen)),
        )
    return iter(rows)


def _splits(text: str) -> list[_Grid]:
    """Split the text into cells by each possible separator."""
    lines = io.StringIO(text, newline="").readlines()
    return [
        _Grid(_split(lines, each), partial(_with_closed_quotes, lines, each))
        for each in _SEPARATORS
    ]


def _split(lines: Sequence[str], separator: str) -> Rows:
    """Stop at an endless cell. If the separator is the right one, the check of quotes says why."""
    with suppress(csv.Error):
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _with_closed_quotes(lines: Sequence[str], separator: str, below: Rows, header: int) -> Rows:
    """Refuse a quote that swallows the rows after it, up to the end or to another stray quote."""
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, start, width = read(lines), 0, 0
    try:
        for row, cells in enumerate(reader, start=1):
            width = len(cells) if row == header else width
            if row > header and len(own := lines[start : reader.line_num]) > 1:
                next(read(own, strict=True))
                if all(line.count(separator) == width - 1 for line in own if line.strip()):
                    raise csv.Error("each of its lines is a whole row")
            start = reader.line_num
    except csv.Error as error:
        if '"' not in lines[start]:
            raise error from None
        raise ReadError(
            f'line {start + 1} opens a quote (") and does not close it, so the lines after it '
            "would be lost.\nRemove the quote, or close it in that line."
        ) from None
    return below


def _table(header: Sequence[str], grid: Rows, first_line: int) -> Table:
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


def table_content(table: pl.DataFrame, path: files.PathLike) -> bytes:
    """Return a table as Parquet if the path's name says so, and else as CSV."""
    content = io.BytesIO()
    if Path(path).suffix.lower() == ".parquet":
        table.write_parquet(content)
    else:
        _guarded(table).write_csv(content)
    return content.getvalue()


def _guarded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1"))


def starts_with_columns(path: Path, columns: Sequence[str]) -> bool:
    """Tell whether a file holds a table as we write it, with these columns first."""
    with path.open("rb") as file:
        header = file.readline(4096)
    if header.startswith(_PARQUET):
        with suppress(ReadError), decoding("table"):
            header = ",".join(pl.read_parquet_schema(path.read_bytes())).encode()
    return header.startswith(",".join(columns).encode())
