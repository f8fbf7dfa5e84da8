"""Matrices in Excel's `.xlsx`. A sheet is read as the text that it would be saved as."""

import io
import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial

import fastexcel

from mastotherm.core.errors import NotAnImageError, ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.io.images import matrix
from mastotherm.io.images.common import MIN_SIDE, Data, Frames, check_shape, check_size, frame_order

SIGNATURE = b"PK\3\4"

_LARGEST_UNPACKED = 128 * 2**20  # bytes; a sheet of 480 × 640 takes about 12 MB
_MAX_CELLS = 2048 * 2048  # in a sheet
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_SPLIT = "Save each as a workbook of its own."


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the one visible sheet that holds a matrix, or several named as frames."""
    check_size(len(data), _LARGEST_UNPACKED)
    found: dict[str, Frames] = {}
    for name, text in _sheets(bytes(data)).items():
        with suppress(NotAnImageError):
            found[name] = matrix.read(text, options)
    if not found:
        raise NotAnImageError("none of its visible sheets holds a matrix of temperatures.")
    sheets = list(found.values())
    frames = [frame for n in frame_order(list(found), "sheets", _SPLIT) for frame in sheets[n]]
    check_shape(frames=len(frames))
    return [partial(lambda read: replace(read(), format="Excel", dialect=None), f) for f in frames]


def _sheets(data: bytes) -> dict[str, bytes]:
    """Return the text of each visible sheet that is large enough for a picture."""
    try:
        with decoding("ZIP file or workbook"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            archive.getinfo("xl/workbook.xml")
    except ReadError:
        raise NotAnImageError(
            "it is no whole .xlsx workbook.\nIf it holds temperatures, save it as .xlsx or CSV."
        ) from None
    check_size(sum(part.file_size for part in archive.infolist()), _LARGEST_UNPACKED)
    with decoding("workbook"):
        for part in archive.infolist():
            with archive.open(part) as file:
                _check_extent(file.read(part.file_size))
        book = fastexcel.read_excel(data)
        load = partial(book.load_sheet, header_row=None, skip_rows=0, dtypes="string")
        return {
            sheet.name: sheet.to_polars().write_csv(include_header=False, separator=";").encode()
            for sheet in map(load, book.sheet_names)
            if sheet.visible == "visible" and min(sheet.width, sheet.height) >= MIN_SIDE
        }


def _check_extent(xml: bytes) -> None:
    """Refuse cells that lie far apart, since memory is taken for all the cells between them."""
    letters, rows = {b"A"}, {b"1"}
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows.add(cell[2])
    last = max((len(each), each.upper()) for each in letters)[1]
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
    if columns * max(map(int, rows)) > _MAX_CELLS:
        raise ReadError(
            f"a sheet reaches as far as {last.decode()}{max(map(int, rows))}, and the limit is "
            f"{_MAX_CELLS:,} cells.\nDelete the cells outside the matrix, or save it as CSV."
        )
