"""Whatever is done to a file, it gives finite values or a clear error."""

import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from mastotherm import MastothermError
from tests.readers.made import encoded, fff, radiometric_jpeg
from tests.readers.test_arrays_and_pictures import saved, tiff
from tests.readers.test_flir import CELSIUS
from tests.readers.test_matrix import SPELLINGS

SOUND = {
    "fff": fff(CELSIUS),
    "seq": fff(CELSIUS, order=">", payload="png") * 2,
    "jpeg": radiometric_jpeg(fff(CELSIUS, payload="swapped png")),
    "npy": saved(np.save, CELSIUS[:6, :6]),
    "tiff": tiff(CELSIUS[:9, :9], compression="zlib"),
    "png": encoded(Image.fromarray(CELSIUS.astype(np.uint8)), "PNG"),
    **{
        name: SPELLINGS[name].encode() for name in ("decimal commas", "frame cell", "InfraTec", "R")
    },
    "UTF-16": SPELLINGS["UTF-16"],
}


def damaged(content, rng):
    data = bytearray(content)
    at = int(len(data) * rng.random() ** 2)  # mostly near the start, where the headers are
    match rng.integers(4):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + rng.integers(1, 40)]
        case 2:
            data[at : at + 4] = rng.choice([b"\xff" * 4, b"\x7f\xff\xff\xff", b"\n,\n;", b"-e+."])
        case 3:
            for position in rng.integers(min(len(data), 1300), size=3):
                data[position] = rng.integers(256)
    return bytes(data)


@pytest.mark.parametrize("kind", SOUND)
@pytest.mark.parametrize("rounds", [400, pytest.param(10_000, marks=pytest.mark.slow)])
def test_fuzz(read, kind, rounds):
    rng, refused = np.random.default_rng(rounds), 0
    for _ in range(rounds):
        try:
            values = read(damaged(SOUND[kind], rng)).values
        except MastothermError:
            refused += 1
        else:
            assert (values.ndim, values.dtype) == (2, np.float32)
            assert np.isfinite(values).all()
    assert refused > rounds / 10


def png_claiming(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    return SOUND["png"][:12] + header + struct.pack(">I", zlib.crc32(header)) + SOUND["png"][33:]


def tiff_claiming(side):
    file = io.BytesIO(SOUND["tiff"])
    with tifffile.TiffFile(file) as opened:
        for tag in ("ImageWidth", "ImageLength"):
            opened.pages[0].tags[tag].overwrite(side)
    return file.getvalue()


UNDER_A_CAP = """
import resource, sys
from mastotherm import MastothermError, read_thermogram
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 200 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_thermogram(path)
    except MastothermError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_limits_refuse_before_allocating(tmp_path):
    oversized = {
        "pixels.fff": fff(CELSIUS, claimed_shape=(60_000, 60_000)),
        "frames.seq": fff(CELSIUS[:2, :2]) * 1001,
        "pixels.png": png_claiming(12_000),
        "bomb.png": png_claiming(900_000),
        "pixels.tiff": tiff_claiming(60_000),
        "pixels.npy": SOUND["npy"].replace(b"(6, 6), }" + b" " * 8, b"(90000, 90000), }"),
        "frames.csv": b"Frame 1,1,2,3,4\n" * 1001,
        "wide.txt": b"1 " * 18_000_000,
        "long.txt": b"33.3 " * 14_000_000,
        "huge.seq": b"FFF\0",
    }
    for name, content in oversized.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "huge.seq").open("r+b") as file:
        file.truncate(3 * 2**30)
    command = [sys.executable, "-c", UNDER_A_CAP, *oversized]
    messages = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [line.partition(":")[0] for line in messages if "limit" in line] == list(oversized)
