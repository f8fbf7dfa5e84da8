import datetime

import pytest

from mastotherm.core.errors import CohortError
from mastotherm.io.cohort.where import selected

PATIENTS = {
    "A": {"Age": 50.0, "site": "Porto", "date": datetime.date(2015, 3, 1), "frame count": 2},
    "B": {"Age": 41.5, "site": "São Paulo", "date": datetime.date(2016, 1, 1), "BI-RADS": "4a"},
    "C": {"site": "Porto", "room temperature": 22.5, "camera (table)": "a = b", "BI-RADS": "3"},
    "D": {"Age": 70.0, "room temperature": 25.0, "frame count": 3},
}


@pytest.mark.parametrize(
    ("expression", "patients"),
    [
        ("age >= 50 and site == 'Porto'", "A"),
        ("AGE >= 50 AND Site = 'porto'", "A"),
        ("age >= 50 | site = 'Porto'", "ACD"),
        ('site == "Porto"', "AC"),
        ("site = Porto", "AC"),
        ("site <> 'Porto'", "B"),
        ("not site = 'Porto'", "B"),
        ("site in ('Porto', 'Sao Paulo')", "ABC"),
        ("site not in ('Porto')", "B"),
        ("date < '2016-01-01'", "A"),
        ("'2016-01-01' <= date", "B"),
        ('"room temperature" < 24', "C"),
        ("-5 < room_temperature < 24", "C"),
        ("`camera (table)` = 'a = b'", "C"),
        ('"frame count" in [2, 2.5]', "A"),
        ("bi_rads = 3", "C"),
        ("age is not null", "ABD"),
        ("age IS NULL or (age > 45 and not age > 60)", "AC"),
    ],
)
def test_a_condition_is_read_as_sql_or_as_python(expression, patients):
    assert selected(expression, PATIENTS) == set(patients)


def test_those_of_unknown_value_are_counted(caplog):
    selected("room_temperature > 0", PATIENTS)
    assert "2 patients whose value is unknown" in caplog.text


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("weight > 3", "no patient has 'weight'.*Age, BI-RADS, .*site"),
        ("site in ('Porto', 'Faro')", "is 'Faro'.*'Porto', 'São Paulo'"),
        ("site > 'A'", "no order"),
        ("age > 'old'", "holds numbers"),
        ("date < 2016", "'2016-01-31'"),
        ("date < 2016-10-10", "in quotes"),
        ("age > 99", "none of the 4 patients"),
        ("room temperature < 24", '"room temperature" < 24'),
        *((text, "not a condition") for text in ("", "age", "age + 1", "age >", "1 < 2")),
        ("len(site) > 1", "not a condition"),
        ("age > 1 and site", "not a condition"),
    ],
)
def test_a_mistake_is_named(expression, message):
    with pytest.raises(CohortError, match=f"(?s)^--where .*{message}"):
        selected(expression, PATIENTS)
