import io

import matplotlib
import numpy as np
import pytest
import tifffile
from PIL import Image

from mastotherm import MastothermError
from mastotherm.synthetic import SyntheticCohort
from tests.readers.made import encoded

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
    [tiff(COUNTS), saved(np.save, COUNTS), encoded(Image.fromarray(COUNTS), "PNG")],
    ids=["TIFF", "npy", "PNG"],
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
        (CELSIUS[..., None].repeat(3, 2), "shape"),
        (np.array([[None] * 2] * 2), "holds object"),
    ],
)
def test_arrays_that_are_no_thermograms(read, array, message):
    with pytest.raises(MastothermError, match=message):
        read(saved(np.save, array))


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
