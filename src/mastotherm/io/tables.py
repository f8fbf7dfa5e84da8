"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import fastexcel
import polars as pl

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.text import fold as fold
from mastotherm.core.text import plain as plain
from mastotherm.core.types import Side
from mastotherm.io import files

log = logging.getLogger(__name__)

Grid = Sequence[Sequence[str]]

LARGEST_TABLE = 64 * 2**20  # bytes

_SIDE_WORDS = {
    Side.LEFT: re.compile(r"left|\bl\b|esquerd|izquierd|\blink|gauche"),
    Side.RIGHT: re.compile(r"(?<!b)right|\br\b|direit|derech|\brecht|droit"),
}
_HEADER_WITHIN = 50  # rows
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # .xlsx or .ods, and .xls
_FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run


@dataclass(frozen=True)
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
    is_number = re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?", text)
    return float(text.replace(",", ".")) if is_number else None


def read_table(path: Path, is_header: Callable[[set[str]], bool], expected: str) -> Table:
    """Read the rows of a CSV file or a workbook, below the first row that `is_header` accepts."""
    if path.stat().st_size > LARGEST_TABLE:
        raise ReadError(f"it is larger than the limit of {LARGEST_TABLE >> 20} MB.")
    data = path.read_bytes()
    is_workbook = data.startswith(_WORKBOOKS)
    with decoding("table"):
        grids = _sheets(data) if is_workbook else _splits(files.decode(data))
    headers = [
        (name, line)
        for name, grid in grids.items()
        for line, cells in enumerate(grid[:_HEADER_WITHIN], start=1)
        if is_header(set(map(plain, cells)))
    ]
    if not headers:
        rows = (",".join(cells).strip(",") for grid in grids.values() for cells in grid)
        first_row = next(filter(None, rows), "")[:80]
        raise ReadError(f"no row names the columns (the first is {first_row!r}).\n{expected}")
    name, line = headers[0]
    if is_workbook and headers[-1][0] != name:
        log.warning("%s: several sheets hold such a table. Only %r is read.", path, name)
    return _table(grids[name][line - 1], grids[name][line:], line + 1)


def _sheets(data: bytes) -> dict[str, Grid]:
    workbook = fastexcel.read_excel(data)
    sheets = (
        workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        for name in workbook.sheet_names
    )
    return {sheet.name: sheet.to_polars().fill_null("").rows() for sheet in sheets}


def _splits(text: str) -> dict[str, Grid]:
    """Split the text into cells by each possible separator."""
    return {
        each: list(csv.reader(io.StringIO(text, newline=""), delimiter=each, skipinitialspace=True))
        for each in ",;\t|"
    }


def _table(header: Sequence[str], grid: Grid, first_line: int) -> Table:
    for line, cells in enumerate(grid, start=first_line):
        if len(cells) > len(header) and cells[0] and cells[len(header)].strip():
            raise ReadError(
                f"line {line} has more cells than the header, so they may be in the wrong "
                "columns.\nName every column, and put quotes around cells that hold the separator."
            )
    names = [plain(cell) for cell in header]
    position = {name: names.index(name) for name in names if name}
    rows = [
        Row(line, {name: _cell(cells[i]) for name, i in position.items() if i < len(cells)})
        for line, cells in enumerate(grid, start=first_line)
        if cells != header
    ]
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
        safe = table.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1"))
        safe.write_csv(content)
    return content.getvalue()


def check_replaceable(path: Path, columns: Sequence[str]) -> None:
    """Refuse to overwrite a user's table or image. An earlier export of the same kind may go."""
    if path.is_file() and path.stat().st_size and path.suffix.lower() != ".parquet":
        with path.open("rb") as file:
            if not file.readline(4096).startswith(",".join(columns[:8]).encode()):
                raise files.kept(path)
