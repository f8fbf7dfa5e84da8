"""The roles of a table's columns, and what a later table does to them."""

import shutil

import pytest

from mastotherm import MastothermError, Study, TableOptions
from mastotherm.study.store.store import Store
from tests.conftest import run

FIRST = """patient,diagnosis,date,Age,BI-RADS
A,sick,2020-01-02,41,5
B,healthy,2020-03-14,50,1
C,sick,2021-05-06,62,4
"""
WITHOUT = "".join(row.rpartition(",")[0] + "\n" for row in FIRST.splitlines())


@pytest.fixture
def imported(cohort_folder, tmp_path):
    (images := tmp_path / "images").mkdir()
    for patient, source in zip("ABCD", sorted(cohort_folder.glob("images/*")), strict=False):
        shutil.copy(min(source.iterdir()), images / f"{patient}.txt")

    def import_with(content=None, name="table.csv", **options):
        if content:
            (tmp_path / name).write_text(content, "utf-8")
        result = Study(tmp_path / "study", jobs=1).import_images(
            images, labels=content and tmp_path / name, table=TableOptions(**options)
        )
        return result.patients.to_dict(as_series=False)

    return import_with


def roles(folder):
    with Store.open(folder / "study") as store:
        return store.roles()


def test_a_role_stays_until_it_is_replaced_or_its_column_goes(imported, tmp_path):
    imported(FIRST, comparator=("bi rads",), ignore=("AGE",))
    assert roles(tmp_path) == {"Age": "ignore", "BI-RADS": "comparator"}
    options = "--subgroup", "age", "--confounder", "date", "--jobs", "1"
    run("import", tmp_path / "images", "--study", tmp_path / "study", *options)
    assert roles(tmp_path) == {"Age": "subgroup", "BI-RADS": "comparator"}
    imported(WITHOUT.replace("Age", "age"))
    assert roles(tmp_path) == {"age": "subgroup"}
    imported(confounder=("age",))
    assert roles(tmp_path) == {"age": "confounder"}


def test_a_role_for_no_column_of_the_table_changes_nothing(imported, tmp_path):
    before = imported(FIRST)
    with pytest.raises(MastothermError, match=r"--ignore camera: .* It has Age\."):
        imported(WITHOUT, ignore=("camera",))
    with pytest.raises(MastothermError, match="date is always audited"):
        imported(subgroup=("Date",))
    assert (imported(), roles(tmp_path)) == (before, {})


def test_a_column_has_one_role():
    with pytest.raises(ValueError, match="both roles, comparator and ignore"):
        TableOptions(comparator=("BI-RADS",), ignore=("bi_rads",))
    with pytest.raises(ValueError, match="tuples"):
        TableOptions(ignore="age")


@pytest.mark.parametrize("name", ["table.csv", "table 2.csv"])
def test_a_column_that_is_removed_from_the_table_goes(imported, caplog, name):
    imported(FIRST)
    imported("patient,diagnosis,BI-RADS\nA,sick,4", "correction.csv")
    patients = imported(WITHOUT.rpartition("C,")[0], name)
    assert list(patients) == ["patient", "label", "date", "Age"]
    assert patients["Age"] == [41, 50, 62, None]
    assert "'BI-RADS' is no longer in the table, so it was removed for" in caplog.text


def test_a_cell_that_is_emptied_becomes_unknown(imported):
    imported(FIRST)
    patients = imported(FIRST.replace("2020-01-02,41", ","))
    assert (patients["date"][0], patients["Age"]) == (None, [None, 50, 62, None])


def test_an_affected_side_that_is_emptied_is_withdrawn(imported, tmp_path):
    imported("patient,diagnosis,laterality\nA,sick,left")
    imported("patient,diagnosis,laterality\nA,sick,")
    assert Study(tmp_path / "study").exams()[0].diagnosis.sides == {}


def test_corrections_and_tables_of_further_columns_remove_nothing(imported):
    before = imported(FIRST)
    assert imported("patient,diagnosis\nA,sick", "correction.csv") == before
    for _ in range(2):
        patients = imported("patient,diagnosis,site\nA,1,x\nB,0,y\nC,1,x", "sites.csv")
        assert patients == {**before, "site": ["x", "y", "x", None]}
    assert imported(FIRST) == patients


def test_each_clinics_table_speaks_for_its_own_patients(imported):
    imported(FIRST)
    patients = imported("patient,diagnosis,age,BI-RADS\nD,sick,70,3", "other.csv")
    assert patients["age"] == [41, 50, 62, 70]
    assert imported(WITHOUT)["BI-RADS"] == [None, None, None, 3]
    assert "BI-RADS" not in imported("patient,diagnosis,age\nD,sick,70", "other.csv")
