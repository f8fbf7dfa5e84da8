import pytest

from mastotherm.io.files import decode
from mastotherm.io.tables import number


@pytest.mark.parametrize(
    "text", ["1200.5", "1200,5", "1,200.5", "1.200,5", "1\xa0200,5", "1.2005e3"]
)
def test_numbers_in_any_locale(text):
    assert number(text) == 1200.5


@pytest.mark.parametrize("text", ["", "nan", "inf", "about 3", "1.200.5", "1_000"])
def test_what_is_no_number(text):
    assert number(text) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_column_of_degree_signs_is_decoded(encoding):
    assert decode(("21.70℃," * 500).encode(encoding)) == "21.70℃," * 500
