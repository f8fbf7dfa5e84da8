"""Each ordinary spelling of a table gives the same study."""

import datetime
import io
import shutil

import openpyxl
import pytest

from mastotherm import MastothermError, Study, TableOptions
from mastotherm.io.cohort.dates import parse_dates
from mastotherm.io.cohort.diagnoses import folder_label
from mastotherm.io.cohort.lookup import match_patients
from tests.conftest import run

PATIENTS = ["0012", "José", "P10"]
DAYS = [datetime.date(2020, 1, 2), datetime.date(2020, 3, 14), datetime.date(2021, 5, 6)]
CLEAN = """patient,diagnosis,date,age
0012,sick,2020-01-02,41.5
José,healthy,2020-03-14,50
P10,sick,2021-05-06,
"""
EXPECTED = list(zip(PATIENTS, [1, 0, 1], DAYS, [41.5, 50, None], strict=True))


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Clinic, 2020"], [], [None, "Patient ID", "Diagnosis", "Exam date", "age"]):
        sheet.append(row)
    for patient, label, day, age in EXPECTED:
        sheet.append([None, 12 if patient == "0012" else patient, label, day, age])
    book.save(file := io.BytesIO())
    return file.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("41.5", "41,5"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "capitals": CLEAN.upper(),
    "spaces": CLEAN.replace(",", " , "),
    "title, gaps and total": "Cohort,,,\n,,,\n" + CLEAN.replace("\n", "\n\n") + ",,,\nTotal,3,,\n",
    "legend": CLEAN.replace("age\n", "age,,Legend\n").replace("41.5\n", "41.5,,N = normal\n")
    + ",,,,,PM = malignant",
    "zeros lost": CLEAN.replace("0012", "12.0"),
    "other words": CLEAN.replace("sick", "Malignant").replace("healthy", "benign"),
    "numbers": CLEAN.replace("sick", "1.0").replace("healthy", "0"),
    "each breast": CLEAN.replace("diagnosis", "Left,Right")
    .replace("sick", "N,PM")
    .replace("healthy", "PB,N"),
    "day first": CLEAN.replace("2020-01-02", "2/1/20")
    .replace("2020-03-14", "14.03.2020")
    .replace("2021-05-06", "6 May 2021"),
    "month first": CLEAN.replace("2020-01-02", "01/02/2020").replace(
        "2020-03-14", "3/14/2020 9:30"
    ),
    "Excel's day numbers": CLEAN.replace("2020-01-02", "43832"),
    "workbook": workbook(),
}


@pytest.fixture(scope="module")
def images(cohort_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for patient, source in zip(PATIENTS, sorted(cohort_folder.glob("images/*")), strict=False):
        (folder / patient).mkdir()
        shutil.copy(min(source.iterdir()), folder / patient / "a.txt")
    return folder


@pytest.fixture
def imported(images, tmp_path):
    def import_with(content, **options):
        (table := tmp_path / "table").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return Study(tmp_path / "study").import_images(
            images, labels=table, table=TableOptions(**options)
        )

    return import_with


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_patients(imported, spelling):
    result = imported(SPELLINGS[spelling])
    assert (result.patients.rows(), result.findings) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (CLEAN.replace("sick", "IDC"), r"'IDC' \(line 2\).*--sick", {"sick": ("idc",)}),
        (CLEAN.replace("healthy", "-1"), "'-1'.*--healthy", {"healthy": ("-1",)}),
        (CLEAN.replace("healthy", "cancer (-)"), "'cancer .-.'", {"healthy": ("cancer (-)",)}),
        (
            CLEAN.replace("sick", "+").replace("healthy", "-"),
            "'[+]'.*--sick",
            {"sick": ("+",), "healthy": ("-",)},
        ),
        (
            CLEAN.replace("2020-01-02", "02/01/2020"),
            "'02/01/2020' could be day first.*--dates",
            {"dates": "day-first"},
        ),
        (
            CLEAN.replace("patient,diagnosis", "Nr,Befund"),
            "--patient-column and --diagnosis-column",
            {"patient_column": "nr", "diagnosis_column": "Befund"},
        ),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(imported, content, message, options):
    with pytest.raises(MastothermError, match=f"(?s){message}"):
        imported(content)
    assert imported(content, **options).patients.rows() == EXPECTED


def test_once_a_number_is_given_a_meaning_no_other_is_assumed(imported):
    content = CLEAN.replace("sick", "2.0").replace("healthy", "1")
    with pytest.raises(MastothermError, match="whether '1'"):
        imported(content, sick=("2",))
    assert imported(content, sick=("2",), healthy=("1",)).patients.rows() == EXPECTED


def test_yes_under_healthy_is_not_taken_for_sick(imported):
    content = "patient,healthy\n0012,no\nJosé,yes\nP10,no"
    with pytest.raises(MastothermError, match="--healthy yes --sick no"):
        imported(content, diagnosis_column="healthy")
    result = imported(content, diagnosis_column="healthy", healthy=("yes",), sick=("no",))
    assert result.patients["label"].to_list() == [1, 0, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("patient,status,outcome\nP10,1,0", "any of 'status', 'outcome'"),
        ("patient,status,left,right\nP10,1,N,N", "any of 'status', 'left' and 'right'"),
        ("patient,side,diagnosis\nP10,left,normal\n,right,cancer", "line 3 names no patient"),
        ("patient,image,diagnosis\nAna,P10/a.txt,1\n,0012/a.txt,", "line 3 names no patient"),
        ("patient,weight,diagnosis\nP10,60,1,0", "line 2 has more cells than the header"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(imported, content, message):
    with pytest.raises(MastothermError, match=message):
        imported(content)


def sick_sides(folder):
    return [
        [str(side) for side, label in exam.diagnosis.sides.items() if label]
        for exam in Study(folder / "study").exams()
    ]


def with_affected(*cells, column="affected side"):
    rows = zip(CLEAN.splitlines(), (column, *cells), strict=True)
    return "".join(f"{row},{cell}\n" for row, cell in rows)


def test_a_column_for_each_breast_gives_the_sides(imported, tmp_path):
    imported("patient,Left,Right\n0012,N,PM\nJosé,PB,N\nP10,PM,PM")
    assert sick_sides(tmp_path) == [["right"], [], ["left", "right"]]


@pytest.mark.parametrize(
    ("cell", "sides"),
    [
        *((cell, ["left"]) for cell in ("left", " L ", "Left breast", "esquerda", "links")),
        *((cell, ["right"]) for cell in ("RIGHT", "r.", "Derecha")),
        *((cell, ["left", "right"]) for cell in ("both", "Bilateral", "L+R", "left and right")),
        *((cell, []) for cell in ("", "n/a", "unknown", "None")),
    ],
)
def test_each_spelling_of_the_affected_side(imported, tmp_path, cell, sides):
    result = imported(with_affected(cell, "", "right"))
    assert result.patients.rows() == EXPECTED  # the side is no covariate
    assert sick_sides(tmp_path) == [sides, [], ["right"]]


def test_a_healthy_womans_side_is_a_benign_one(imported, tmp_path):
    assert imported(with_affected("left", "left", "")).patients.rows() == EXPECTED
    assert sick_sides(tmp_path) == [["left"], [], []]


def test_the_affected_column_may_have_any_name(images, imported, tmp_path):
    content = with_affected("links", "", "rechts", column="Seite")
    with pytest.raises(MastothermError, match=r"no column 'Site', only .*Seite"):
        imported(content, affected_column="Site")
    options = "--labels", tmp_path / "table", "--affected-column", "seite"
    run("import", images, "--study", tmp_path / "study", *options)
    assert sick_sides(tmp_path) == [["left"], [], ["right"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_affected("left", "", "upper"), "line 4: cannot tell which breast 'upper' is"),
        (
            "patient,left,right,affected side\nP10,N,PM,left",
            "line 2: the affected breast is 'left', but the right one is 'PM'",
        ),
    ],
    ids=["no side", "contradiction"],
)
def test_a_doubtful_side_is_refused(imported, content, message):
    with pytest.raises(MastothermError, match=f"table: {message}"):
        imported(content)


def test_each_breasts_own_diagnosis_says_which_of_two_lesions_is_the_cancer(imported, tmp_path):
    imported("patient,left,right,affected side\n0012,PB,PM,both\nJosé,N,N,\nP10,PM,N,left")
    assert sick_sides(tmp_path) == [["right"], [], ["left"]]


@pytest.mark.parametrize("cells", ["5,1", "N,N", "x,", "IDC,N"])
def test_breast_columns_that_hold_another_code_give_no_side(imported, tmp_path, caplog, cells):
    header = "patient,diagnosis,Left breast,Right breast"
    result = imported(f"{header}\n0012,sick,{cells}\nJosé,healthy,N,N\nP10,sick,PM,N")
    assert sick_sides(tmp_path) == [[], [], []]
    assert "line 2 does not fit her diagnosis" in caplog.text
    assert result.patients.columns == ["patient", "label", "date"]


def test_a_patient_may_have_a_row_for_each_breast(imported, tmp_path):
    rows = "0012,sick,left\n0012,healthy,right\nJosé,healthy,L\nJosé,healthy,R\nP10,sick,RT"
    result = imported(f"patient,diagnosis,laterality\n{rows}")
    assert result.patients["label"].to_list() == [1, 0, 1]
    assert sick_sides(tmp_path) == [["left"], [], ["right"]]


def test_a_covariate_can_become_the_side_and_the_side_then_stays(imported, tmp_path):
    content = with_affected("left", "?", "right", column="side")
    assert "side" in imported(content).patients
    assert "side" not in imported(content, affected_column="side").patients
    assert imported(CLEAN).sick_sides == ["left", "right"]


@pytest.mark.parametrize("cell", ["not left", "left?", "left (prev. right mastectomy)"])
def test_a_side_with_a_remark_is_not_guessed(imported, cell):
    with pytest.raises(MastothermError, match="line 2: cannot tell which breast"):
        imported(with_affected(cell, "", "right"))


def test_a_row_of_totals_needs_no_side(imported):
    assert imported(with_affected("left", "", "right") + "Total,3,,,2").patients.rows() == EXPECTED


def test_of_two_sheets_the_one_that_is_read_is_named(imported, caplog):
    book = openpyxl.load_workbook(io.BytesIO(workbook()))
    book.copy_worksheet(book.worksheets[1])
    book.save(file := io.BytesIO())
    assert imported(file.getvalue()).patients.rows() == EXPECTED
    assert "Only 'Sheet1' is read" in caplog.text


def test_a_diagnosis_can_be_withdrawn(imported):
    imported(CLEAN)
    assert imported(CLEAN.replace("P10,sick", "P10,unknown")).patients["label"].to_list() == [
        1,
        0,
        None,
    ]


def test_rows_that_differ_in_letter_case_are_one_patient(imported):
    result = imported("image,patient,label\n0012/a,Ana,1\nJosé/a,ANA,1\nP10/a,Bea,0")
    assert result.images["patient"].to_list() == ["Ana", "Ana", "Bea"]


def test_a_renamed_file_stays_excluded(images, tmp_path):
    folder, study = shutil.copytree(images, tmp_path / "images"), Study(tmp_path / "study")
    study.import_images(folder)
    study.exclude("P10/a.txt", reason="She moved.")
    (folder / "P10/a.txt").rename(folder / "P10/b.txt")
    findings = study.import_images(folder).findings
    assert [each.image for each in findings if each.kind == "manual"] == ["P10/b.txt"]


def test_a_first_name_is_no_diagnosis():
    assert [folder_label(name, TableOptions()) for name in ("Sana", "Sanas")] == [None, 0]


def test_a_row_for_each_image_says_whose_it_is_and_stays_said(imported, images, tmp_path):
    imported(
        "file,patient,view,visit,label\n0012\\a.txt,Ana,left45,2,1\nJosé/a.txt,Ana,,1,1\nP10/a,Bea,,,0"
    )
    again = Study(tmp_path / "study").import_images(images)
    expected = [("Ana", "2", "left45"), ("Ana", "1", "frontal"), ("Bea", "1", "frontal")]
    assert again.images.select("patient", "visit", "view").rows() == expected
    assert again.patients["label"].to_list() == [1, 0]


def test_the_cali_table(data, tmp_path):
    cali = data / "cameras/cali"
    result = Study(tmp_path).import_images(cali, labels=cali / "Diagnostics.csv")
    assert (len(result.patients), result.patients["label"].sum()) == (119, 35)
    assert result.patients["Age(years)"][0] == 19
    assert result.patients.width == 3 + 4
    assert result.images["view"].to_list() == ["frontal", "left45", "right45"]


def test_ids_match_whole_and_loosely_only_if_nothing_else_could():
    assert match_patients(["1", "P10"], ["10", "P1", "100"]) == {}
    assert match_patients(["12"], ["12", "0012"]) == {"12": "12"}
    assert match_patients(["12", "0012"], ["0012"]) == {"0012": "0012"}
    with pytest.raises(MastothermError, match="cannot tell which of 12"):
        match_patients(["12"], ["012", "0012"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["13/01/2020", "01/13/2020"], "is not day-first, and"),
        (["2020"], "as a date"),
        (["May"], "as a date"),
        (["130212"], "as a date"),
    ],
)
def test_dates_that_fit_no_order_are_refused(texts, message):
    with pytest.raises(MastothermError, match=message):
        parse_dates(texts, None)
