import datetime

import numpy as np
import pytest

import mastotherm
from mastotherm.io.cohort.covariates import covariates_of
from mastotherm.synthetic import SyntheticCohort

AGES = list(range(40, 48))


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        ([*map(str, AGES), "57 y", "58Y", "61,5", "?"], [*AGES, 57, 58, 61.5, None]),
        ([f"{age} years" for age in AGES] + ["9 months"], [*AGES, None]),
        (["2020-01-31", "13/02/1970"], [datetime.date(2020, 1, 31), datetime.date(1970, 2, 13)]),
        (["north", "North", "North", "South"], ["North", "North", "North", "South"]),
        (["3", "4a", "4b", "4a"], ["3", "4a", "4b", "4a"]),
        ([*"0123456" * 4, "4a", "4b", "4c", "4c"], [*"0123456" * 4, "4a", "4b", "4c", "4c"]),
        ([*map(str, AGES), *["n.d."] * 6], [*AGES, *[None] * 6]),
    ],
)
def test_a_column_is_read_as_people_type_it(texts, values):
    rows = {str(row): {"x": text} for row, text in enumerate(texts)}
    assert list(map(covariates_of(rows)["x"].get, rows)) == values


def test_each_visit_has_its_own_rows_date_and_covariates(tmp_path):
    (person,) = SyntheticCohort(patients=1, frontal_frames=2, side_views=False, shape=(120, 160))
    for visit, image in zip(("visit1", "visit2"), person.images(), strict=True):
        (folder := tmp_path / "images/ana" / visit).mkdir(parents=True)
        np.save(folder / "front.npy", image.thermogram.values)
    (table := tmp_path / "table.csv").write_text(
        "patient,visit,diagnosis,date,site,age\nana,1,sick,2020-01-03,B,\nana,2,sick,2020-01-01,A,50\n"
    )
    (study := mastotherm.Study(tmp_path / "study")).import_images(tmp_path / "images", labels=table)
    found = [study.cohort(visits=rule).patients[0] for rule in ("earliest", "latest", "all")]
    assert [(p.date.day, p.covariates["site"], p.covariates["age"]) for p in found] == [
        (1, "A", 50),
        (3, "B", 50),
        (2, "A", 50),
    ]
