"""FLIR's FFF container: alone (`.fff`), in a row (`.seq`), or spread over a JPEG's segments.

A frame has a header, a directory of records, and the records. ExifTool's table of FLIR tags
documents the offsets. The raw counts become temperatures by Planck's law.
"""

import datetime
import io
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Floats, Thermogram
from mastotherm.io.images.common import KELVIN, Data, Frames, check_shape

SIGNATURE = b"FFF\0"

Records = dict[int, slice]

_RAW_DATA, _CAMERA_INFO = 0x01, 0x20
_MAX_RECORDS = 1024
_PLANCK_O, _MODEL, _TIME = 0x308, slice(0xD4, 0xF4), 0x384
_CLOCK_WAS_SET = datetime.datetime(2000, 2, 1)  # an unset clock starts in 1970 or on 2000-01-01
_SATURATION = (6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587)  # log of water in saturated air, by °C


def read_sequence(data: Data, options: ImageOptions) -> Frames:
    """Read the frames of an `.fff` or `.seq` file."""
    frames: list[Records] = []
    start = 0
    with decoding("FLIR file"):
        while start >= 0:
            records, end = _directory(data, start)
            frames.append(records)
            check_shape(frames=len(frames))
            start = data.find(SIGNATURE, end)
    return [partial(_frame, data, records, options, "FLIR FFF") for records in frames]


def read_jpeg(segments: Iterable[tuple[str, bytes]], options: ImageOptions) -> Frames:
    """Read the frame in a JPEG's application segments, or none if it has no raw thermal image."""
    parts = [part for name, part in segments if name == "APP1" and part.startswith(b"FLIR\0")]
    if not parts:
        return []
    if [part[6] for part in parts] != list(range(parts[0][7] + 1)):
        raise ReadError("part of its FLIR data is missing.")
    data = b"".join(part[8:] for part in parts)
    records, _ = _directory(data, 0)
    return [partial(_frame, data, records, options, "FLIR JPEG")] if _RAW_DATA in records else []


def _directory(data: Data, start: int) -> tuple[Records, int]:
    """Return where each kind of record lies, and where the frame ends."""
    header = data[start : start + 32]
    order = ">" if 100 <= int.from_bytes(header[20:24]) < 200 else "<"
    version, offset, count = struct.unpack_from(f"{order}3I", header, 20)
    if not (header.startswith(SIGNATURE) and 100 <= version < 200 and count <= _MAX_RECORDS):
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
        celsius = Calibration.read(camera, options).celsius(_counts(data[records[_RAW_DATA]]))
    model = camera[_MODEL].partition(b"\0")[0].decode("ascii", "replace")
    return Thermogram(celsius, format=format, camera=model or None, time=_time(camera))


def _byte_order(record: bytes) -> str:
    """Return a record's own byte order, shown by how it writes the number 2."""
    return "<" if record.startswith(b"\2\0") else ">"


def _counts(record: bytes) -> NDArray[np.uint16]:
    order = _byte_order(record)
    columns, rows = struct.unpack_from(f"{order}2H", record, 2)
    check_shape(rows, columns)
    payload = record[32:]
    if not payload.startswith(b"\x89PNG"):
        if len(payload) < 2 * rows * columns:
            raise ReadError("its raw image is cut off, or compressed in a way other than PNG.")
        raw = np.frombuffer(payload, f"{order}u2", rows * columns)
        return raw.reshape(rows, -1).astype(np.uint16)
    with Image.open(io.BytesIO(payload), formats=["PNG"]) as png:
        if png.size != (columns, rows) or png.mode != "I;16":
            raise ReadError("its raw image is not the 16-bit PNG that its header describes.")
        counts = np.asarray(png, np.uint16)
    # Most cameras swap the PNG's bytes, some do not, and none says. The wrong order is far rougher.
    return min(counts, counts.byteswap(), key=lambda each: abs(np.diff(each.astype(int))).sum())


def _time(record: bytes) -> datetime.datetime | None:
    if len(record) < _TIME + 10:
        return None
    seconds, _, minutes_west = struct.unpack_from(f"{_byte_order(record)}IIh", record, _TIME)
    time = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds - 60 * minutes_west)
    return time if time >= _CLOCK_WAS_SET else None


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The scene as the camera was told it (kelvin, metres), and the camera's own constants."""

    emissivity: float = field(metadata={"offset": 0x20})
    distance: float = field(metadata={"offset": 0x24})
    reflected: float = field(metadata={"offset": 0x28})
    air: float = field(metadata={"offset": 0x2C})
    window: float = field(metadata={"offset": 0x30})
    window_transmission: float = field(metadata={"offset": 0x34})
    humidity: float = field(metadata={"offset": 0x3C})
    planck_r1: float = field(metadata={"offset": 0x58})
    planck_r2: float = field(metadata={"offset": 0x30C})
    planck_b: float = field(metadata={"offset": 0x5C})
    planck_f: float = field(metadata={"offset": 0x60})
    planck_o: int
    alpha1: float = field(metadata={"offset": 0x70})
    alpha2: float = field(metadata={"offset": 0x74})
    beta1: float = field(metadata={"offset": 0x78})
    beta2: float = field(metadata={"offset": 0x7C})
    x: float = field(metadata={"offset": 0x80})

    @classmethod
    def read(cls, record: bytes, options: ImageOptions) -> Self:
        """Read a camera record. The options may override two of its values."""
        order = _byte_order(record)
        (planck_o,) = struct.unpack_from(f"{order}i", record, _PLANCK_O)
        floats = {
            each.name: struct.unpack_from(f"{order}f", record, each.metadata["offset"])[0]
            for each in fields(cls)
            if each.metadata
        }
        if options.emissivity:
            floats["emissivity"] = options.emissivity
        if options.reflected is not None:
            floats["reflected"] = options.reflected + KELVIN
        return cls(planck_o=planck_o, **floats)

    def celsius(self, counts: NDArray[np.uint16]) -> Floats:
        """Take away what the surroundings, the air and any window add, and invert Planck's law."""
        with np.errstate(all="ignore"):
            through_air, through_window = self._air_transmission(), self.window_transmission or 1
            reflection = (1 - self.emissivity) * self._signal(self.reflected)
            stray = through_air * reflection + (1 - through_air) * self._signal(self.air)
            if through_window < 1:
                stray = through_window * stray + (1 - through_window) * self._signal(self.window)
            levels = np.arange(counts.min(), int(counts.max()) + 1) + self.planck_o
            signal = (levels - stray) / (self.emissivity * through_air * through_window)
            ratio = self.planck_r1 / (self.planck_r2 * np.maximum(signal, 1))  # dead pixels read 0
            table = (self.planck_b / np.log(ratio + self.planck_f) - KELVIN).astype(np.float32)
        if not (0 < self.emissivity <= 1 and ((table > -KELVIN) & (table < 5000)).all()):
            raise ReadError("its FLIR calibration is damaged, and gives no temperatures.")
        celsius: Floats = table[counts - counts.min()]
        return celsius

    def _signal(self, kelvin: float) -> np.float64:
        """Return a black body's counts, without the sensor's offset."""
        exponential = np.exp(np.divide(self.planck_b, kelvin))
        return np.float64(self.planck_r1 / (self.planck_r2 * (exponential - self.planck_f)))

    def _air_transmission(self) -> np.float64:
        """Return the transmission over the whole distance as one path, as FLIR's software does."""
        humidity = self.humidity / 100 if self.humidity > 2 else self.humidity  # some store percent
        saturation = np.exp(np.polyval(_SATURATION, self.air - KELVIN))
        water, path = np.sqrt(humidity * saturation), np.sqrt(self.distance)
        first = np.exp(-path * (self.alpha1 + self.beta1 * water))
        second = np.exp(-path * (self.alpha2 + self.beta2 * water))
        return np.float64(self.x * first + (1 - self.x) * second)
