"""FLIR's FFF container: alone (`.fff`), in a row (`.seq`, `.csq`), or in a JPEG's segments.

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

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mastotherm.core.errors import ReadError, decoding
from mastotherm.core.options import SCENE, ImageOptions, StoredUnit, flag
from mastotherm.core.types import Floats, Thermogram, Unit
from mastotherm.io.images.common import CLOCK_WAS_SET, EXPORT_AGAIN, Data, Frames, check_shape
from mastotherm.io.images.units import KELVIN, as_grey, calibrated, unused

SIGNATURE = b"FFF\0"

Records = dict[int, slice]

_RAW_DATA, _CAMERA_INFO = 0x01, 0x20
_MAX_RECORDS = 1024
_PADDING = 8  # bytes at most
_PLANCK_O, _MODEL, _TIME = 0x308, slice(0xD4, 0xF4), 0x384
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_SATURATION = (6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587)  # log of water in saturated air, by °C
_AS_TEXT = "Export its temperatures as CSV with FLIR's software."
#: For each option: what it sets, the range that a camera can rightly be told, and a usual value.
_SETTINGS = {
    "emissivity": ("an emissivity of {:.3g}", 0.01, 1, 0.98),
    "reflected": ("a reflected temperature of {:.4g} °C", -60, 60, 22),
    "distance": ("a distance of {:.4g} m", 0, 10_000, 1),
    "humidity": ("a humidity of {:.4g} %", 0, 100, 50),
    "air_temperature": ("an air temperature of {:.4g} °C", -60, 60, 22),
    "window_transmission": ("a window transmission of {:.3g}", 0.01, 1, 1),
    "window_temperature": ("a window temperature of {:.4g} °C", -60, 60, 22),
}


def is_radiometric(thermogram: Thermogram) -> bool:
    """Tell whether its temperatures were computed from a raw FLIR image."""
    return (thermogram.format or "").startswith("FLIR") and thermogram.unit is Unit.CELSIUS


def read_sequence(data: Data, options: ImageOptions) -> Frames:
    """Read the frames of an `.fff`, `.seq` or `.csq` file."""
    frames: list[Records] = []
    start = 0
    with decoding("FLIR file"):
        while start >= 0:
            records, end = directory_at(data, start)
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
        raise ReadError(
            "part of its FLIR data is missing.\nUse the camera's own file, not an edited copy."
        )
    data = b"".join(part[8:] for part in parts)
    records, _ = directory_at(data, 0)
    return [partial(_frame, data, records, options, "FLIR JPEG")] if _RAW_DATA in records else []


def directory_at(data: Data, start: int) -> tuple[Records, int]:
    """Return where each kind of record lies, and where the frame ends."""
    header = data[start : start + 32]
    order = ">" if 100 <= int.from_bytes(header[20:24]) < 200 else "<"
    version, offset, count = struct.unpack_from(f"{order}3I", header, 20)
    if not (header.startswith(SIGNATURE) and 100 <= version < 200 and count <= _MAX_RECORDS):
        raise ReadError(f"its FLIR header is damaged.\n{EXPORT_AGAIN}")
    end = start + max(offset, len(header)) + 32 * count
    records: Records = {}
    for kind, first, length in struct.iter_unpack(f"{order}H10x2I12x", data[start + offset : end]):
        if kind:
            records.setdefault(kind, slice(start + first, start + first + length))
            end = max(end, start + first + length)
    # A compressed image that has its end marker is whole, even without the padding behind it.
    if end > len(data) + _PADDING * (data[-2:] == _JPEG_END):
        raise ReadError(f"its FLIR data stop short.\nThe file looks cut off. {EXPORT_AGAIN}")
    return records, end


def _frame(data: Data, records: Records, options: ImageOptions, format: str) -> Thermogram:
    if not {_RAW_DATA, _CAMERA_INFO} <= records.keys():
        raise ReadError(f"its FLIR data lack the raw image or the calibration.\n{_AS_TEXT}")
    with decoding("FLIR data"):
        camera, counts = data[records[_CAMERA_INFO]], _counts(data[records[_RAW_DATA]])
        calibration = Calibration.read(camera, options)
        if mistake := calibration.mistake(options):
            if options.unit == StoredUnit.GREY:  # a picture needs no settings
                return as_grey(counts.astype(np.float32), format)
            raise ReadError(mistake)
        celsius = calibration.celsius(counts)
    model = camera[_MODEL].partition(b"\0")[0].decode("ascii", "replace")
    thermogram = Thermogram(celsius, format=format, camera=model or None, time=_time(camera))
    idle = ["window_temperature"] * (calibration.window_transmission == 1)
    return unused(calibrated(thermogram, options), options, idle, "the window's transmission is 1")


def _byte_order(record: bytes) -> str:
    """Return a record's own byte order, shown by how it writes the number 2."""
    return "<" if record.startswith(b"\2\0") else ">"


def _counts(record: bytes) -> NDArray[np.uint16]:
    order = _byte_order(record)
    columns, rows = struct.unpack_from(f"{order}2H", record, 2)
    check_shape(rows, columns)
    payload = record[32:]
    if payload.startswith(_JPEG_START):
        # With a place to decode into, no size that the stream claims is allocated.
        counts = np.empty((rows, columns), np.uint16)
        imagecodecs.jpegls_decode(payload, out=counts)
        return counts
    if not payload.startswith(b"\x89PNG"):
        if len(payload) < 2 * rows * columns:
            raise ReadError(f"its raw image is cut off, or neither PNG nor JPEG-LS.\n{_AS_TEXT}")
        raw = np.frombuffer(payload, f"{order}u2", rows * columns)
        return raw.reshape(rows, -1).astype(np.uint16)
    with Image.open(io.BytesIO(payload), formats=["PNG"]) as png:
        if png.size != (columns, rows) or png.mode != "I;16":
            raise ReadError(f"its raw image is not the PNG that its header describes.\n{_AS_TEXT}")
        counts = np.asarray(png, np.uint16)
    # Most cameras swap the PNG's bytes, some do not, and none says. The wrong order is far rougher.
    return min(counts, counts.byteswap(), key=lambda each: abs(np.diff(each.astype(int))).sum())


def _time(record: bytes) -> datetime.datetime | None:
    if len(record) < _TIME + 10:
        return None
    seconds, fraction, minutes_west = struct.unpack_from(f"{_byte_order(record)}IIh", record, _TIME)
    time = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds - 60 * minutes_west)
    time += datetime.timedelta(milliseconds=fraction & 0xFFFF)
    return time if time >= CLOCK_WAS_SET else None


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The scene as the camera was told it (°C, metres, per cent), and its own constants."""

    emissivity: float = field(metadata={"offset": 0x20})
    distance: float = field(metadata={"offset": 0x24})
    reflected: float = field(metadata={"offset": 0x28})
    air_temperature: float = field(metadata={"offset": 0x2C})
    window_temperature: float = field(metadata={"offset": 0x30})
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
        """Read a camera record. The options replace what the camera was told."""
        order = _byte_order(record)
        (planck_o,) = struct.unpack_from(f"{order}i", record, _PLANCK_O)
        floats = {
            each.name: struct.unpack_from(f"{order}f", record, each.metadata["offset"])[0]
            for each in fields(cls)
            if each.metadata
        }
        for name in ("reflected", "air_temperature", "window_temperature"):
            floats[name] -= KELVIN
        floats["humidity"] *= 1 if floats["humidity"] > 2 else 100  # most store a fraction
        floats["window_transmission"] = floats["window_transmission"] or 1
        given = {name: value for name in SCENE if (value := getattr(options, name)) is not None}
        return cls(planck_o=planck_o, **floats | given)

    def mistake(self, options: ImageOptions) -> str | None:
        """Name the camera's settings that cannot be right, if they affect the temperatures."""
        idle = {
            "reflected": self.emissivity == 1,
            "humidity": self.distance == 0,
            "air_temperature": self.distance == 0,
            "window_temperature": self.window_transmission == 1,
        }
        wrong = {
            f"{flag(name)} {usual}": text.format(getattr(self, name))
            for name, (text, low, high, usual) in _SETTINGS.items()
            if getattr(options, name) is None
            and not (idle.get(name) or low <= getattr(self, name) <= high)
        }
        if not wrong:
            return None
        return (
            f"the camera was set to {' and '.join(wrong.values())}, which cannot be right.\n"
            f"Give the true setting, as in {' '.join(wrong)}."
        )

    def celsius(self, counts: NDArray[np.uint16]) -> Floats:
        """Take away what the surroundings, the air and any window add, and invert Planck's law."""
        with np.errstate(all="ignore"):
            through_air, through_window = self._air_transmission(), self.window_transmission
            reflection = (1 - self.emissivity) * self._signal(self.reflected)
            stray = through_air * reflection + (1 - through_air) * self._signal(
                self.air_temperature
            )
            if through_window < 1:
                stray = through_window * stray + (1 - through_window) * self._signal(
                    self.window_temperature
                )
            levels = np.arange(counts.min(), int(counts.max()) + 1) + self.planck_o
            signal = (levels - stray) / (self.emissivity * through_air * through_window)
            ratio = self.planck_r1 / (self.planck_r2 * np.maximum(signal, 1))  # dead pixels read 0
            table = (self.planck_b / np.log(ratio + self.planck_f) - KELVIN).astype(np.float32)
        if not ((table > -KELVIN) & (table < 5000)).all():
            raise ReadError(
                "its FLIR calibration gives no temperatures.\nIf you gave options such as "
                f"--emissivity or --distance, check them. If not, it is damaged. {_AS_TEXT}"
            )
        celsius: Floats = table[counts - counts.min()]
        return celsius

    def _signal(self, celsius: float) -> np.float64:
        """Return a black body's counts, without the sensor's offset."""
        exponential = np.exp(np.divide(self.planck_b, celsius + KELVIN))
        return np.float64(self.planck_r1 / (self.planck_r2 * (exponential - self.planck_f)))

    def _air_transmission(self) -> np.float64:
        """Return the transmission over the whole distance as one path, as FLIR's software does."""
        if not self.distance:
            return np.float64(1)
        saturation = np.exp(np.polyval(_SATURATION, self.air_temperature))
        water, path = np.sqrt(self.humidity / 100 * saturation), np.sqrt(self.distance)
        first = np.exp(-path * (self.alpha1 + self.beta1 * water))
        second = np.exp(-path * (self.alpha2 + self.beta2 * water))
        return np.float64(self.x * first + (1 - self.x) * second)
