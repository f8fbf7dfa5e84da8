import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mastotherm import Circle, Side, View

circles = st.builds(Circle, st.floats(100, 200), st.floats(100, 200), st.floats(20, 100))


@given(circles, circles)
def test_dice_is_what_counting_pixels_gives(one, other):
    down, across = np.indices((300, 300))
    a, b = (np.hypot(across - c.x, down - c.y) < c.radius for c in (one, other))
    assert one.dice(other) == pytest.approx(2 * (a & b).sum() / (a.sum() + b.sum()), abs=0.02)


def test_a_side_view_shows_the_near_breast():
    assert View.FRONTAL.sides == (Side.LEFT, Side.RIGHT)
    assert View.RIGHT45.sides == View.RIGHT90.sides == (Side.RIGHT,)
    assert View.LEFT45.group == View.RIGHT45.group != View.LEFT90.group
