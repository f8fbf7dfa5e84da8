"""What a sheet shows beyond its values: cells that are merged over rows, and hidden rows."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

lazy import xlrd

XLS = b"\xd0\xcf\x11\xe0"
SIGNATURES = (b"PK\3\4", XLS)  # the first is that of .xlsx and .ods


@dataclass(frozen=True)
class SheetLayout:
    """Rows are counted from 1, and columns from 0."""

    #: The rows that a merged cell covers, and its first column.
    merged: list[tuple[range, int]] = field(default_factory=list)
    #: By hand, or by a filter.
    hidden: list[range] = field(default_factory=list)


def sheet_layout(data: bytes, sheet: str) -> SheetLayout:
    """Read the layout of one sheet of a workbook. The library for values does not report it."""
    if data.startswith(XLS):
        return _of_xls(data, sheet)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _of_xlsx(archive, sheet)
        return _of_ods(archive, sheet) if "content.xml" in archive.namelist() else SheetLayout()


def _of_xls(data: bytes, sheet: str) -> SheetLayout:
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    own = book.sheet_by_name(sheet)
    return SheetLayout(
        [(range(top + 1, end + 1), left) for top, end, left, _ in own.merged_cells],
        [range(row + 1, row + 2) for row, info in own.rowinfo_map.items() if info.hidden],
    )


def _of_xlsx(archive: zipfile.ZipFile, sheet: str) -> SheetLayout:
    def find(part: str, key: str, value: str) -> dict[str, str]:
        with archive.open(part) as file:
            return next(own for _, own in _elements(file) if own.get(key) == value)

    link = find("xl/_rels/workbook.xml.rels", "Id", find("xl/workbook.xml", "name", sheet)["id"])
    layout, row = SheetLayout(), 0
    with archive.open(posixpath.join("xl", link["Target"]).lstrip("/")) as file:
        for tag, own in _elements(file):
            if tag == "row":
                row = int(own.get("r", row + 1))
                if own.get("hidden") in ("1", "true"):
                    layout.hidden.append(range(row, row + 1))
            elif tag == "mergeCell" and (ref := re.match(r"([A-Z]+)(\d+):\D+(\d+)", own["ref"])):
                column = sum(26**n * (ord(letter) - 64) for n, letter in enumerate(ref[1][::-1]))
                layout.merged.append((range(int(ref[2]), int(ref[3]) + 1), column - 1))
    return layout


def _of_ods(archive: zipfile.ZipFile, sheet: str) -> SheetLayout:
    layout, name, rows, column = SheetLayout(), "", range(1), 0
    with archive.open("content.xml") as file:
        for tag, own in _elements(file):
            name = own.get("name", "") if tag == "table" else name
            if name == sheet and tag == "table-row":
                rows = range(rows.stop, rows.stop + int(own.get("number-rows-repeated", 1)))
                column = 0
                if own.get("visibility", "visible") != "visible":
                    layout.hidden.append(rows)
            elif name == sheet and tag in ("table-cell", "covered-table-cell"):
                if span := int(own.get("number-rows-spanned", 0)):
                    layout.merged.append((range(rows.start, rows.start + span), column))
                column += int(own.get("number-columns-repeated", 1))
    return layout


def _elements(file: IO[bytes]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each XML element's tag and attributes, without namespaces, and keep none in memory."""
    for event, element in ElementTree.iterparse(file, ("start", "end")):
        if event == "start":
            attributes = {key.rpartition("}")[2]: value for key, value in element.items()}
            yield element.tag.rpartition("}")[2], attributes
        else:
            element.clear()
