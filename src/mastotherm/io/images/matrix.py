"""Text matrices: a line for each row of pixels, below any header.

Polars parses one long column much faster than 640 short ones. So every separator becomes a line
break, and every line break a marker from which the rows are found again.
"""

import codecs
import io
import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from mastotherm.core.errors import NotAnImageError, ReadError
from mastotherm.core.options import ImageOptions, StoredUnit
from mastotherm.core.text import plain
from mastotherm.core.types import Floats, Mask, Thermogram
from mastotherm.io.files import decode
from mastotherm.io.images import cells, common
from mastotherm.io.images.common import EXPORT_AGAIN, Data, Frames, check_shape
from mastotherm.io.images.units import from_numbers, unit_named

LARGEST_TEXT = 64 * 2**20  # bytes

_UNIT_KEY = re.compile(r"(temp(erature)? ?)?units?")
_TITLE = re.compile(r"(all )?temperatures?( are)?( in)?( degrees)? \w+")  # "Temperature [°F]"
_PAIR = re.compile(r'\s*"?([^=:;,\t"]*)[=:;,\t"\s]*(.*?)[;,\t"\s]*')
_SIZE_KEYS = ("resolution", "ir resolution", "image size")
_SIZE_LINE = re.compile(r"\W*(\d{1,9})[\s,;x×]+(\d{1,9})\W*")

_NUMBER = re.compile(rb"[-+]?((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|(?i:nan|inf(inity)?))|NA")
_CELL = re.compile(rb'[^\s;,"]+')
_CELL_UNIT = re.compile("(?<=[0-9])(?: |\xa0)?(?:(?:°|º) ?[CF]|℃|℉|[CFK])(?![A-Za-z0-9])".encode())
# Commas are decimal marks if something else separates the numbers, or quotes enclose them.
_DECIMAL_COMMA = re.compile(rb'\w"?[;\t ]+"?[-+]?\w|"[-+]?\d+,\d+"')
_DECIMALS = re.compile(rb'\d[.,](\d+)(?:[eE][-+]?\d+)?"?([ \t;,])')
_SEPARATORS = {b" ": "spaces", b"\t": "tabs", b";": "semicolons", b",": "commas"}
_FRAME_CELL = re.compile(rb'^"?Frame \d+"?', re.IGNORECASE | re.MULTILINE)
_LONGEST_HEADER = 500  # lines
_LONGEST_ROW = 100_000  # bytes that are looked at
_BLANK = b" \t\r\n;,"
_MIN_COLUMNS = 4
_MIN_FRAME_ROWS = 32
_END_OF_ROW = -(2**30)


@dataclass(frozen=True, kw_only=True)
class Header:
    """What the lines above a text matrix declare."""

    unit: StoredUnit | None
    #: The two lengths, in either order.
    size: tuple[int, ...]
    camera: str | None

    @classmethod
    def parse(cls, lines: list[str], options: ImageOptions) -> Self:
        """Parse ``key = value``, ``key;value`` or ``key: value`` lines, and a size line."""
        pairs = (_PAIR.fullmatch(line[:300].strip()) for line in lines)
        said = {plain(pair[1]): pair[2] for pair in pairs if pair}
        stated = next((said[key] for key in said if _UNIT_KEY.fullmatch(key) and said[key]), None)
        if plain(said.get("content", "")) in ("amplitude", "phase", "radiance"):
            raise ReadError(
                f"it holds {said['content'].lower()} in {stated}, not temperatures.\n"
                "Export the temperatures instead."
            )
        stated = "counts" if plain(said.get("content", "")) == "counts" else stated
        if stated and not (unit_named(stated) or options.scale or options.unit == StoredUnit.GREY):
            raise ReadError(
                f"its header gives the unit {stated!r}, so these are not temperatures.\n"
                "Export it in °C, give --scale, or take it as a picture with --unit grey."
            )
        title = next((line for line in lines if _TITLE.fullmatch(plain(line[:100]))), "")
        lengths = [said.get(f"image{key}", said.get(key, "")) for key in ("width", "height")]
        sizes = [*lines, *(said.get(key, "") for key in _SIZE_KEYS)]
        for line in filter(None, (_SIZE_LINE.fullmatch(size[:100]) for size in sizes)):
            lengths = list(line.groups())
        return cls(
            unit=unit_named(stated or title),
            size=tuple(map(int, lengths)) if all(map(str.isdecimal, lengths)) else (),
            camera=said.get("camera") or said.get("camera model"),
        )


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the frames of a text matrix."""
    common.check_size(len(data), LARGEST_TEXT)
    text = bytes(data)
    if not text.isascii():
        text = decode(text).encode()
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in text:
        text = text.replace(b"\r", b"\n")
    lines, start = _header_lines(text)
    first_row = text[start : start + _LONGEST_ROW].partition(b"\n")[0]
    if cells.has_column_names(lines, first_row):
        raise NotAnImageError("it is a table with named columns, not a matrix of temperatures.")
    for _ in range(cells.background_rows(lines, first_row)):
        start -= len(lines.pop().encode())
    header, body = Header.parse(lines, options), text[start:]
    if unit := _CELL_UNIT.search(first_row.strip(_BLANK)[:200]):
        header = replace(header, unit=unit_named(unit[0].decode()))
        body = body.replace(unit[0], b"")
    has_frames = _FRAME_CELL.match(body) or any(_FRAME_CELL.match(line.encode()) for line in lines)
    frames = (
        list(filter(None, _FRAME_CELL.split(body, common.MAX_FRAMES + 1))) if has_frames else [body]
    )
    check_shape(frames=len(frames))
    return [partial(_frame, frame, header, options) for frame in frames]


def _header_lines(text: bytes) -> tuple[list[str], int]:
    """Return the lines before the first row of numbers, and where that row starts."""
    lines: list[str] = []
    start = 0
    for line in islice(io.BytesIO(text), _LONGEST_HEADER):
        bare = _CELL_UNIT.sub(b"", _FRAME_CELL.sub(b"", line.lstrip(_BLANK)[:200]))
        words = _CELL.findall(bare)[:20]
        numbers = sum(bool(_NUMBER.fullmatch(word)) for word in words)
        # A first row with a bad value in it is still a row, or it would be lost unnoticed.
        if numbers >= max(_MIN_COLUMNS, len(words) * 0.75):
            return lines, start
        lines.append(line.decode())
        start += len(line)
    raise NotAnImageError(
        "it holds no rows of temperatures.\nExport a matrix, with a line for each row of pixels."
    )


def _frame(body: bytes, header: Header, options: ImageOptions) -> Thermogram:
    common.check_size(
        len(body), 2 * common.MAX_PIXELS
    )  # a value and its separator take two bytes at least
    text = cells.with_semicolons(body) if b'"' in body else body
    column = _parse(text)
    lengths = _lengths(column)
    if cells.has_gap(_first_row(text)) or len(set(lengths.tolist()) - {0}) > 1:
        column = _parse(cells.with_nan(text))
        lengths = _lengths(column)
    values = _without_indices(_rows(column, lengths))
    if header.size and sorted(header.size) != sorted(values.shape):
        raise ReadError(
            f"its header says {header.size[0]} × {header.size[1]}, but it has {len(values)} rows "
            f"of {values.shape[1]}.\nThe file looks cut off. {EXPORT_AGAIN}"
        )
    thermogram = from_numbers(values, options, format="text", declared=header.unit)
    return replace(thermogram, camera=header.camera, dialect=_dialect(body))


def _dialect(body: bytes) -> str | None:
    """Describe the separator, and the most decimals among the first values."""
    found = _DECIMALS.findall(body[:400])
    if not found:
        return None
    return f"{_SEPARATORS[found[-1][1]]}, {max(len(decimals) for decimals, _ in found)} decimals"


def _first_row(body: bytes) -> bytes:
    return body[:_LONGEST_ROW].lstrip(_BLANK).partition(b"\n")[0]


def _parse(body: bytes) -> Floats:
    if b"A" in body:
        body = re.sub(rb"\bNA\b", b"nan", body)  # as R writes it
    comma = b"." if _DECIMAL_COMMA.search(_first_row(body)[:200]) else b"\n"
    to_column = np.frombuffer(bytes.maketrans(b' \t;\r",', b"\n\n\n\n\n" + comma), np.uint8)
    marked = np.frombuffer(body.replace(b"\n", b"\n%d\n" % _END_OF_ROW), np.uint8)
    column = cv2.LUT(marked[None], to_column).tobytes()  # bytes.translate, but vectorised
    try:
        numbers = pl.read_csv(column, has_header=False, schema={"": pl.Float32}, quote_char=None)
    except pl.exceptions.PolarsError:
        raise ReadError(_first_bad_value(column)) from None
    values: Floats = numbers.to_series().drop_nulls().to_numpy()
    if (infinite := np.isinf(values).sum()) and infinite > column.lower().count(b"inf"):
        raise ReadError(_first_bad_value(column))
    return values


def _first_bad_value(column: bytes) -> str:
    rows = (row for row in column.split(b"%d" % _END_OF_ROW) if not row.isspace())
    for number, row in enumerate(rows, start=1):
        for cell in row.split():
            if not _NUMBER.fullmatch(cell) or (cell[-1:].isdigit() and abs(float(cell)) > 1e30):
                shown = cell[:20].decode(errors="replace")
                return f"row {number} holds {shown!r}, which is no temperature.\n{EXPORT_AGAIN}"
    return f"it holds something other than numbers.\n{EXPORT_AGAIN}"


def _lengths(column: Floats) -> NDArray[np.intp]:
    """Return the number of values in each line."""
    return np.diff(np.flatnonzero(column == _END_OF_ROW), prepend=-1, append=len(column)) - 1


def _rows(column: Floats, lengths: NDArray[np.intp]) -> Floats:
    _check_one_frame(lengths > 0)
    lengths = lengths[lengths > 0]
    if not len(lengths):
        raise ReadError(f"one of its frames is empty. The file looks cut off. {EXPORT_AGAIN}")
    values: Floats = column[column != _END_OF_ROW]
    if len(lengths) > 1 and lengths[0] + 1 == lengths[1] and _counts(values[: lengths[0]]):
        # Column numbers, and none for the index.
        values, lengths = values[lengths[0] :], lengths[1:]
    if len(odd := np.flatnonzero(lengths != lengths[0])):
        row = odd[0]
        cut_off = row == len(lengths) - 1 and lengths[row] < lengths[0]
        raise ReadError(
            f"row {row + 1} has {lengths[row]} values, but the rows before it have {lengths[0]}.\n"
            f"The file looks {'cut off' if cut_off else 'damaged'}. {EXPORT_AGAIN}"
        )
    return values.reshape(len(lengths), -1)


def _check_one_frame(is_row: Mask) -> None:
    """Refuse empty lines that part equal blocks of rows, which are frames. Others may stay."""
    starts, ends = np.flatnonzero(np.diff(is_row, prepend=False, append=False)).reshape(-1, 2).T
    heights = set((ends - starts).tolist())
    if len(starts) > 1 and len(heights) == 1 and min(heights) >= _MIN_FRAME_ROWS:
        raise ReadError(
            f"empty lines part it into {len(starts)} blocks of {min(heights)} rows.\n"
            "If these are frames, put a line such as 'Frame 1' above each. If not, remove the gaps."
        )


def _counts(values: Floats) -> bool:
    """Tell whether these are 0, 1, 2, … or 1, 2, 3, …"""
    return len(values) > 2 and values[0] in (0, 1) and bool((values[1:] == values[:-1] + 1).all())


def _without_indices(values: Floats) -> Floats:
    """Drop the row and column numbers that pandas and R write unless told not to."""
    if (_counts(values[0]) or _counts(values[0, 1:])) and not _counts(values[-1]):
        values = values[1:]
    if len(values) < 2:
        raise ReadError(f"it has only one row. The file looks cut off. {EXPORT_AGAIN}")
    return values[:, 1:] if _counts(values[:, 0]) else values
