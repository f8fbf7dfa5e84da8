"""Files made from known temperatures, FLIR's by the radiometric equation run forwards."""

import io
import struct

import imagecodecs
import numpy as np
import openpyxl
import scipy.io
from PIL import Image

R1, R2, B, F, OFFSET = 14000.0, 0.0125, 1400.0, 1.0, -7000
SECONDS = 1_600_000_000  # 2020-09-13, 12:26 UTC


def black_body(celsius):
    return R1 / (R2 * (np.exp(B / (celsius + 273.15)) - F))


def encoded(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def fff(celsius, *, order="<", payload="raw", emissivity=0.9, claimed_shape=None, told=()):
    """At a distance of 0, so that the air adds nothing; the room reflects 20 °C.

    ``told`` has floats for the camera's record, by their offsets.
    """
    signal = emissivity * black_body(celsius) + (1 - emissivity) * black_body(20)
    counts = np.rint(signal - OFFSET).astype(np.uint16)
    pixels = {
        "raw": counts.astype(f"{order}u2").tobytes(),
        "png": encoded(Image.fromarray(counts), "PNG"),
        "swapped png": encoded(Image.fromarray(counts.byteswap()), "PNG"),
        "jpeg-ls": bytes(imagecodecs.jpegls_encode(counts)),
    }[payload]
    raw = struct.pack(f"{order}3H26x", 2, *(claimed_shape or counts.shape)[::-1]) + pixels
    camera = bytearray(0x400)
    for offset, layout, values in (
        (0, "H", [2]),
        (0x20, "8f", [emissivity, 0, 293.15, 293.15, 293.15, 1, 0, 0.5]),
        (0x58, "3f", [R1, B, F]),
        (0x70, "5f", [0.0066, 0.0126, -0.0023, -0.0067, 1.9]),
        (0xD4, "32s", [b"Test camera"]),
        (0x308, "if", [OFFSET, R2]),
        (0x384, "IIh", [SECONDS, 250, -12 * 60]),
        *((offset, "f", [value]) for offset, value in dict(told).items()),
    ):
        struct.pack_into(order + layout, camera, offset, *values)
    header = b"FFF\0" + struct.pack(f"{order}16x3I32x", 100, 64, 2)
    entries = [(0x20, 128, len(camera)), (0x01, 128 + len(camera), len(raw))]
    return header + b"".join(struct.pack(f"{order}H10x2I12x", *e) for e in entries) + camera + raw


def irb(*frames, compression=0, claimed_shape=None):
    """A second apart, from noon on 2020-09-13. A count is 1/128 K above 200 K."""
    directory, blocks = b"", b""
    for number, celsius in enumerate(frames):
        block = bytearray(1728)
        struct.pack_into("<4H", block, 0, 2, compression, *(claimed_shape or celsius.shape)[::-1])
        struct.pack_into("<256f", block, 60, *range(200, 712, 2))
        struct.pack_into("<d", block, 1624, 44087.5 + number / 86400)
        block += np.rint((celsius + 73.15) * 128).astype("<u2").tobytes()
        start = 64 + 32 * len(frames) + len(blocks)
        directory += struct.pack("<5I12x", 1, 100, number, start, len(block))
        blocks += block
    return b"\xffIRB\0VARIOCAM" + struct.pack("<8x3I31x", 100, 64, len(frames)) + directory + blocks


def mat(compressed=True, **variables):
    scipy.io.savemat(file := io.BytesIO(), variables, do_compression=compressed)
    return file.getvalue()


def xlsx(hidden=(), **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append([None if cell != cell else cell for cell in row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def radiometric_jpeg(frame):
    """With a visible picture of another size."""
    parts = [frame[start : start + 1500] for start in range(0, len(frame), 1500)]
    segments = (
        b"\xff\xe1" + struct.pack(">H5s3B", len(part) + 10, b"FLIR", 1, n, len(parts) - 1) + part
        for n, part in enumerate(parts)
    )
    visible = encoded(Image.new("RGB", (20, 30), "red"), "JPEG")
    return visible[:2] + b"".join(segments) + visible[2:]
