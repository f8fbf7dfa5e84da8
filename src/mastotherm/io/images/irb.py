"""InfraTec's `.irb`: a directory of blocks, of which some are images.

InfraTec publishes no description. The offsets are those of the open reader jonathanschilling/irb.
"""

import datetime
import struct
from functools import partial

import numpy as np

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram
from mastotherm.io.images.common import CLOCK_WAS_SET, EXPORT_AGAIN, Data, Frames, check_shape
from mastotherm.io.images.units import KELVIN, calibrated

SIGNATURE = b"\xffIRB\0"
FORMAT = "InfraTec IRB"

_DIRECTORY, _IMAGE = 25, 1
_TABLE, _MODEL, _TIME, _PIXELS = 60, slice(1226, 1238), 1624, 1728  # offsets in an image's block
_DAY_ZERO = datetime.datetime(1899, 12, 30)
_AS_TEXT = "In IRBIS, export the temperatures as ASCII text."


def read(data: Data, options: ImageOptions) -> Frames:
    """Read the frames of an `.irb` file."""
    with decoding("IRB file"):
        offset, count = struct.unpack_from("<2I", data, _DIRECTORY)
        directory = np.ndarray((count, 8), "<u4", data[offset : offset + 32 * count])
    kinds, starts, sizes = directory[directory[:, 0] > 0][:, (0, 3, 4)].astype(np.int64).T
    if (end := (starts + sizes).max(initial=0)) > len(data):
        raise ReadError(f"its IRB data stop short.\nThe file looks cut off. {EXPORT_AGAIN}")
    is_image = kinds == _IMAGE
    if not is_image.any() or len(data) - end >= sizes[is_image].min() / 2:
        raise ReadError(
            f"it has frames that its directory does not list, as in a video.\n{_AS_TEXT}"
        )
    check_shape(frames=int(is_image.sum()))
    blocks = map(slice, starts[is_image], (starts + sizes)[is_image], strict=True)
    return [partial(_frame, data, block, options) for block in blocks]


def _frame(data: Data, where: slice, options: ImageOptions) -> Thermogram:
    block = data[where]
    with decoding("IRB image"):
        depth, compression, columns, rows = struct.unpack_from("<4H", block)
        if (depth, compression) != (2, 0):
            raise ReadError(f"its IRB image is compressed, or not of 16 bits.\n{_AS_TEXT}")
        check_shape(rows, columns)
        counts = np.frombuffer(block, "<u2", rows * columns, _PIXELS).reshape(rows, columns)
        # The table has the kelvin of every 256th count.
        levels = np.arange(counts.min(), int(counts.max()) + 1)
        kelvin = np.interp(levels / 256, np.arange(256), np.frombuffer(block, "<f4", 256, _TABLE))
        if not ((kelvin >= 0) & (kelvin < 5000)).all():
            raise ReadError(f"its IRB calibration is damaged.\n{EXPORT_AGAIN}")
        time = _DAY_ZERO + datetime.timedelta(days=struct.unpack_from("<d", block, _TIME)[0])
    thermogram = Thermogram(
        (kelvin - KELVIN).astype(np.float32)[counts - counts.min()],
        format=FORMAT,
        camera=block[_MODEL].partition(b"\0")[0].decode("ascii", "replace") or None,
        time=time if time >= CLOCK_WAS_SET else None,
    )
    return calibrated(thermogram, options)
