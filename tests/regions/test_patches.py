import numpy as np
import pytest

from mastotherm import Circle, Side, Thermogram, cut_patches
from mastotherm.core.errors import RegionError

DOWN, ACROSS = np.indices((300, 400), dtype=np.float32)
# Skin that warms towards the right, and a room beyond column 300.
VALUES = np.where(ACROSS < 300, 31 + ACROSS / 100, 21).astype(np.float32)


def cut(circle, side=Side.LEFT, values=VALUES):
    return cut_patches(Thermogram(values), {side: circle})[side]


@pytest.mark.parametrize("radius", [20, 100, 140])
def test_any_circle_fills_the_same_patch(radius):
    patch = cut(Circle(150, 150, radius))
    assert patch.values.shape == (200, 200)
    assert patch.values[100, [50, 149]] == pytest.approx(
        32.5 + np.array([-1, 1]) * 0.00495 * radius, abs=0.002
    )


def test_the_right_breast_is_mirrored():
    left, right = (cut(Circle(150, 150, 80), side) for side in Side)
    assert right.values[:, ::-1][left.mask] == pytest.approx(left.values[left.mask], abs=1e-3)


def test_the_room_and_a_rim_are_masked_and_filled_from_the_nearest_skin():
    patch = cut(Circle(299.5, 150, 100))
    assert 88 <= np.flatnonzero(patch.mask[100]).max() <= 92
    assert patch.values[100, 120:] == pytest.approx(33.9, abs=0.03)
    assert patch.values.min() > 32


def test_a_cold_nipple_leaves_no_hole():
    cold = np.where(np.hypot(DOWN - 150, ACROSS - 150) < 12, np.float32(24), VALUES)
    patch = cut(Circle(150, 150, 100), values=cold)
    assert (patch.mask == cut(Circle(150, 150, 100)).mask).all()
    assert patch.values[100, 100] == pytest.approx(24)


@pytest.mark.parametrize("degrees", [45, 70, 300])
def test_a_heater_changes_no_patch(degrees):
    heated = np.where((DOWN > 240) & (ACROSS > 340), np.float32(degrees), VALUES)
    patch, usual = (cut(Circle(270, 150, 100), values=each) for each in (heated, VALUES))
    assert (patch.mask == usual.mask).all()
    assert (patch.values == usual.values).all()


def test_a_circle_may_reach_past_the_frame():
    patch = cut(Circle(100, 280, 100))
    assert not patch.mask[120:].any()
    assert np.isfinite(patch.values).all()


def test_a_close_up_without_a_room_is_all_skin():
    assert cut(Circle(150, 150, 100), values=VALUES[:, :300]).mask.sum() > 0.93 * np.pi * 100**2


@pytest.mark.parametrize(
    ("circle", "message"),
    [
        (Circle(360, 150, 40), "under 15% of the left breast's circle is skin"),
        (Circle(-500, 900, 40), "is skin"),
        (Circle(150, 150, 3), "radius of 3 pixels"),
    ],
)
def test_a_circle_without_enough_skin_is_refused(circle, message):
    with pytest.raises(RegionError, match=message):
        cut(circle)
