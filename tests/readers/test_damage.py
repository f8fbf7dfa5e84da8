"""Whatever is done to a file, it gives finite values or a clear error."""

import io
import struct
import subprocess
import sys
import zipfile
import zlib
from functools import partial

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from mastotherm import MastothermError
from tests.readers.made import encoded, fff, irb, mat, radiometric_jpeg, xlsx
from tests.readers.test_arrays_and_pictures import saved, tiff
from tests.readers.test_flir import CELSIUS
from tests.readers.test_matrix import SPELLINGS

SQUARE = np.resize(CELSIUS, (32, 32)).round(1)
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
MORE = {
    "csq": fff(CELSIUS, payload="jpeg-ls") * 2,
    "irb": irb(CELSIUS[:9, :9]),
    "mat": mat(age=54, T=SQUARE),
    "mat 6": mat(compressed=False, T=SQUARE.astype(np.uint8)),
    "xlsx": xlsx(T=SQUARE.tolist()),
    "stack": saved(np.save, np.dstack([CELSIUS[:8, :8] + n for n in range(3)])),
    "ImageJ": tiff(
        np.stack([SQUARE[:12, :12].astype(np.uint8)] * 2),
        imagej=True,
        truncate=True,
        metadata={"cf": 0, "c0": 1, "c1": 1, "vunit": "C"},
    ),
    "RGB png": imagecodecs.png_encode(np.dstack([SQUARE.astype(np.uint16)] * 3)),
    "gaps": (",,,,,,,\n" * 3 + ",,,,31 C,32 C,33 C,34 C\n" * 6).encode(),
}


def with_sheet(change):
    """The workbook with other XML for its sheet, and checksums that fit."""
    source = zipfile.ZipFile(io.BytesIO(MORE["xlsx"]))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name in source.namelist():
            book.writestr(name, (change if "sheet1" in name else bytes)(source.read(name)))
    return file.getvalue()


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


@pytest.mark.parametrize("kind", [*SOUND, *MORE, "sheet"])
@pytest.mark.parametrize("rounds", [400, pytest.param(10_000, marks=pytest.mark.slow)])
def test_fuzz(read, kind, rounds):
    rng, refused = np.random.default_rng(rounds), 0
    rounds //= 1 if kind in SOUND else 4
    for _ in range(rounds):
        if kind == "sheet":
            content = with_sheet(lambda xml: damaged(xml, rng))
        else:
            content = damaged((SOUND | MORE)[kind], rng)
        try:
            values = read(content).values
        except MastothermError:
            refused += 1
        else:
            assert (values.ndim, values.dtype) == (2, np.float32)
            assert np.isfinite(values).all()
    assert refused > rounds / 10


@pytest.mark.parametrize("layout", [{"rowsperstrip": 8}, {"tile": (16, 16)}, {"planarconfig": 1}])
@pytest.mark.parametrize("compression", [None, "lzw", "packbits"])
def test_the_missing_pixels_of_a_cut_off_tiff_are_never_filled_in(read, layout, compression):
    square = SQUARE.astype(np.float32)
    numbers = np.dstack([square, square + 1]) if "planarconfig" in layout else square
    content = tiff(numbers, photometric="minisblack", compression=compression, **layout)
    assert (read(content, frame=0).values == square).all()
    for end in range(len(content) // 2, len(content) - 4, 37):
        with pytest.raises(MastothermError, match="cut off"):
            read(content[:end], frame=0)


def test_a_strip_that_ends_early_within_a_whole_tiff_is_refused(read):
    file = io.BytesIO(tiff(SQUARE.astype(np.float32), compression="lzw"))
    with tifffile.TiffFile(file) as opened:
        sizes = opened.pages[0].tags["StripByteCounts"]
        sizes.overwrite(sizes.value[0] // 2)
    with pytest.raises(MastothermError, match="pixels are missing"):
        read(file.getvalue())


def pillow_stack(film):
    first, *rest = map(Image.fromarray, film)
    return encoded(first, "TIFF", save_all=True, append_images=rest, compression="tiff_lzw")


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
@pytest.mark.parametrize(
    "write",
    [
        partial(tiff, ome=True, metadata={"axes": "TYX"}),
        partial(tiff, metadata=None),
        pillow_stack,
    ],
    ids=["OME", "plain", "Pillow"],
)
def test_a_stack_that_lost_its_last_pages_is_refused(read, write, dtype, capfd):
    film = np.array([SQUARE + frame for frame in range(6)], dtype)
    content = write(film)
    assert (read(content, frame=5).values == film[5]).all()
    for end in range(len(content) // 4, len(content) * 3 // 4, 101):
        with pytest.raises(MastothermError, match="cut off"):
            read(content[:end], frame=0)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("save", [np.save, tifffile.imwrite])
def test_the_zeros_of_an_interrupted_copy_are_refused_but_a_margin_or_background_is_not(read, save):
    square = SQUARE.astype(np.float32)
    with pytest.raises(MastothermError, match="last rows are all 0"):
        read(saved(save, square)[:-1000] + bytes(1000))
    for margins in ((0, 5), (0, 0)), ((0, 5), (0, 3)), ((5, 5), (3, 3)):
        assert (read(saved(save, padded := np.pad(square, margins))).values == padded).all()


@pytest.mark.parametrize("compression", ["png", "jpeg2000"])
def test_a_tiff_picture_in_a_compression_that_pillow_lacks_is_not_damaged(read, compression):
    grey = SQUARE.astype(np.uint8)
    assert (read(tiff(grey, compression=compression)).values == grey).all()


def png_claiming(side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    return SOUND["png"][:12] + header + struct.pack(">I", zlib.crc32(header)) + SOUND["png"][33:]


def tiff_claiming(side):
    file = io.BytesIO(SOUND["tiff"])
    with tifffile.TiffFile(file) as opened:
        for tag in ("ImageWidth", "ImageLength"):
            opened.pages[0].tags[tag].overwrite(side)
    return file.getvalue()


def mat_claiming(*shape):
    small = (32, 33, 2)[: len(shape)]
    sizes = (struct.pack(f"<{len(shape)}i", *each) for each in (small, shape))
    return mat(compressed=False, T=np.zeros(small)).replace(*sizes)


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
        "pixels.csq": fff(CELSIUS, payload="jpeg-ls", claimed_shape=(60_000, 60_000)),
        "pixels.irb": irb(CELSIUS, claimed_shape=(60_000, 60_000)),
        "frames.irb": irb(*[CELSIUS[:2, :2]] * 1001),
        "pixels.mat": mat_claiming(60_000, 60_000),
        "frames.mat": mat_claiming(4000, 4000, 900),
        "frames.tif": MORE["ImageJ"].replace(b"images=2\nchannels=2", b"images=99999999\na=2"),
        "corner.xlsx": with_sheet(lambda xml: xml.replace(b'"AF32"', b'"XFD1048576"')),
        "bomb.xlsx": with_sheet(lambda xml: xml + bytes(129 * 2**20)),
    }
    for name, content in oversized.items():
        (tmp_path / name).write_bytes(content)
    with (tmp_path / "huge.seq").open("r+b") as file:
        file.truncate(3 * 2**30)
    command = [sys.executable, "-c", UNDER_A_CAP, *oversized]
    messages = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [line.partition(":")[0] for line in messages if "limit" in line] == list(oversized)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_damaged_renders_are_read_or_refused_under_the_cap(data, tmp_path):
    renders, rng = sorted(data.glob("dmr-ir/renders/**/*.jpg"))[::6], np.random.default_rng(0)
    for number, path in enumerate(renders):
        (tmp_path / f"{number}.jpg").write_bytes(damaged(path.read_bytes(), rng))
    command = [sys.executable, "-c", UNDER_A_CAP, *(path.name for path in tmp_path.iterdir())]
    refused = subprocess.check_output(command, cwd=tmp_path, text=True).count(".jpg: ")
    assert 0 < refused < len(renders)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_a_stream_is_not_unpacked_beyond_what_its_header_says(tmp_path):
    plain, packer = mat(compressed=False, T=SQUARE), zlib.compressobj(1)
    stream = b"".join(map(packer.compress, [plain[128:], *[bytes(2**20)] * 220])) + packer.flush()
    (tmp_path / "a").write_bytes(plain[:128] + struct.pack("<2I", 15, len(stream)) + stream)
    sizes = (b"\xff\xf7\0\x0b\x10" + struct.pack(">2H", *s) for s in (CELSIUS.shape, [60_000] * 2))
    (tmp_path / "b").write_bytes(MORE["csq"].replace(*sizes))
    command = [sys.executable, "-c", UNDER_A_CAP, "a", "b"]
    first, second = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert "its size is not that of its shape" in first
    assert "(30, 40)" in second
