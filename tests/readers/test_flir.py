import datetime

import numpy as np
import pytest

from mastotherm import MastothermError
from tests.readers.made import black_body, fff, radiometric_jpeg

CELSIUS = 22 + np.add.outer(np.linspace(0, 6, 30), np.linspace(0, 8, 40))


@pytest.mark.parametrize("wrap", [bytes, radiometric_jpeg])
@pytest.mark.parametrize("payload", ["raw", "png", "swapped png", "jpeg-ls"])
@pytest.mark.parametrize("order", "<>")
def test_each_container_payload_and_byte_order(read, wrap, payload, order):
    found = read(wrap(fff(CELSIUS, order=order, payload=payload)))
    assert found.values == pytest.approx(CELSIUS, abs=0.005)
    assert (found.unit, found.camera) == ("celsius", "Test camera")
    assert found.time == datetime.datetime(2020, 9, 14, 0, 26, 40, 250_000)  # where the camera was


@pytest.mark.parametrize("padding", [b"", bytes(9 * 2**20)], ids=["read", "mapped"])
def test_a_sequence_has_all_its_frames(read, padding):
    sequence = fff(CELSIUS) + padding + fff(CELSIUS + 1)
    assert read(sequence, frame=1).values == pytest.approx(CELSIUS + 1, abs=0.005)
    with pytest.raises(MastothermError, match="no frame 3, only 2"):
        read(sequence, frame=2)
    with pytest.raises(MastothermError, match="cut off"):
        read(sequence[:-9])


def test_emissivity_and_reflected_temperature_can_be_overridden(read):
    found = read(fff(CELSIUS, emissivity=1), emissivity=0.8, reflected=10).values.astype(float)
    assert 0.8 * black_body(found) + 0.2 * black_body(10) == pytest.approx(
        black_body(CELSIUS), abs=1
    )


def test_a_window_adds_its_own_radiation(read):
    options = {"window_transmission": 0.7, "window_temperature": 10}
    found = read(fff(CELSIUS, emissivity=1), **options).values.astype(float)
    assert 0.7 * black_body(found) + 0.3 * black_body(10) == pytest.approx(
        black_body(CELSIUS), abs=1
    )


def test_options_for_the_air_act_as_the_cameras_own_settings(read):
    told = read(fff(CELSIUS, told={0x24: 30, 0x2C: 283.15, 0x3C: 0.9})).values
    given = read(fff(CELSIUS), distance=30, air_temperature=10, humidity=90).values
    assert given == pytest.approx(told, abs=1e-4)
    assert (given - CELSIUS).min() > 0.4


def test_a_jpeg_that_lost_a_segment_is_not_taken_for_a_picture(read):
    jpeg = radiometric_jpeg(fff(CELSIUS))
    with pytest.raises(MastothermError, match="part of its FLIR data is missing"):
        read(jpeg[:2] + jpeg[2 + 1512 :])
