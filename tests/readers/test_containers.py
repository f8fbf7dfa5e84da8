"""Workbooks, MATLAB files and InfraTec's IRB."""

import datetime
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from mastotherm import ImageOptions, MastothermError
from mastotherm.io.images import matlab
from mastotherm.pipeline.scanning import scan_files
from tests.readers.made import irb, mat, xlsx

CELSIUS = np.random.default_rng(0).uniform(28, 36, (33, 40)).round(2)
ROWS = CELSIUS.tolist()
DIAGNOSES = [["ID", "diagnosis", *(f"f{n}" for n in range(40))]] + [
    [f"P{n}", n % 2, *row] for n, row in enumerate(ROWS)
]
WORKBOOKS = {
    "numbers": {"T": ROWS},
    "units in the cells": {"T": [[f"{v}℃" for v in row] for row in ROWS]},
    "Fahrenheit in the cells": {"T": [[f"{v * 1.8 + 32:.3f} °F" for v in row] for row in ROWS]},
    "a header, and a margin": {
        "T": [["Unit", "K"], [], *([None, None, *row] for row in CELSIUS + 273.15)]
    },
    "pandas": {"T": [[None, *range(40)], *([n, *row] for n, row in enumerate(ROWS))]},
    "among other sheets": {"old": CELSIUS + 1, "table": DIAGNOSES, "T": ROWS, "hidden": ["old"]},
}


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_matrix_in_a_workbook(read, kind):
    found = read(xlsx(**WORKBOOKS[kind]))
    assert found.values == pytest.approx(CELSIUS, abs=1e-3)
    assert (found.format, list(found.notes)) == ("Excel", [])


@pytest.mark.parametrize("save", [xlsx, mat])
def test_several_matrices_are_frames_only_if_they_say_so(read, save):
    with pytest.raises(MastothermError, match=r"(?s)Ana, Bea.*Frame1, Frame2"):
        read(save(Ana=CELSIUS, Bea=CELSIUS + 1))
    found = read(save(Frame10=CELSIUS + 1, Frame9=CELSIUS), frame=1)
    assert found.values == pytest.approx(CELSIUS + 1)


STRAYS = {
    "diagnoses.xlsx": lambda: xlsx(Sheet1=[row[:2] for row in DIAGNOSES]),
    "features.xlsx": lambda: xlsx(Sheet1=DIAGNOSES),
    "features.csv": lambda: "\n".join(",".join(map(str, row)) for row in DIAGNOSES).encode(),
    "notes.xlsx": lambda: xlsx(Sheet1=[["She was late."] * 40] * 40, Sheet2=[]),
    "letter.docx": lambda: xlsx(Sheet1=[]).replace(b"xl/workbook", b"word/letter"),
    "labels.mat": lambda: mat(labels=np.arange(200) % 2),
}


@pytest.mark.parametrize("name", STRAYS)
def test_tables_and_notes_are_no_images(tmp_path, name):
    (tmp_path / name).write_bytes(STRAYS[name]())
    assert list(scan_files({(tmp_path / name, ImageOptions()): []}, {}, 1).values()) == [[]]


def test_files_that_matlab_wrote_equal_scipys_reading(read):
    samples = Path(scipy.io.matlab.__file__).parent / "tests/data"
    paths = [
        p for kind in ("3dmatrix", "matrix", "multi") for p in samples.glob(f"test{kind}_[67]*")
    ]
    assert len(paths) > 8
    for path in paths:
        theirs, data = scipy.io.loadmat(path), path.read_bytes()
        ours = {each.name: each.load(data).tolist() for each in matlab._variables(data)}
        assert ours == {name: theirs[name].tolist() for name in theirs if name[0] != "_"}
    with pytest.raises(MastothermError, match=r"(?s)format 7.3.*'-v7'"):
        read(b"MATLAB 7.3 MAT-file".ljust(128) + bytes(384))


def test_irb_frames_have_their_own_times(read):
    found = read(irb(CELSIUS, CELSIUS + 1), frame=1)
    assert found.values == pytest.approx(CELSIUS + 1, abs=0.005)
    assert abs(found.time - datetime.datetime(2020, 9, 13, 12, 0, 1)).total_seconds() < 0.001


@pytest.mark.parametrize(
    "content", [irb(CELSIUS, compression=1), irb(CELSIUS) * 2], ids=["packed", "video"]
)
def test_other_kinds_of_irb_are_refused(read, content):
    with pytest.raises(MastothermError, match="ASCII"):
        read(content)
