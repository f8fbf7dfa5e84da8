import pytest

from mastotherm.io.tables import number


@pytest.mark.parametrize(
    "text", ["1200.5", "1200,5", "1,200.5", "1.200,5", "1\xa0200,5", "1.2005e3"]
)
def test_numbers_in_any_locale(text):
    assert number(text) == 1200.5


@pytest.mark.parametrize("text", ["", "nan", "inf", "about 3", "1.200.5", "1_000"])
def test_what_is_no_number(text):
    assert number(text) is None
