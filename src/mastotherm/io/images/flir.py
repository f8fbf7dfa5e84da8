"""FLIR's FFF container: alone (`.fff`), in a row (`.seq`), or spread over a JPEG's segments.

A frame has a header, a directory of records, and the records. ExifTool's table of FLIR tags
documents the offsets.
"""

import datetime
import io
import struct
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Thermogram
from mastotherm.io.images.common import KELVIN, Data, Frames, check_frames, check_shape
from mastotherm.io.images.planck import Calibration

SIGNATURE = b"FFF\0"

Records = dict[int, slice]

_RAW_DATA, _CAMERA_INFO = 0x01, 0x20
_MOST_RECORDS = 1024
_FLOATS = {
    "emissivity": 0x20,
    "distance": 0x24,
    "reflected": 0x28,
    "air": 0x2C,
    "window": 0x30,
    "window_transmission": 0x34,
    "humidity": 0x3C,
    "planck_r1": 0x58,
    "planck_b": 0x5C,
    "planck_f": 0x60,
    "alpha1": 0x70,
    "alpha2": 0x74,
    "beta1": 0x78,
    "beta2": 0x7C,
    "x": 0x80,
    "planck_r2": 0x30C,
}
_PLANCK_O, _MODEL, _TIME = 0x308, slice(0xD4, 0xF4), 0x384
_CLOCK_WAS_SET = datetime.datetime(2000, 2, 1)  # an unset clock starts in 1970 or on 2000-01-01


def read_sequence(data: Data, options: ImageOptions) -> Frames:
    frames: list[Records] = []
    start = 0
    with decoding("FLIR file"):
        while start >= 0:
            records, end = _directory(data, start)
            frames.append(records)
            check_frames(len(frames))
            start = data.find(SIGNATURE, end)
    return [partial(_frame, data, records, options, "FLIR FFF") for records in frames]


def read_jpeg(segments: Iterable[tuple[str, bytes]], options: ImageOptions) -> Frames:
    """The frame in a JPEG's application segments, or none if it has no raw thermal image."""
    parts = [part for name, part in segments if name == "APP1" and part.startswith(b"FLIR\0")]
    if not parts:
        return []
    if [part[6] for part in parts] != list(range(parts[0][7] + 1)):
        raise ReadError("part of its FLIR data is missing.")
    data = b"".join(part[8:] for part in parts)
    records, _ = _directory(data, 0)
    return [partial(_frame, data, records, options, "FLIR JPEG")] if _RAW_DATA in records else []


def _directory(data: Data, start: int) -> tuple[Records, int]:
    """Where each kind of record lies, and where the frame ends."""
    header = data[start : start + 32]
    order = ">" if 100 <= int.from_bytes(header[20:24]) < 200 else "<"
    version, offset, count = struct.unpack_from(f"{order}3I", header, 20)
    if not (header.startswith(SIGNATURE) and 100 <= version < 200 and count <= _MOST_RECORDS):
        raise ReadError("its FLIR header is damaged.")
    end = start + max(offset, len(header)) + 32 * count
    records: Records = {}
    for kind, first, length in struct.iter_unpack(f"{order}H10x2I12x", data[start + offset : end]):
        if kind:
            records.setdefault(kind, slice(start + first, start + first + length))
            end = max(end, start + first + length)
    if end > len(data):
        raise ReadError("its FLIR data stop short. The file looks cut off.")
    return records, end


def _frame(data: Data, records: Records, options: ImageOptions, format: str) -> Thermogram:
    if not {_RAW_DATA, _CAMERA_INFO} <= records.keys():
        raise ReadError("its FLIR data lack the raw image or the calibration.")
    with decoding("FLIR data"):
        camera = data[records[_CAMERA_INFO]]
        celsius = _calibration(camera, options).celsius(_counts(data[records[_RAW_DATA]]))
    model = camera[_MODEL].partition(b"\0")[0].decode("ascii", "replace")
    return Thermogram(celsius, format=format, camera=model or None, time=_time(camera))


def _byte_order(record: bytes) -> str:
    """Each record has its own, shown by how it writes the number 2."""
    return "<" if record.startswith(b"\2\0") else ">"


def _counts(record: bytes) -> NDArray[np.uint16]:
    order = _byte_order(record)
    columns, rows = struct.unpack_from(f"{order}2H", record, 2)
    check_shape(rows, columns)
    payload = record[32:]
    if not payload.startswith(b"\x89PNG"):
        if len(payload) < 2 * rows * columns:
            raise ReadError("its raw image is cut off, or compressed in a way other than PNG.")
        return (
            np.frombuffer(payload, f"{order}u2", rows * columns).reshape(rows, -1).astype(np.uint16)
        )
    with Image.open(io.BytesIO(payload), formats=["PNG"]) as png:
        if png.size != (columns, rows) or png.mode != "I;16":
            raise ReadError("its raw image is not the 16-bit PNG that its header describes.")
        counts = np.asarray(png, np.uint16)
    # Most cameras swap the PNG's bytes, some do not, and none says. The wrong order is far rougher.
    return min(counts, counts.byteswap(), key=lambda each: abs(np.diff(each.astype(int))).sum())


def _calibration(record: bytes, options: ImageOptions) -> Calibration:
    order = _byte_order(record)
    calibration = Calibration(
        planck_o=struct.unpack_from(f"{order}i", record, _PLANCK_O)[0],
        **{name: struct.unpack_from(f"{order}f", record, at)[0] for name, at in _FLOATS.items()},
    )
    return replace(
        calibration,
        emissivity=options.emissivity or calibration.emissivity,
        reflected=calibration.reflected
        if options.reflected is None
        else options.reflected + KELVIN,
    )


def _time(record: bytes) -> datetime.datetime | None:
    if len(record) < _TIME + 10:
        return None
    seconds, _, minutes_west = struct.unpack_from(f"{_byte_order(record)}IIh", record, _TIME)
    time = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds - 60 * minutes_west)
    return time if time >= _CLOCK_WAS_SET else None
