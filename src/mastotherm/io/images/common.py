"""What all readers share: the limits, and the filling of pixels that have no value."""

import datetime
import mmap
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from mastotherm.core.errors import ReadError, name_some
from mastotherm.core.types import Floats, Mask, Thermogram

Data = bytes | mmap.mmap
Frames = Sequence[Callable[[], Thermogram]]

LARGEST_FILE = 512 * 2**20  # bytes
MAX_PIXELS = 4096 * 4096  # in a frame
MAX_FRAMES = 1000
MIN_SIDE = 32  # pixels, to show a breast
MAX_DEAD = 0.02  # of the pixels
CLOCK_WAS_SET = datetime.datetime(2000, 2, 1)  # an unset clock starts in 1970 or on 2000-01-01
EXPORT_AGAIN = "Export it again, or remove it from the folder."

_ROOM = 22  # °C, for a background that the file leaves out
_PATCH = np.ones((3, 3), np.uint8)  # a dead pixel or a dead line is narrower

# glibc returns freed megabytes to the system, and each file would fault them in again, until it
# has seen a larger block freed. This is that block; it is never touched, so it costs nothing.
np.empty(30 * 2**20, np.uint8)


def check_size(size: int, limit: int) -> None:
    """Refuse a size in bytes that is above the limit."""
    if size > limit:
        raise ReadError(
            f"it has {size / 2**20:,.0f} MB, and the limit is {limit >> 20} MB.\n"
            "Split it into smaller files."
        )


def read_within_limit(path: Path) -> bytes:
    """Read a file's bytes, unless it is larger than `LARGEST_FILE`."""
    check_size(path.stat().st_size, LARGEST_FILE)
    return path.read_bytes()


def check_shape(rows: int = 1, columns: int = 1, frames: int = 1) -> None:
    """Refuse an empty or too large image by its header, before anything is allocated for it."""
    if min(rows, columns, frames) < 1:
        raise ReadError(f"it holds no pixels.\n{EXPORT_AGAIN}")
    if rows * columns > MAX_PIXELS:
        raise ReadError(
            f"it has {rows} × {columns} pixels, and the limit is {MAX_PIXELS:,}.\n"
            "Export it at the camera's own size."
        )
    if frames > MAX_FRAMES:
        raise ReadError(
            f"it has more frames than the limit of {MAX_FRAMES:,}.\nExport fewer of its frames."
        )


def frame_order(names: Sequence[str], what: str, remedy: str) -> list[int]:
    """Order a file's sheets or variables. Unless named as frames, several may be several women."""
    if len(names) == 1:
        return [0]
    numbers = [re.fullmatch(r"(?i)frame[ _]?(\d{1,9})", name) for name in names]
    if not all(numbers):
        raise ReadError(
            f"it holds {len(names)} {what} that could be pictures: {name_some(names)}.\n{remedy} "
            "If they are frames of one sequence, name them Frame1, Frame2 and so on."
        )
    check_shape(frames=len(names))
    return [n for _, n in sorted((int(own[1]), n) for n, own in enumerate(numbers) if own)]


def nearest_fill(values: Floats, mask: Mask) -> Floats:
    """Give each pixel outside a mask the value of the nearest one inside."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~mask).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    filled: Floats = values[mask].take(nearest.astype(np.intp) - 1)
    return filled


def without_gaps(values: Floats) -> tuple[Floats, list[str]]:
    """Fill the pixels that are NaN or infinite, and say what was done.

    Dead pixels take their neighbours' values. Wide patches become room, which is never measured.
    """
    if (known := np.isfinite(values)).all():
        return values, []
    if not known.any():
        raise ReadError(f"none of its pixels has a value.\n{EXPORT_AGAIN}")
    filled, gaps = nearest_fill(values, known), ~known
    if gaps.mean() <= MAX_DEAD:
        return filled, ["a few pixels had no value, and took their neighbours'."]
    wide = cv2.morphologyEx(gaps.view(np.uint8), cv2.MORPH_OPEN, _PATCH).view(np.bool_)
    if (dead := (gaps & ~wide).mean()) > MAX_DEAD:
        raise ReadError(
            f"{dead:.1%} of its pixels are dead (NaN, infinite or empty), "
            f"and at most {MAX_DEAD:.0%} can be filled.\n{EXPORT_AGAIN}"
        )
    coldest, warmest = np.percentile(values[known], (1, 90))
    rim = cv2.dilate(wide.view(np.uint8), _PATCH).view(np.bool_) & known
    if rim.any() and np.median(values[rim]) > warmest:
        raise ReadError(
            "its warmest parts have no value (NaN, infinite or empty).\n"
            "Export it again with a range of temperatures that includes them."
        )
    filled[wide] = min(coldest, _ROOM)
    return filled, [f"{gaps.mean():.0%} of the pixels had no value, and were taken for the room."]
