import datetime

import pytest

from mastotherm import MastothermError, TableOptions, View
from mastotherm.core.exams import Identity
from mastotherm.core.options import ImagingProtocol
from mastotherm.io.cohort.layout import read_layout

DAY = datetime.date(2012, 10, 8)
STATIC, DYNAMIC = ImagingProtocol.STATIC, ImagingProtocol.DYNAMIC


def read(name, **options):
    return read_layout([name], **options).identities.get(name)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "x/T0001.2.1.S.2012-10-08.00.txt",
            Identity(patient="T0001", visit="2", date=DAY, protocol=STATIC),
        ),
        (
            "T0001.1.3.D.2012-10-08.19.txt",
            Identity(patient="T0001", view=View.RIGHT90, date=DAY, protocol=DYNAMIC),
        ),
        ("255/Matrizes/PAC_12_DN3.txt", Identity(patient="PAC_12", protocol=DYNAMIC)),
        ("Benign/IIR0001_oblleft.jpg", Identity(patient="IIR0001", view=View.LEFT45)),
        ("0012/frame 1.csv", Identity(patient="0012")),
        ("Healthy/1/a.txt", Identity(patient="1")),
        ("Ana/spring/a_Left45.txt", Identity(patient="Ana", visit="spring", view=View.LEFT45)),
        ("Ana/2012-10-08/a.txt", Identity(patient="Ana", visit="2012-10-08", date=DAY)),
        ("Ana/right90/a.txt", Identity(patient="Ana", view=View.RIGHT90)),
        ("T0012_left90_2.txt", Identity(patient="T0012", view=View.LEFT90)),
        ("sick/T0012_frame3.txt", Identity(patient="T0012")),
        ("train/healthy/P1.txt", Identity(patient="P1")),
        ("P1_2012-10-08.txt", Identity(patient="P1", visit="2012-10-08", date=DAY)),
        ("P1/left lateral.txt", Identity(patient="P1", view=View.LEFT90)),
        ("Jose\u0301/a.txt", Identity(patient="José")),
    ],
)
def test_identities(name, expected):
    assert read(name) == expected


@pytest.mark.parametrize(
    ("name", "patient"),
    [
        ("batch 1/P1/a.txt", "P1"),
        ("P10_2.txt", "P10"),
        ("scans/P1-b.txt", "P1"),
        ("P100.txt", "P100"),
        ("Ana/7.txt", "Ana"),
    ],
)
def test_the_table_shows_which_part_of_a_path_is_the_patient(name, patient):
    assert read(name, listed=["P1", "P10", "7"]).patient == patient


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("SICK/a/1.txt", 1),
        ("SAUDÁVEIS/a.txt", 0),
        ("g2/a.txt", 1),
        ("1/a.txt", None),
        ("M/a.txt", None),
    ],
)
def test_diagnoses_from_folders(name, label):
    assert read(name, options=TableOptions(sick=("G2",))).label == label


@pytest.mark.parametrize(
    "pattern",
    [
        "{diagnosis}/{date}_{patient}_{view}*",
        r"(?P<diagnosis>\w+)/(?P<date>\d+)_(?P<patient>[^_]+)_(?P<view>left45)",
    ],
)
def test_patterns(pattern):
    pattern = pattern.replace("{view}*", "{view}_*")
    found = read("site/cancer/20121008_A-7_left45_x.tif", pattern=pattern)
    assert found == Identity(patient="A-7", visit="20121008", view=View.LEFT45, date=DAY)
    assert found.label == 1
    assert read("other.tif", pattern=pattern) is None


@pytest.mark.parametrize(
    ("name", "message"),
    [("T1.1.7.S.2012-10-08.00.txt", "'7' is no view"), ("T1.1.1.S.2012-13-38.00.txt", "as a date")],
)
def test_impossible_names_are_refused(name, message):
    with pytest.raises(MastothermError, match=message):
        read(name)


def check(names):
    (layout := read_layout(names.split())).check()
    return {identity.patient for identity in layout.identities.values()}


@pytest.mark.parametrize(
    "names", ["ana_1 ana_2 bea_1 bea_2", "P1_a P1_b P2", "porto/ana/a.txt porto/bea/a.txt"]
)
def test_where_one_patient_could_be_several_it_asks_for_a_pattern(names):
    with pytest.raises(MastothermError, match=r"(?s)cannot tell whether.*--pattern"):
        check(names)


@pytest.mark.parametrize(
    ("names", "patients"),
    [
        ("patient_1 patient_2 sick_1 sick_2", 4),
        ("Ana/visit1/a Ana/visit2/a", 1),
        ("A/x/a A/y/a B/x/a", 2),
        ("data/P1/a.txt data/P2/a.txt", 2),
    ],
)
def test_plain_layouts_need_no_pattern(names, patients):
    assert len(check(names)) == patients
