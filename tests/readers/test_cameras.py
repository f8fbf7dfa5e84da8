"""Files as real cameras and their software save them."""

import polars as pl
import pytest
from PIL import Image

from mastotherm import ImageOptions, MastothermError, read_thermogram

SPECIAL = ["infratec-amplitude.txt", "flir-no-temperatures.jpg"]


@pytest.mark.parametrize(("folder", "files"), [("cameras", 15), ("more-cameras", 6)])
def test_every_temperature_file_is_within_two_hundredths(data, folder, files):
    expected = pl.read_csv(data / folder / "expected.csv")
    expected = expected.filter(~pl.col("file").is_in(SPECIAL), pl.col("mean").is_not_null())
    assert len(expected) == files
    for file, *figures in expected.select("file", "rows", "columns", "min", "mean", "max").rows():
        options = ImageOptions(scale=0.04, unit="kelvin") if "counts" in file else None
        values = read_thermogram(data / folder / file, options).values
        found = [*values.shape, values.min(), values.mean(dtype=float), values.max()]
        assert found == pytest.approx(figures, abs=0.02), file


def test_every_pixel_equals_the_vendors_export(data):
    ours, vendors = (
        read_thermogram(data / "cameras" / f"flir-e40bx{end}")
        for end in (".jpg", "-tools-export.csv")
    )
    assert abs(ours.values - vendors.values).max() < 0.01
    assert (ours.camera, str(ours.date)) == ("FLIR E40bx", "2015-12-30")


def test_a_window_gives_the_vendors_export(data):
    options = ImageOptions(emissivity=0.96, window_transmission=0.7)
    ours = read_thermogram(data / "more-cameras/IguanaImage.jpg", options).values
    error = ours - read_thermogram(data / "more-cameras/Iguana_T0.7.csv").values
    assert abs(error.mean()) < 0.02
    assert abs(error).max() < 0.051  # the export is rounded to 0.1 °C


def test_each_frame_has_its_own_time(data):
    times = [read_thermogram(data / "more-cameras/flir-8-frames.csq", frame=n).time for n in (0, 7)]
    assert (times[1] - times[0]).total_seconds() == pytest.approx(7 / 30, abs=0.002)
    infratec = read_thermogram(data / "more-cameras/infratec-AA011400.irb")
    assert (infratec.camera, str(infratec.date)) == ("VARIOCAM", "2014-01-14")


def test_what_is_not_temperatures_is_not_presented_as_such(data):
    cameras = data / "cameras"
    with pytest.raises(MastothermError, match="amplitude in mK, not temperatures"):
        read_thermogram(cameras / "infratec-amplitude.txt")
    with pytest.raises(MastothermError, match=r"(?s)counts from 6743.*--scale"):
        read_thermogram(cameras / "flir-counts.tiff")
    assert read_thermogram(cameras / "flir-no-temperatures.jpg").unit == "grey"
    assert (
        read_thermogram(cameras / "cali/IIR0001_anterior.jpg").date is None
    )  # the clock was unset


@pytest.mark.parametrize("camera", ["e40bx", "ex320", "i7", "sc660"])
def test_iron_renders_are_inverted(data, tmp_path, camera):
    from scipy.stats import spearmanr

    truth = read_thermogram(path := data / f"cameras/flir-{camera}.jpg").values
    with Image.open(path) as render:
        render.resize(truth.shape[::-1]).save(tmp_path / "render.png")
    found = read_thermogram(tmp_path / "render.png")
    assert found.unit == "grey"
    assert spearmanr(found.values.ravel(), truth.ravel()).statistic > 0.85  # text covers some of it
