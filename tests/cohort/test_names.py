import datetime

import pytest

from mastotherm import MastothermError, View
from mastotherm.cohort.names import Identity, identify

DAY = datetime.date(2012, 10, 8)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("x/T0001.2.1.S.2012-10-08.00.txt", Identity(patient="T0001", visit="2", date=DAY)),
        ("T0001.1.3.D.2012-10-08.19.txt", Identity(patient="T0001", view=View.RIGHT90, date=DAY)),
        ("0012/frame 1.csv", Identity(patient="0012")),
        ("Healthy/1/a.txt", Identity(patient="1")),
        ("Ana/spring/a_Left45.txt", Identity(patient="Ana", visit="spring", view=View.LEFT45)),
        ("Ana/right90/a.txt", Identity(patient="Ana", view=View.RIGHT90)),
        ("T0012_left90.txt", Identity(patient="T0012", view=View.LEFT90)),
        ("Jose\u0301/a.txt", Identity(patient="José")),
    ],
)
def test_identities(name, expected):
    assert identify(name) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [("T1.1.7.S.2012-10-08.00.txt", "view 7"), ("T1.1.1.S.2012-13-08.00.txt", "no date")],
)
def test_impossible_names_are_refused(name, message):
    with pytest.raises(MastothermError, match=message):
        identify(name)
