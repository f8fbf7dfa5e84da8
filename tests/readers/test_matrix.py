import numpy as np
import pytest

from mastotherm import ImageOptions, MastothermError, read_thermogram

VALUES = np.random.default_rng(0).uniform(20, 36, (12, 16)).round(2)


def matrix(separator=" ", end="\n", form="{:.2f}", decimal="."):
    rows = (separator.join(form.format(v).replace(".", decimal) for v in row) for row in VALUES)
    return "".join(row + end for row in rows)


def numbered(corner, first):
    header = corner + ",".join(str(first + n) for n in range(16))
    return "\n".join([header, *(f"{first + n},{row}" for n, row in enumerate(matrix(",").split()))])


SPELLINGS = {
    "spaces": matrix(),
    "aligned": matrix(form="{:9.2f}"),
    "tabs": matrix("\t"),
    "commas": matrix(","),
    "commas and spaces": matrix(", "),
    "semicolons, five decimals": matrix(";", form="{:.5f}"),
    "decimal commas": matrix(";", decimal=","),
    "decimal commas and spaces": matrix(decimal=","),
    "decimal commas in quotes": matrix(",", form='"{:.2f}"', decimal=","),
    "scientific": matrix(",", form="{:e}"),
    "CRLF": matrix(end="\r\n"),
    "CR CR LF": matrix(end="\r\r\n"),
    "CR": matrix(end="\r"),
    "trailing separators": matrix(";", ";\n"),
    "no last line end": matrix().strip(),
    "empty rows": "\n" + matrix(",") + ",,,\n\n",
    "BOM": matrix(",").encode("utf-8-sig"),
    "UTF-16": matrix("\t").encode("utf-16"),
    "header": ("Camera = A300\nUnits = °C\nEmissivity;0,98\n\n" + matrix(",")).encode("cp1252"),
    "size line": "16,12\n" + matrix(","),
    "frame cell": "Frame 1," + matrix(",", "\n,"),
    "InfraTec": "[Settings]\nTempUnit=°C\nImageWidth=16\nImageHeight=12\n\n[Data]\n" + matrix(";"),
    "pandas": numbered(",", 0),
    "R": numbered("", 1),
    "units in the cells": matrix(",", form="{:.2f}℃"),
    "spaced units and decimal commas": matrix(";", form="{:.2f} °C", decimal=",").encode("cp1252"),
    "a zero in the corner": numbered("0,", 0),
}


def read(tmp_path, content, **options):
    path = tmp_path / "T0012.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_thermogram(path, ImageOptions(**options))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_values(tmp_path, spelling):
    values = read(tmp_path, SPELLINGS[spelling]).values
    assert values.dtype == np.float32
    assert values.tolist() == VALUES.astype(np.float32).tolist()


@pytest.mark.parametrize(
    ("header", "unit", "convert"),
    [
        ("Units = Temperature (K)\n", None, lambda c: c + 273.15),
        ("Temperature unit;Fahrenheit;;\n", "kelvin", lambda c: c * 1.8 + 32),
        ("Temperature [°F]\n", None, lambda c: c * 1.8 + 32),
        ("Temperature: °F\n", None, lambda c: c * 1.8 + 32),
        ("All temperatures in °F.\n", None, lambda c: c * 1.8 + 32),
        ("Distance unit: m\n", "kelvin", lambda c: c + 273.15),
        ("", "fahrenheit", lambda c: c * 1.8 + 32),
    ],
)
def test_a_declared_unit_comes_before_the_option(tmp_path, header, unit, convert):
    rows = "\n".join(",".join(map(str, row)) for row in convert(VALUES))
    assert read(tmp_path, header + rows, unit=unit).values == pytest.approx(VALUES, abs=1e-4)


def test_a_scale_applies_to_whole_numbers_in_a_declared_unit(tmp_path):
    content = "Unit: °C\n" + matrix().replace(".", "")
    assert read(tmp_path, content, scale=0.01).values == pytest.approx(VALUES, abs=1e-4)


def test_frames_one_below_the_other(tmp_path):
    first = "Frame 1," + matrix(",", "\n,") + "\nFrame 2," + matrix(",", "\n,").replace("2", "3")
    assert read(tmp_path, first).values == pytest.approx(VALUES)
    assert read_thermogram(tmp_path / "T0012.txt", frame=1).values.min() >= 30


def with_cell(row, column, text):
    cells = [line.split(",") for line in matrix(",").split()]
    cells[row][column] = text
    return "\n".join(map(",".join, cells))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (
            matrix()[:-30],
            "row 12 has 11 values, but the rows before it have 16.\nThe file looks cut off",
        ),
        (matrix()[:50], "only one row"),
        ("16,13\n" + matrix(","), "header says 16 × 13"),
        ("Resolution: 16x13\n" + matrix(), "header says 16 × 13"),
        (matrix() * 3 + "\n" + matrix() * 3, "2 blocks of 36 rows"),
        (matrix(",").replace(",", ",,", 1), "row 2 has 16 values, but the rows before it have 17"),
        (matrix() + "NaN " * 16, "7.7% of its pixels are dead"),
        (with_cell(0, 0, "#N/A"), "row 1 holds '#N/A'"),
        (with_cell(4, 3, "1e999"), "row 5 holds '1e999'"),
        ("Units = Counts\n" + matrix(), "unit 'Counts', so these are not temperatures"),
        ("Call the clinic on 12 May.\n", "no rows of temperatures"),
    ],
)
def test_faults_are_named_with_the_file(tmp_path, content, message):
    with pytest.raises(MastothermError, match=f"T0012.txt: .*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize("dead", ["NaN", "nan", "NA", "inf", "-Inf", "", " ", '""'])
def test_a_dead_pixel_takes_a_neighbours_value(tmp_path, dead):
    (path := tmp_path / "T0012.txt").write_text(matrix())
    sound = read_thermogram(path)
    path.write_text(with_cell(4, 3, dead))
    repaired = read_thermogram(path)
    assert np.argwhere(repaired.values != sound.values).tolist() == [[4, 3]]
    assert repaired.values[4, 3] in sound.values[3:6, 2:5]
    assert (len(sound.notes), len(repaired.notes)) == (0, 1)


@pytest.mark.parametrize("gap", ["", "NaN"])
@pytest.mark.parametrize(
    ("separator", "end", "form", "decimal"),
    [
        (",", "\n", "{}", "."),
        (";", ";\r\n", "{}", ","),
        ("\t", "\n", "{}", "."),
        (",", "\n", '"{}"', ","),
    ],
)
def test_a_background_without_values_moves_no_pixel(tmp_path, gap, separator, end, form, decimal):
    y, x = np.indices((40, 50))
    body = (abs(x - 25) < y - 3) & (abs(x - 25) < 15)  # no values, then one, three, five, …
    skin = np.random.default_rng(0).uniform(30, 35, body.shape).round(2)
    cells = [[form.format(str(v).replace(".", decimal)) for v in row] for row in skin]
    text = "".join(separator.join(row) + end for row in np.where(body, cells, gap))
    found = read(tmp_path, "Camera: A300\n" + text)
    # A separator at each line's end cannot be told from one more column of background.
    assert found.values[:, :50] == pytest.approx(np.where(body, skin, 22))
    assert "taken for the room" in found.notes[0]


@pytest.mark.parametrize("where", [(0, 0), (0, 5), (0, 15), (6, 0), (11, 15)])
def test_an_empty_cell_at_an_edge_moves_no_pixel(tmp_path, where):
    changed = read(tmp_path, with_cell(*where, "")).values != VALUES.astype(np.float32)
    assert np.argwhere(changed).tolist() == [list(where)]


def test_real_matrices_equal_numpys_reading(data):
    for patient, separator in (("T0001", None), ("T0425", ";")):
        path = min((data / "dmr-ir/frontal" / patient).iterdir())
        assert (
            read_thermogram(path).values == np.loadtxt(path, np.float32, delimiter=separator)
        ).all()
