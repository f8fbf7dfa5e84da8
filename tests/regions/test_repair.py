import numpy as np
import pytest

from mastotherm import Thermogram
from mastotherm.regions.repair import repaired

DOWN, ACROSS = np.indices((120, 160))
BODY = abs(ACROSS - 80) < 50
VALUES = np.where(BODY, 30 + DOWN / 100, 22).astype(np.float32)


@pytest.mark.parametrize("degrees", [-273.15, 0, 22, 40, 80])
def test_a_stuck_pixel_takes_a_neighbours_value(degrees):
    stuck = VALUES.copy()
    stuck[60, 70] = degrees
    result = repaired(Thermogram(stuck))
    assert result.values == pytest.approx(VALUES, abs=0.02)
    assert "stuck" in result.notes[0]


def test_a_hot_cluster_in_the_skin_leaves_no_hole():
    stuck = VALUES.copy()
    stuck[60:62, 70:72] = 80
    assert repaired(Thermogram(stuck)).values == pytest.approx(VALUES, abs=0.05)


@pytest.mark.parametrize("degrees", [40, 70])
def test_a_hot_object_behind_the_patient_becomes_room(degrees):
    result = repaired(Thermogram(np.where(ACROSS <= 30, np.float32(degrees), VALUES)))
    assert (result.values[:, :31] == 22).all()
    assert (result.values[:, 34:] == VALUES[:, 34:]).all()


@pytest.mark.parametrize("column", [80, 33])
def test_a_strong_lesion_stays_also_at_the_outline(column):
    lesion = VALUES + BODY * 7 * np.exp(-((DOWN - 60) ** 2 + (ACROSS - column) ** 2) / 50)
    thermogram = Thermogram(lesion.astype(np.float32))
    assert repaired(thermogram) is thermogram
