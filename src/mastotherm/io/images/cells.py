"""The cells of a text matrix: which empty ones are pixels, and which words make it a table."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from mastotherm.io.images.common import MAX_DEAD, check_shape

_GAP = re.compile(rb'[,;\t](?<=[\w"].)(?: *(?:"")?[,;\t])+ *"?[-+]?\w')
_BACKGROUND = 0.25  # of the cells in the first row with numbers, at least
_SPARSE_ROW = re.compile(r'[-+\d.,;"\s°º℃℉CFK]*')


def _separator(text: bytes) -> bytes:
    return next((each for each in (b";", b"\t") if each in text), b",")


def has_gap(row: bytes) -> bool:
    """Tell whether an empty cell lies between two values."""
    return bool(_GAP.search(row))


def with_semicolons(body: bytes) -> bytes:
    """Separate cells in quotes by semicolons, so that any comma left is a decimal mark."""
    if _separator(body[:100_000]) != b"," or b'",' not in body:
        return body
    text = np.frombuffer(body, np.uint8).copy()
    is_quoted = np.logical_xor.accumulate(text == ord('"'))
    text[(text == ord(",")) & ~is_quoted] = ord(";")
    return text.tobytes()


def has_column_names(lines: Sequence[str], first_row: bytes) -> bool:
    """Tell whether a line names the columns, by more than V1, V2, … or A, B, …"""
    separator = _separator(first_row)
    if (width := first_row.count(separator) + 1) < 4:
        return False
    for line in lines:
        names = [name for name in line.split(separator.decode()) if name.strip()]
        if 2 * len(names) > width:
            stems = {"".join(filter(str.isalpha, name)) for name in names} - {""}
            if len(stems) > 2 and not all(len(stem) < 4 and stem.isupper() for stem in stems):
                return True
    return False


def background_rows(lines: Sequence[str], first_row: bytes) -> int:
    """Count the lines above the first row that are rows too, though they hold almost nothing."""
    separator = _separator(first_row)
    cells = re.sub(rb'"[^"]+"', b"0", first_row).split(separator)
    if sum(not cell.strip() for cell in cells) < _BACKGROUND * len(cells):
        return 0

    def is_row(line: str) -> bool:
        return line.count(separator.decode()) + 1 >= len(cells) and bool(
            _SPARSE_ROW.fullmatch(line)
        )

    return len(list(takewhile(is_row, reversed(lines))))


def with_nan(body: bytes) -> bytes:
    """Write NaN into the empty cells that are pixels.

    Empty rows and columns around the matrix are pixels only if its background is empty too.
    Even then a single empty column is not, since many programs put a separator at a line's end.
    """
    separator = _separator(body[:100_000])
    check_shape(columns=body.count(separator) + 1)
    if b" " in body:
        body = re.sub(b" +(?=%b)|(?<=%b) +" % (separator, separator), b"", body)
    lines = [line.strip(b" \r") for line in body.replace(b'""', b"").split(b"\n")]
    rows = [line for line in lines if line.strip(separator)]
    if not rows:
        return body
    left = min(len(row) - len(row.lstrip(separator)) for row in rows)
    right = min(len(row) - len(row.rstrip(separator)) for row in rows[:-1] or rows)
    empty, marked = separator * 2, separator + b"nan" + separator

    def filled(line: bytes, left: int, right: int) -> bytes:
        line = line.removeprefix(separator * left).removesuffix(separator * right)
        return (separator + line + separator).replace(empty, marked).replace(empty, marked)[1:-1]

    inner = b"\n".join(
        filled(line, left, right) if line.strip(separator) else b"" for line in lines
    )
    if inner.count(b"nan") - body.count(b"nan") <= MAX_DEAD * inner.count(separator):
        return inner
    return b"\n".join(line and filled(line, left == 1, right == 1) for line in lines)
