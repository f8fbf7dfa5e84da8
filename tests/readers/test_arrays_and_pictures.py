import io

import imagecodecs
import matplotlib
import numpy as np
import pytest
import tifffile
from PIL import Image

from mastotherm import MastothermError
from mastotherm.synthetic import SyntheticCohort
from tests.readers.made import encoded, mat

CELSIUS = next(next(iter(SyntheticCohort())).images()).thermogram.values
COUNTS = np.rint((CELSIUS + 273.15) * 100).astype(np.uint16)
GREY = np.interp(CELSIUS, (20, 37), (0, 255)).astype(np.uint8)


def saved(save, array, **options):
    save(file := io.BytesIO(), array, **options)
    return file.getvalue()


def tiff(array, **options):
    return saved(tifffile.imwrite, array, **options)


TEMPERATURES = {
    "float32 TIFF": tiff(CELSIUS),
    "float64 TIFF, big-endian, LZW": tiff(CELSIUS.astype(float), byteorder=">", compression="lzw"),
    "TIFF on its side": tiff(np.rot90(CELSIUS), extratags=[(274, "H", 1, 6)]),
    "ImageJ's calibrated counts": tiff(
        COUNTS, imagej=True, metadata={"cf": 0, "c0": 0, "c1": 0.01, "vunit": "K"}
    ),
    "ImageJ's escaped degree sign": tiff(
        COUNTS, imagej=True, metadata={"cf": 0, "c0": -273.15, "c1": 0.01, "vunit": "\\u00B0C"}
    ),
    "three equal channels": saved(np.save, CELSIUS[..., None].repeat(3, 2)),
    "three equal planes of a TIFF": tiff(
        np.stack([CELSIUS] * 3), photometric="rgb", planarconfig="separate"
    ),
    "MATLAB, beside a mask and a number": mat(age=54, mask=CELSIUS > 30, T=CELSIUS, who="Ana"),
    "MATLAB 6": mat(compressed=False, temperatures=CELSIUS.astype(float)),
    "npy": saved(np.save, CELSIUS),
    "npy in Fortran order, with a channel": saved(
        np.save, np.asfortranarray(CELSIUS[..., None], ">f8")
    ),
}


@pytest.mark.parametrize("kind", TEMPERATURES)
def test_temperatures(read, kind):
    assert abs(read(TEMPERATURES[kind]).values - CELSIUS).max() < 0.006


@pytest.mark.parametrize("save", [np.save, tifffile.imwrite])
def test_a_stack_is_frames(read, save):
    assert (
        read(saved(save, np.stack([CELSIUS, CELSIUS + 1])), frame=1).values == CELSIUS + 1
    ).all()


@pytest.mark.parametrize(
    "content",
    [
        *(tiff(COUNTS), saved(np.save, COUNTS), encoded(Image.fromarray(COUNTS), "PNG")),
        *(mat(T=COUNTS), imagecodecs.png_encode(COUNTS[..., None].repeat(3, 2))),
    ],
    ids=["TIFF", "npy", "PNG", "MATLAB", "RGB PNG"],
)
def test_counts_ask_for_their_scale(read, content):
    with pytest.raises(MastothermError, match="--scale"):
        read(content)
    for options in ({"unit": "kelvin"}, {"offset": -273.15}):
        assert abs(read(content, scale=0.01, **options).values - CELSIUS).max() < 0.006
    assert read(content, unit="grey").unit == "grey"


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.where(GREY > 200, np.nan, CELSIUS), "NaN"),
        (CELSIUS[0], "shape"),
        (np.zeros((50, 60, 90)), "which axis counts frames"),
        (np.array([[None] * 2] * 2), "holds object"),
    ],
)
def test_arrays_that_are_no_thermograms(read, array, message):
    with pytest.raises(MastothermError, match=message):
        read(saved(np.save, array))


FILM = np.stack([CELSIUS[:96, :128] + number / 10 for number in range(40)])
STACKS = {
    "npy, frames last": lambda film: saved(np.save, np.moveaxis(film, 0, -1)),
    "MATLAB": lambda film: mat(T=np.moveaxis(film, 0, -1)),
    "MATLAB's variables": lambda film: mat(
        **{f"Frame{n}": film[n] for n in range(len(film))[::-1]}
    ),
    "TIFF, frames last": lambda film: tiff(np.moveaxis(film, 0, -1), photometric="minisblack"),
    "TIFF, one directory": lambda film: tiff(film, photometric="minisblack", truncate=True),
    "ImageJ": lambda film: tiff(film, imagej=True, metadata={"mode": "grayscale"}),
    "ImageJ, one directory": lambda film: tiff(
        film, imagej=True, truncate=True, byteorder=">", metadata={"axes": "TYX"}
    ),
}


@pytest.mark.parametrize("frames", [3, 40])
@pytest.mark.parametrize("kind", STACKS)
def test_frames_are_found_along_their_axis(read, kind, frames):
    content = STACKS[kind](FILM[:frames])
    assert (read(content, frame=frames - 1).values == FILM[frames - 1]).all()
    with pytest.raises(MastothermError, match=f"only {frames}"):
        read(content, frame=frames)


def test_more_channels_than_imagej_can_overlay_are_frames(read):
    content = tiff(FILM[:9], imagej=True, metadata={"mode": "composite"})
    assert (read(content, frame=8).values == FILM[8]).all()


JET = matplotlib.colormaps["jet"](GREY, bytes=True)[..., :3]
COLOURS = {
    "bytes": saved(np.save, np.moveaxis(JET, -1, 0)),
    "fractions": saved(np.save, np.moveaxis(JET, -1, 0) / 255),
    "whole floats": saved(np.save, JET.astype(float)),
    "MATLAB": mat(picture=JET),
    "ImageJ": tiff(np.moveaxis(JET, -1, 0), imagej=True, metadata={"mode": "composite"}),
}


@pytest.mark.parametrize("kind", COLOURS)
def test_three_colours_are_one_picture(read, kind):
    assert abs(read(COLOURS[kind]).values - GREY).mean() < 0.5
    with pytest.raises(MastothermError, match="only 1"):
        read(COLOURS[kind], frame=1)


@pytest.mark.parametrize(
    "content",
    [
        tiff(FILM[:3], imagej=True, metadata={"mode": "composite"}),
        tiff(FILM[:4].reshape(2, 2, 96, 128), imagej=True),
        imagecodecs.png_encode(JET.astype(np.uint16) * 257),
    ],
    ids=["composite", "hyperstack", "PNG"],
)
def test_different_channels_of_numbers_are_refused(read, content):
    with pytest.raises(MastothermError, match=r"channels.*temperatures have one"):
        read(content)


def test_eight_bits_become_degrees_by_a_calibration_or_a_scale(read):
    calibration = {"cf": 0, "c0": 20, "c1": 17 / 255, "vunit": "\\u00B0C"}
    for found in (
        read(tiff(GREY, imagej=True, metadata=calibration)),
        read(encoded(Image.fromarray(GREY), "PNG"), scale=17 / 255, offset=20),
        read(saved(np.save, GREY), scale=17 / 255, offset=293.15, unit="kelvin"),
        read(saved(np.save, GREY / 255), scale=17, offset=20),
    ):
        assert (found.unit, found.notes) in (("celsius", []), ("celsius", ()))
        assert abs(found.values - (20 + GREY / 15)).max() < 1e-3


@pytest.mark.parametrize("save", [np.save, tifffile.imwrite])
def test_a_background_of_nan_becomes_room(read, save):
    found = read(saved(save, np.where(skin := CELSIUS > 27, CELSIUS, np.nan)))
    assert (found.values[skin] == CELSIUS[skin]).all()
    assert (found.values[~skin] == 22).mean() > 0.99


@pytest.mark.parametrize("format", ["PNG", "TIFF", "BMP"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_grey_is_the_same_in_any_mode(read, mode, format):
    found = read(encoded(Image.fromarray(GREY).convert(mode), format))
    assert found.unit == "grey"
    assert (found.values == GREY).all()


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_exif_orientation_is_applied(read, format):
    (exif := Image.Exif())[274] = 6
    found = read(encoded(Image.fromarray(np.rot90(GREY)), format, exif=exif))
    assert abs(found.values - GREY).mean() < 1.5


@pytest.mark.parametrize(("format", "tolerance"), [("PNG", 0.5), ("JPEG", 4)])
@pytest.mark.parametrize(
    "palette", ["jet", "turbo", "rainbow", "inferno", "magma", "viridis", "hot"]
)
def test_known_palettes_are_inverted(read, palette, format, tolerance):
    colours = matplotlib.colormaps[palette](GREY, bytes=True)[..., :3]
    found = read(encoded(Image.fromarray(colours), format, quality=92))
    assert found.unit == "grey"
    assert abs(found.values - GREY).mean() < tolerance


@pytest.mark.parametrize("palette", ["nipy_spectral", "hsv", "coolwarm", "terrain", "copper"])
def test_other_colours_are_refused_and_never_taken_as_luminance(read, palette):
    with pytest.raises(MastothermError, match="no known palette"):
        read(encoded(Image.fromarray(matplotlib.colormaps[palette](GREY, bytes=True)), "PNG"))
