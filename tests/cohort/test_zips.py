import shutil
import stat
import struct
import tempfile
import zipfile

import pytest

import mastotherm
from mastotherm import MastothermError, Study
from mastotherm.io.cohort import zips
from tests.conftest import knowledge

TABLE = "patient,diagnosis\nAna,sick\nBea,healthy\nCy,healthy\n"


@pytest.fixture(scope="module")
def pictures(cohort_folder):
    return [min(each.iterdir()).read_bytes() for each in sorted(cohort_folder.glob("images/*"))]


@pytest.fixture
def cohort(pictures):
    names = ("Ana", "Bea", "Cy")
    return {f"{name}/a.txt": pictures[n] for n, name in enumerate(names)} | {"table.csv": TABLE}


def packed(path, members, top=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(top + name if top else name, content)
    return path


def imported(file):
    study = Study(file.parent / "study", jobs=1)
    return study, study.import_images(file, labels=file / "table.csv")


def files_in(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.suffix != ".sqlite"}


@pytest.mark.parametrize("top", ["", "exams/", "exams\\"])
def test_a_study_outlives_its_zip_and_may_move(tmp_path, cohort, top):
    with zipfile.ZipFile(file := packed(tmp_path / "cohort.zip", cohort, top), "a") as archive:
        archive.writestr("__MACOSX/Ana/._a.txt", "junk")
    study, result = imported(file)
    assert result.patients["patient", "label"].rows() == [("Ana", 1), ("Bea", 0), ("Cy", 0)]
    file.unlink()
    moved = Study(study.folder.rename(tmp_path / "moved"), jobs=1)
    assert (moved.check(), len(moved.features("moments"))) == ([], 3)


def test_a_newer_version_updates_and_a_bad_one_changes_nothing(tmp_path, cohort, pictures):
    study, _ = imported(file := packed(tmp_path / "cohort.zip", cohort))
    (study.folder / "unpacked/cohort/table.csv").write_text("my corrections")
    before = knowledge(study), files_in(study.folder)
    with pytest.raises(MastothermError, match=r"cohort\.zip/table\.csv: cannot tell"):
        imported(packed(file, cohort | {"table.csv": TABLE.replace("sick", "odd")}))
    other = {name: pictures[9 + n] for n, name in enumerate(cohort)} | {"table.csv": TABLE}
    with pytest.raises(MastothermError, match="may be another cohort"):
        imported(packed(file, other))
    assert (knowledge(study), files_in(study.folder)) == before

    del cohort["Cy/a.txt"]
    _, result = imported(packed(file, cohort | {"Di/a.txt": pictures[3]}))
    assert (result.images["patient"].to_list(), result.new_images) == (["Ana", "Bea", "Di"], 1)
    assert list(files_in(study.folder / "kept").values()) == [b"my corrections"]
    assert [path.name for path in (study.folder / "unpacked").iterdir()] == ["cohort"]


def test_an_import_that_was_killed_while_it_swapped_versions(tmp_path, cohort):
    study, _ = imported(file := packed(tmp_path / "cohort.zip", cohort))
    before, home = files_in(study.folder), study.folder / "unpacked"
    shutil.copytree(home / "cohort", home / ".cohort.old")
    imported(file)
    assert files_in(study.folder) == before


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_names_without_the_utf8_flag(tmp_path, cohort, encoding):
    name = "Conceição".encode(encoding)
    cohort[f"{'Q' * len(name)}/a.txt"] = cohort.pop("Cy/a.txt")
    file = packed(tmp_path / "cohort.zip", cohort)
    file.write_bytes(file.read_bytes().replace(b"Q" * len(name), name))
    assert imported(file)[1].images["patient"].to_list() == ["Ana", "Bea", "Conceição"]


def test_predict_leaves_no_copy(tmp_path, cohort, model_file, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    study, _ = imported(file := packed(tmp_path / "cohort.zip", cohort, "exams/"))
    scores = mastotherm.predict(model_file, file, out=tmp_path / "out", jobs=1).patients
    assert scores.equals(mastotherm.predict(model_file, study.folder, jobs=1).patients)
    assert not list(temporary.iterdir())


def test_a_copy_outlasts_the_call_that_reads_exams(tmp_path, cohort):
    images = zips.unzipped_until_exit(packed(tmp_path / "cohort.zip", cohort), None).images
    assert [exam.images[0].path.exists() for exam in mastotherm.read_exams(images)] == [True] * 3


def link():
    member = zipfile.ZipInfo("Di/a.txt")
    member.external_attr = stat.S_IFLNK << 16
    return member


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"../a.txt": "1"}, "outside its folder"),
        ({"Di\\..\\..\\a.txt": "1"}, "outside its folder"),
        ({"C:a.txt": "1"}, "outside its folder"),
        ({link(): "../Ana/a.txt"}, "is a link"),
        ({"Di.zip": "PK"}, "archive within it"),
        ({"ana/A.txt": "1"}, "twice"),
        (dict.fromkeys("abc", "1"), "limit of 6 files"),
        ({"zeros": bytes(2**21)}, "past its limit of 1 MB"),
        ({"table.csv": "nothing"}, "no row names the columns"),
    ],
)
def test_a_refused_zip_leaves_nothing(tmp_path, cohort, monkeypatch, more, message):
    monkeypatch.setattr(zips, "MOST_FILES", 6)
    monkeypatch.setattr(zips, "LARGEST_COHORT", 2**20)
    with pytest.raises(MastothermError, match=message):
        imported(file := packed(tmp_path / "cohort.zip", cohort | more))
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [(8, 1, "password"), (8, 12 << 16, "another way"), (24, 10, "damaged"), (0, 0, "damaged")],
    ids=["encrypted", "bzip2", "larger than stated", "no directory"],
)
def test_what_the_directory_says(tmp_path, cohort, offset, value, message):
    data = bytearray((file := packed(tmp_path / "cohort.zip", cohort)).read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + offset, value)
    file.write_bytes(data)
    with pytest.raises(MastothermError, match=message):
        imported(file)
    assert list(tmp_path.iterdir()) == [file]
