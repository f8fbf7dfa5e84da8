"""One cohort in many layouts: the true patients or a question, and never a wrong guess."""

import random
import re
from collections import defaultdict
from itertools import product

import pytest

from mastotherm import MastothermError
from mastotherm.io.cohort.layout import read_layout

NAMES = ["Ana", "Bea", "Cleo", "Dora", "Eva", "May", "José", "Ines Silva"]
IDS = {
    "names": NAMES.__getitem__,
    "codes": lambda n: f"W{n + 1}",
    "padded": lambda n: f"T{n + 1:04}",
    "worded": lambda n: f"Patient_{n + 7}",
    "two parts": lambda n: f"PAT_{n + 1:02}",
    "dashed": lambda n: f"BR-{n + 101}",
}
FOLDERS = {
    "class": [
        ("sick", "healthy"),
        ("abnormal", "normal"),
        ("Malignant", "Benign"),
        ("grupo um", "grupo dois"),
    ],
    "batch": [("train", "test"), ("batch 1", "batch 2"), ("porto", "lisbon"), ("siteA", "siteB")],
    "day": [
        ("tuesday", "friday"),
        ("2020-05-01", "2020-06-11"),
        ("day1", "day2"),
        ("2019", "2020"),
    ],
    "container": [("images",) * 2, ("Thermal data",) * 2, ("my study",) * 2],
}
VISITS = [("visit1", "visit2"), ("Visit 1", "Visit 2"), ("baseline", "followup"), ("v1", "v2")]
PICTURES = [
    ("",),
    ("front", "left45"),
    ("Anterior (Front)",),
    ("1", "2", "3"),
    ("a", "b"),
    ("frame1", "frame2"),
    ("front{gap}1", "front{gap}2"),
    ("IR_{counter}", "IR_{counter}"),
]


def cohort(rng):
    """Return the patient of each path, and the IDs."""
    ids = list(map(rng.choice(list(IDS.values())), range(rng.randint(4, 8))))
    levels = {kind: rng.choice(own) for kind, own in FOLDERS.items() if rng.random() < 0.4}
    visits = rng.choice(VISITS) if rng.random() < 0.4 else ("",)
    pictures, gap = rng.choice(PICTURES), rng.choice("_- .")
    has_folder, visit_folder = rng.random() < 0.5, rng.random() < 0.5
    in_name = not has_folder or rng.random() < 0.3 or (pictures == ("",) and visit_folder)
    order = [*levels, *["visit"] * visit_folder, *["patient"] * has_folder]
    rng.shuffle(order)
    suffix, truth = rng.choice((".txt", ".CSV", ".tiff")), {}
    for (n, patient), visit, picture in product(enumerate(ids), visits, pictures):
        own = {kind: pair[(n >> k % 2) % 2] for k, (kind, pair) in enumerate(levels.items())}
        own |= {"visit": visit, "patient": patient}
        picture = picture.format(gap=gap, counter=400 + len(truth))
        stem = gap.join(filter(None, (patient * in_name, visit * (not visit_folder), picture)))
        truth["/".join(filter(None, [*map(own.get, order), (stem or "scan") + suffix]))] = patient
    return truth, ids


def partition(patients):
    files = defaultdict(set)
    for name, patient in patients.items():
        files[patient].add(name)
    return sorted(map(sorted, files.values()))


def patients(names, **options):
    (layout := read_layout(names, **options)).check()
    return {name: identity.patient for name, identity in layout.identities.items()}


@pytest.mark.parametrize("with_table", [False, True])
def test_any_layout_gives_the_true_patients_or_a_question(with_table):
    wrong, asked, answerable = [], 0, 0
    for seed in range(600):
        truth, ids = cohort(random.Random(seed))
        try:
            found = patients(truth, listed=ids * with_table)
        except MastothermError as error:
            asked += 1
            offers = re.findall(r'--pattern "(.*)" gives (\d+)', str(error))
            tried = [patients(truth, pattern=pattern) for pattern, _ in offers]
            assert [len(set(each.values())) for each in tried] == [int(n) for _, n in offers]
            answerable += partition(truth) in map(partition, tried)
        else:
            wrong += [(seed, list(truth)[:4])] * (partition(found) != partition(truth))
    assert wrong == []
    assert asked <= (0 if with_table else 200)
    assert answerable >= 0.8 * asked


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("tuesday/ana-front.csv|tuesday/bea-front.csv|friday/cleo-front.csv", "ana|bea|cleo"),
        (
            "Patient_7/benign/Anterior (Front).tiff|Patient_8/malignant/Anterior (Front).tiff",
            "Patient_7|Patient_8",
        ),
        ("normal/W2.txt|abnormal/W1.txt|abnormal/W3.txt", "W2|W1|W3"),
        ("normal/W2.txt|alterado/W1.txt|alterado/W3.txt", "W2|W1|W3"),
        ("sick/W1_visit1.txt|sick/W1_visit2.txt|healthy/W2_visit1.txt", "W1|W1|W2"),
        ("front.txt|left45.txt", "unnamed|unnamed"),
        ("sick/BC-2020-01/a.npy|sick/BC-2020-02/a.npy", "BC-2020-01|BC-2020-02"),
        ("Ana Post/a.npy|Ana Winter/a.npy|BC-T1/a.npy", "Ana Post|Ana Winter|BC-T1"),
        ("porto/healthy/000.npy|porto/sick/001.npy", "000|001"),
        ("P1_front.txt|P1_left.txt|P1Right.txt|P2_static.txt|P2_v2.txt", "P1|P1|P1|P2|P2"),
        ("01-001/front.txt|01-002/front.txt|02-001/front.txt", "01-001|01-002|02-001"),
        ("W1/F1.txt|W1/F2.txt|W2/F1.txt", "W1|W1|W2"),
        # The manual's layouts.
        ("Ana.csv|Ana_left45.csv|Bea.csv|Bea_2020-05-01.csv|Bea_frame3.csv", "Ana|Ana|Bea|Bea|Bea"),
        ("Ana/2020-05-01/left45.csv|Ana/2021-05-01/a.csv|May/2020-05-01/a.csv", "Ana|Ana|May"),
        ("Ana/IR_0412.txt|Ana/IR_0413.txt|June/IR_0414.txt|June/IR_0415.txt", "Ana|Ana|June|June"),
        ("healthy/Ana/1.txt|healthy/Ana/2.txt|sick/Bea/1.txt|sick/Cleo/1.txt", "Ana|Ana|Bea|Cleo"),
        ("12/1/a.txt|12/2/a.txt|13/1/a.txt", "12|12|13"),
        ("IR_0412.txt|IR_0413.txt", "IR_0412|IR_0413"),
        ("Ana Silva.txt|Ana Costa.txt|Bea Silva.txt", "Ana Silva|Ana Costa|Bea Silva"),
        ("healthy_1.txt|healthy_2.txt|sick_1.txt|sick_2.txt", "healthy_1|healthy_2|sick_1|sick_2"),
        ("H1.txt|H2.txt|S1.txt|S2.txt", "H1|H2|S1|S2"),
        ("T1/front.txt|T2/front.txt|T10/front.txt|V1/a.txt", "T1|T2|T10|V1"),
    ],
)
def test_these_need_no_question(names, expected):
    assert "|".join(patients(names.split("|")).values()) == expected


@pytest.mark.parametrize(
    ("names", "offer"),
    [
        (
            "PAT_01_1.csv|PAT_01_2.csv|PAT_02_1.csv",
            '"{patient}_{patient}_*" gives 2 patients: PAT_01, PAT_02',
        ),
        ("porto/ana.txt|porto/bea.txt|lisbon/cleo.txt", '"{patient}" gives 3 patients: ana, bea'),
        ("clinicA/P0/a.txt|clinicB/P0/a.txt", "gives 2 patients: clinicA-P0, clinicB-P0"),
        ("sick/1.txt|sick/2.txt|healthy/1.txt|healthy/2.txt", "gives 4 patients: healthy-1"),
        ("tuesday/front.txt|friday/front.txt", "gives 2 patients: friday, tuesday"),
        ("porto/MRN10230.npy|porto/MRN10231.npy", "gives 2 patients: MRN10230"),
        ("Ana_0min.txt|Ana_5min.txt|Bea_0min.txt|Bea_5min.txt", "gives 2 patients: Ana, Bea"),
        ("L_P1.txt|R_P1.txt|L_P2.txt", '"*_{patient}" gives 2 patients: P1, P2'),
        ("20200501_Ana.txt|20210607_Ana.txt|20200501_Bea.txt", "gives 2 patients: Ana, Bea"),
        ("W1.txt|W1 (2).txt|W2.txt", "gives 2 patients: W1, W2"),
        ("ana_front.txt|Ana_left45.txt", "gives 2 patients: Ana, ana"),
    ],
)
def test_these_get_a_question_with_a_pattern_that_was_tried(names, offer):
    with pytest.raises(MastothermError, match=re.escape(offer)):
        patients(names.split("|"))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("porto/1.txt|porto/2.txt|lisbon/3.txt", "1|2|3"),
        ("1/1.txt|1/2.txt|2/1.txt|9/1.txt|9/2.txt", "1|1|2|9|9"),
        ("T0001/1.txt|T0001/2.txt|T0002/3.txt", "T0001|T0001|T0002"),
        ("study2020/1.txt|study2020/2.txt|study2020/7.txt", "1|2|7"),
        ("T0001_1.txt|T0002_1.txt", "T0001_1|T0002_1"),
    ],
)
def test_a_number_in_the_table_is_not_taken_for_a_frame_or_the_reverse(names, expected):
    assert "|".join(patients(names.split("|"), listed=["1", "2", "3"]).values()) == expected


def test_a_listed_name_does_not_swallow_a_longer_one():
    found = patients(["Ana.txt", "Ana 2.txt", "Ana Maria.txt"], listed=["Ana"])
    assert list(found.values()) == ["Ana", "Ana", "Ana Maria"]
