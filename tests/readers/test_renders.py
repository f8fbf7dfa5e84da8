"""Pictures in a camera's palette, with what the camera draws over them."""

import struct

import cv2
import numpy as np
import pytest
from matplotlib import cbook, colormaps
from PIL import Image
from scipy.stats import spearmanr
from sklearn.datasets import load_sample_image

from benchmarks.renders import comparisons
from mastotherm import MastothermError, read_thermogram
from mastotherm.io.images.colour_tables import known_palettes
from tests.readers.made import encoded
from tests.readers.test_arrays_and_pictures import GREY
from tests.readers.test_damage import damaged

LEVELS = cv2.resize(GREY, (640, 480))
SKIN = cv2.erode((LEVELS > 110).view(np.uint8), np.ones((9, 9))).view(bool)
TABLES = {name: table.round().astype(np.uint8) for name, table in known_palettes()}
TABLES["grey"] = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
UNKNOWN = colormaps["cool"](np.arange(256), bytes=True)[:, :3]


def with_overlays(table, *, lying=False):
    """A bar, text in the room, and a label and a cross-hair on the skin."""
    picture, ramp = table[LEVELS], table[np.linspace(0, 255, 360).astype(int)]
    if lying:
        picture[448:468, 138:502], picture[450:466, 140:500] = 128, ramp
    else:
        picture[58:422, 608:628], picture[60:420, 610:626] = 128, ramp[::-1, None]
    for text, at in (("36.4 C", (8, 440)), ("Sp1", (300, 200))):
        cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    cv2.drawMarker(picture, (260, 280), (0, 0, 0), cv2.MARKER_CROSS, 40, 2)
    return picture


def jpeg(picture, quality=90):
    return encoded(Image.fromarray(picture), "JPEG", quality=quality)


def with_flir_palette(content, table):
    """FLIR data with a palette, and without a raw image."""
    colours = cv2.cvtColor(table[None, ::2].copy(), cv2.COLOR_RGB2YCrCb)
    record = b"\x80".ljust(0x70, b"\0") + colours.tobytes()
    data = b"FFF\0" + struct.pack("<16x3I32xH10x2I12x", 100, 64, 1, 0x22, 96, len(record)) + record
    segment = b"\xff\xe1" + struct.pack(">H5s3B", len(data) + 10, b"FLIR", 1, 0, 0) + data
    return content[:2] + segment + content[2:]


@pytest.mark.parametrize(("width", "quality"), [(640, 90), (320, 50), (160, 70)])
@pytest.mark.parametrize("name", [name for name in TABLES if "FLIR" in name or "step" in name])
def test_camera_palettes_are_inverted(read, name, width, quality):
    def shrunk(picture):
        return cv2.resize(picture, (width, width * 3 // 4), interpolation=cv2.INTER_AREA)

    found = read(jpeg(shrunk(with_overlays(TABLES[name])), quality))
    skin = shrunk(SKIN.view(np.uint8)).view(bool)
    assert (found.unit, found.dialect) == ("grey", name)
    assert np.median(abs(found.values - shrunk(LEVELS))[skin]) < 3
    assert spearmanr(found.values[skin], shrunk(LEVELS)[skin])[0] > 0.85


@pytest.mark.parametrize("lying", [False, True])
@pytest.mark.parametrize("name", ["FLIR Rainbow", "FLIR Iron", "jet", "grey"])
def test_overlays_leave_no_trace(read, name, lying):
    picture = with_overlays(TABLES[name], lying=lying)
    drawn = (picture != TABLES[name][LEVELS]).any(axis=2)
    errors = abs(read(jpeg(picture)).values - LEVELS)
    assert np.median(errors[drawn]) < 4
    assert errors[170:310, 230:360].max() < 25  # around the label and the cross-hair
    assert errors[410:445, :90].max() < 25  # around the text


@pytest.mark.parametrize("lying", [False, True])
def test_an_unknown_palette_is_read_from_its_bar(read, lying):
    with pytest.raises(MastothermError, match="no usable colour bar"):
        read(jpeg(UNKNOWN[LEVELS]))
    found = read(jpeg(with_overlays(UNKNOWN, lying=lying)))
    assert found.dialect == "colour bar"
    assert spearmanr(found.values[SKIN], LEVELS[SKIN])[0] > 0.97


def test_an_unknown_palette_is_read_from_the_metadata(read):
    found = read(with_flir_palette(jpeg(UNKNOWN[LEVELS]), UNKNOWN))
    assert found.dialect == "FLIR metadata"
    assert abs(found.values - LEVELS).mean() < 2


@pytest.mark.parametrize("backdrop", [0, 255])
def test_a_plain_backdrop_is_cold(read, backdrop):
    picture = np.where(LEVELS[..., None] > 60, TABLES["jet"][LEVELS], np.uint8(backdrop))
    values = read(encoded(Image.fromarray(picture), "PNG")).values
    assert np.percentile(values[LEVELS <= 60], 95) == 0
    assert np.median(abs(values - LEVELS)[SKIN]) < 1


def test_photographs_are_refused(read):
    portrait = np.asarray(Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    for photograph in (portrait, *map(load_sample_image, ("china.jpg", "flower.jpg"))):
        with pytest.raises(MastothermError, match="no known palette"):
            read(jpeg(photograph))


@pytest.mark.parametrize("rounds", [100, pytest.param(3000, marks=pytest.mark.slow)])
def test_fuzz(read, rounds):
    small = cv2.resize(with_overlays(TABLES["FLIR Rainbow"]), (96, 72))
    sound = (jpeg(small), with_flir_palette(jpeg(small), UNKNOWN))
    rng, refused = np.random.default_rng(rounds), 0
    for number in range(rounds):
        try:
            values = read(damaged(sound[number % 2], rng)).values
        except MastothermError:
            refused += 1
        else:
            assert (values.ndim, values.dtype) == (2, np.float32)
            assert np.isfinite(values).all()
    assert rounds / 10 < refused < rounds


def test_real_renders_follow_their_matrices(data):
    correlations, dice = np.array(list(comparisons(data, every=12))).T
    assert np.median(correlations) >= 0.97
    assert dice.min() > 0.85


def test_other_real_renders_show_the_warm_parts_bright(data):
    front = read_thermogram(data / "more-cameras/medthermal-front.jpg").values
    assert front[200, 10] < front[155, 115] < front[110, 165] < front[190, 240]  # room to fold
    cut_out = read_thermogram(data / "more-cameras/ufv-0312.jpg")
    assert 0 == cut_out.values[100, 520] < cut_out.values[130, 150] < cut_out.values[30, 400]
    assert "hues" in cut_out.notes[0]
