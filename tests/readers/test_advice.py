"""A refusal's advice works, and an option that a file has no use for is named."""

import re

import numpy as np
import pytest
from PIL import Image

from mastotherm import ImageOptions, MastothermError
from mastotherm.pipeline.scanning import scan_files
from mastotherm.quality.images import implausibility
from tests.readers.made import encoded, fff, irb
from tests.readers.test_arrays_and_pictures import CELSIUS, COUNTS, GREY, saved, tiff

SMALL = CELSIUS[::3, ::3].astype(float)


def text(header, values):
    return saved(np.savetxt, values, fmt="%.2f", header=header, comments="")


def complaint(read, content, **options):
    try:
        return implausibility(read(content, **options))
    except MastothermError as error:
        return str(error)


def advised(message):
    """The options of the first piece of advice."""
    pairs = re.findall(r"--([a-z-]+) ([\d.]*\d|[a-z]+)", message.partition(", or")[0])
    return {n.replace("-", "_"): v if n == "unit" else float(v) for n, v in pairs}


WRONG = {
    "kelvin under °C": (text("Unit: C", SMALL + 273.15), "--unit kelvin"),
    "°F under °C": (text("Unit: C", SMALL * 1.8 + 32), "--unit fahrenheit"),
    "°C under kelvin": (text("Unit: K", SMALL), "--unit celsius"),
    "°C under °F": (text("Unit: F", SMALL), "--unit celsius"),
    "kelvin under °F": (text("Unit: F", SMALL + 273.15), "--unit kelvin"),
    "kelvin under ImageJ's °C": (
        tiff(COUNTS, imagej=True, metadata={"cf": 0, "c0": 0, "c1": 0.01, "vunit": "C"}),
        "--unit kelvin",
    ),
    "counts": (tiff(np.rint((SMALL + 273.15) * 25).astype(np.uint16)), "not their scale"),
    "reflected": (fff(SMALL, told={0x28: 571.15}), "reflected temperature of 298 °C"),
    "emissivity": (fff(SMALL, emissivity=0.98, told={0x20: 0}), "an emissivity of 0"),
    "a metal's emissivity": (fff(SMALL, emissivity=0.98, told={0x20: 0.2}), "settings are wrong"),
    "air": (fff(SMALL, told={0x24: 1, 0x2C: 566, 0x3C: 500}), "500 % and an air temperature"),
    "window": (fff(SMALL, told={0x34: 70}), "window transmission of 70"),
}


@pytest.mark.parametrize("kind", WRONG)
def test_the_advised_options_give_the_temperatures(read, kind):
    content, cause = WRONG[kind]
    message = complaint(read, content)
    assert cause in message
    found = read(content, **advised(message))
    assert implausibility(found) is None
    assert found.values.max() == pytest.approx(SMALL.max(), abs=0.5)


PICTURES = {
    "counts": tiff(COUNTS),
    "counts in text": text("Units = Counts", COUNTS),
    "fractions": saved(np.save, GREY / 255),
    "levels": saved(np.save, GREY.astype(float)),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_numbers_taken_as_a_picture_show_the_patient(read, tmp_path, kind):
    assert "--unit grey" in complaint(read, PICTURES[kind])
    ((scan,),) = scan_files({(tmp_path / "file", ImageOptions(unit="grey")): []}, {}, 1).values()
    assert (scan.implausible, scan.detection.torso) == (None, True)
    assert np.ptp(read(PICTURES[kind], unit="grey").values) > 150


def test_advice_that_needs_another_file(read):
    marked = np.where(CELSIUS > 27, CELSIUS, -9999)
    assert "write NaN" in complaint(read, saved(np.save, marked))
    assert complaint(read, saved(np.save, np.where(marked < 0, np.nan, marked))) is None
    assert "invert it" in complaint(read, saved(np.save, 255 - GREY))
    assert complaint(read, saved(np.save, GREY)) is None
    assert "--unit" not in complaint(read, saved(np.save, CELSIUS - 12)) + complaint(
        read, irb(SMALL + 60)
    )


PNG = encoded(Image.fromarray(GREY), "PNG")
AS_COUNTS = {"scale": 0.04, "unit": "kelvin"}
IDLE = {
    "emissivity in text": (text("", SMALL), {"emissivity": 0.9, "humidity": 40}),
    "distance in IRB": (irb(SMALL), {"distance": 2}),
    "a window in a picture": (PNG, {"window_transmission": 0.9}),
    "a scale in FLIR's": (fff(SMALL), AS_COUNTS),
    "a scale in IRB": (irb(SMALL), AS_COUNTS),
    "a scale in degrees": (text("Unit: C", SMALL), AS_COUNTS),
    "kelvin in bare °C": (text("", SMALL), AS_COUNTS),
    "a scale that fits no picture": (PNG, AS_COUNTS),
    "a unit in a picture": (PNG, {"unit": "celsius"}),
    "grey in FLIR's": (fff(SMALL), {"unit": "grey"}),
    "no window": (fff(SMALL), {"window_temperature": 30}),
}


@pytest.mark.parametrize("kind", IDLE)
def test_an_option_without_effect_is_named(read, kind):
    content, options = IDLE[kind]
    found, usual = read(content, **options), read(content)
    assert (found.values == usual.values).all()
    assert not usual.notes
    assert all(f"--{name.replace('_', '-')}" in " ".join(found.notes) for name in options)
