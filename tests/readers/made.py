"""FLIR files made from known temperatures, by the radiometric equation run forwards."""

import io
import struct

import numpy as np
from PIL import Image

R1, R2, B, F, OFFSET = 14000.0, 0.0125, 1400.0, 1.0, -7000
SECONDS = 1_600_000_000  # 2020-09-13, 12:26 UTC


def black_body(celsius):
    return R1 / (R2 * (np.exp(B / (celsius + 273.15)) - F))


def encoded(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def fff(celsius, *, order="<", payload="raw", emissivity=0.9, claimed_shape=None):
    """At a distance of 0, so that the air adds nothing; the room reflects 20 °C."""
    signal = emissivity * black_body(celsius) + (1 - emissivity) * black_body(20)
    counts = np.rint(signal - OFFSET).astype(np.uint16)
    pixels = {
        "raw": counts.astype(f"{order}u2").tobytes(),
        "png": encoded(Image.fromarray(counts), "PNG"),
        "swapped png": encoded(Image.fromarray(counts.byteswap()), "PNG"),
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
        (0x384, "IIh", [SECONDS, 0, -12 * 60]),
    ):
        struct.pack_into(order + layout, camera, offset, *values)
    header = b"FFF\0" + struct.pack(f"{order}16x3I32x", 100, 64, 2)
    entries = [(0x20, 128, len(camera)), (0x01, 128 + len(camera), len(raw))]
    return header + b"".join(struct.pack(f"{order}H10x2I12x", *e) for e in entries) + camera + raw


def radiometric_jpeg(frame):
    """With a visible picture of another size."""
    parts = [frame[start : start + 1500] for start in range(0, len(frame), 1500)]
    segments = (
        b"\xff\xe1" + struct.pack(">H5s3B", len(part) + 10, b"FLIR", 1, n, len(parts) - 1) + part
        for n, part in enumerate(parts)
    )
    visible = encoded(Image.new("RGB", (20, 30), "red"), "JPEG")
    return visible[:2] + b"".join(segments) + visible[2:]
