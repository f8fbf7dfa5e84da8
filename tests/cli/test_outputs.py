"""No command replaces a file that the user has edited."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import mastotherm
from mastotherm import MastothermError
from mastotherm.cli.commands import app
from mastotherm.io.outputs import LEDGER, write_outputs
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import run

TINY = SyntheticCohort(
    patients=12, frontal_frames=1, side_views=False, tumour_strength=5, shape=(120, 160)
)
FIT = "--method paper --trees 5 --folds 2 --repeats 1"
COMMANDS = [
    "circles study --out out/circles.csv",
    "circles study --out out --format labelme",
    "features study --out out/features.csv --sets moments",
    "features study --out out/features.parquet --sets moments",
    f"evaluate study {FIT}",
    f"compare study {FIT} --method tree",
    f"train study {FIT} --out out/model",
    "predict out/model data/images/synthetic-001 --out out",
    "audit study/results/patients.csv --out audit",
]
SLOW = ["recalibrate given.model clinic --out out/recalibrated", "demo demo"]


def here(command):
    app([*command.split(), "--jobs=1"], standalone_mode=False)


def held(folder="."):
    """The visible files, except a study's own and its runs, which are never written twice."""
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {p: p.read_bytes() for p in paths if p.suffix != ".sqlite" and "runs" not in p.parts}


@pytest.mark.parametrize("everything", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_every_output_keeps_an_edited_file(tmp_path, monkeypatch, request, everything):
    monkeypatch.chdir(tmp_path)
    if everything:
        shutil.copy(request.getfixturevalue("model_file"), "given.model")
        mastotherm.write_cohort(replace(TINY, patients=70, seed=5), "other", marked=0)
        here("import other/images --labels other/diagnoses.csv --study clinic")
    inputs = held()

    def run_all():
        mastotherm.write_cohort(TINY, "data", marked=1, format="npy", jobs=1)
        mastotherm.write_table(pl.DataFrame({"a": [1]}), "out/table.csv")
        here("import data/images --labels data/diagnoses.csv --study study")
        for command in COMMANDS + SLOW * everything:
            here(command)

    run_all()
    if everything:
        run_all()
    assert not list(Path().rglob("kept"))
    # The demo reads its cohort again, and does not write it again.
    outputs = [p for p in held().keys() - inputs.keys() if "demo/synthetic-" not in p.as_posix()]
    edits = {path: f"my own {path}".encode() for path in outputs}
    for path, content in edits.items():
        path.write_bytes(content)
    run_all()
    now = held()
    assert {content for path, content in now.items() if "kept" in path.parts} == {*edits.values()}
    assert all(now[path] != edits[path] for path in edits)
    hidden = {path.name for path in Path().rglob(".*")}
    assert hidden == {LEDGER, ".results.json", ".comparison.json"}


@pytest.mark.parametrize(
    "command",
    [
        "circles study --out patients.csv",
        "features study --out patients.parquet --sets moments",
        "train study --out patients.csv",
        "predict model study --out .",
        "predict model study --out patients.csv",
    ],
)
def test_a_slip_in_out_is_refused(study, model_file, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    shutil.copy(model_file, "model")
    shutil.copy("study/cohort/diagnoses.csv", "patients.csv")
    pl.read_csv("patients.csv").write_parquet("patients.parquet")
    before = held()
    with pytest.raises(MastothermError, match="so it is kept"):
        here(command)
    assert held() == before


def test_outputs_from_before_the_ledger(cohort_folder, model_file, tmp_path):
    def write(number):
        images = cohort_folder / f"images/synthetic-00{number}"
        mastotherm.predict(model_file, images, out=tmp_path, jobs=1)
        mastotherm.Model.load(model_file).save(tmp_path / "model")

    write(1)
    first = held(tmp_path)
    (tmp_path / LEDGER).unlink()
    write(2)
    kept = {path.name: content for path, content in held(tmp_path / "kept").items()}
    assert kept == {name: first[tmp_path / name] for name in ("patients.csv", "report.html")}


def test_kinds_share_a_folder_and_files_come_one_at_a_time(tmp_path):
    def pages(*names):
        for done, name in enumerate(names):
            assert len(list(tmp_path.glob(".*.part/*"))) == done
            yield f"pages/{name}", name

    write_outputs(tmp_path, {"report.html": "scores", "patients.csv": "scores"}, kind="scores")
    write_outputs(tmp_path, pages("Ana", "Bea"), kind="pages")
    write_outputs(tmp_path, pages("Bea"), kind="pages")
    write_outputs(tmp_path, {"report.html": "audit"}, kind="audit")
    assert {p.relative_to(tmp_path).as_posix(): text for p, text in held(tmp_path).items()} == {
        "report.html": b"audit",
        "patients.csv": b"scores",
        "pages/Bea": b"Bea",
        "kept/1/report.html": b"scores",
    }


@pytest.mark.parametrize(
    ("source", "copy", "command"),
    [
        ("images/synthetic-001", "images/{}", "import study/cohort/images --study study"),
        ("images/synthetic-001", "{}", "import study/cohort/{} --study new"),
        ("images/synthetic-001", "new/{}", "predict model study/cohort/new --out out"),
        ("images", "{}", "relink study study/cohort/images study/cohort/{}"),
        ("diagnoses.csv", "{}", "import study/cohort/images --study new --labels study/cohort/{}"),
    ],
)
def test_a_name_that_is_not_utf8(study, model_file, tmp_path, monkeypatch, source, copy, command):
    monkeypatch.chdir(tmp_path)
    shutil.copy(model_file, "model")
    cohort, name = Path("study/cohort"), os.fsdecode(b"Jos\xe9")
    os.renames(cohort / source, cohort / copy.format(name))
    with pytest.raises(MastothermError, match=r"Jos\\xe9.*not valid UTF-8"):
        here(command.format(name))
    (cohort / copy.format(name)).rename(cohort / copy.format("José"))
    here(command.format("José"))


def test_an_argument_that_is_not_utf8(study):
    reason = os.fsdecode(b"n\xe3o veio")
    done = run("exclude", study.folder, "synthetic-001", "--reason", reason, status=1, apart=True)
    assert "not valid UTF-8" in done.stderr
