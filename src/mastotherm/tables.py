"""Tables as people save them, and as spreadsheets can safely open them."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from mastotherm import files
from mastotherm.errors import ReadError, name_some

_HEADER_WITHIN = 50  # rows
_FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def plain(text: str) -> str:
    """Without letter case, accents or punctuation: ``Diagnóstico:`` is ``diagnostico``."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
    )
    return " ".join(re.findall(r"[^\W_]+", letters.casefold()))


def read_table(path: Path, required: Mapping[str, Collection[str]]) -> list[Row]:
    """The rows below the first one that names every required column, by any of its spellings.

    Required columns are keyed as in ``required``, and the others by their plain names.
    """
    text = files.decode(path.read_bytes())
    for separator in ",;\t|":
        try:
            grid = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        except csv.Error as error:
            raise ReadError(f"it cannot be read as CSV: {error}.") from None
        for line, cells in enumerate(grid[:_HEADER_WITHIN], start=1):
            if header := _header(cells, required):
                rows = (
                    Row(number, {key: _cell(row[i]) for key, i in header.items() if i < len(row)})
                    for number, row in enumerate(grid[line:], start=line + 1)
                    if row != cells
                )
                return [row for row in rows if any(row[column] for column in required)]
    first_line = text.strip().partition("\n")[0].strip()[:80]
    raise ReadError(
        f"no row names the columns {name_some(required)}. It starts with {first_line!r}.\n"
        "Give the table a header row with those names."
    )


def _header(cells: list[str], required: Mapping[str, Collection[str]]) -> dict[str, int] | None:
    names = [plain(cell) for cell in cells]
    header = {name: names.index(name) for name in names if name}
    for column, spellings in required.items():
        found = next((spelling for spelling in (column, *spellings) if spelling in header), None)
        if found is None:
            return None
        if names.count(found) > 1:
            raise ReadError(f"two columns are named {found!r}. Rename or remove one.")
        header[column] = header.pop(found)
    return header


def _cell(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(f"^'(?={_FORMULA})", "", text.strip()))


def write_table(table: pl.DataFrame, path: files.PathLike) -> None:
    """As Parquet if the name ends so, else as CSV with an apostrophe before formula-like text."""
    content = io.BytesIO()
    if Path(path).suffix.lower() == ".parquet":
        table.write_parquet(content)
    else:
        table.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA})", "'$1")).write_csv(
            content
        )
    files.write(Path(path), content.getvalue())
