import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import mastotherm
from mastotherm.report.wording import DISCLAIMER, SYNTHETIC
from tests.conftest import run


def test_the_demo_does_the_whole_job_and_says_that_it_is_synthetic(tmp_path):
    printed = run("demo", cwd=tmp_path, apart=True).stdout
    assert SYNTHETIC in printed
    assert DISCLAIMER in printed
    assert "Scored 6 of 6 visits" in printed
    folder = tmp_path / "demo-study"
    assert json.loads((folder / "results/metrics.json").read_text("utf-8"))["auc"]["value"] > 0.9
    for output in (
        *folder.glob("results/[!.]*.*"),
        *folder.glob("results/figures/*"),
        *folder.glob("predictions/**/[!.]*.*"),
    ):
        assert "synthetic" in output.read_text("utf-8")


def test_the_demo_keeps_out_of_a_folder_in_use(study):
    assert "is in use" in run("demo", study.folder, status=1).stderr


def test_exports(study, tmp_path):
    assert "(96 drawn)" in run("circles", study.folder, "--out", tmp_path / "circles.csv").stdout
    columns = pl.read_csv(tmp_path / "circles.csv").columns
    assert columns == ["image", "side", "x", "y", "radius", "root", "source"]
    assert (
        "located circles" in run("features", study.folder, "--out", tmp_path / "f.parquet").stderr
    )
    assert pl.read_parquet(tmp_path / "f.parquet").equals(study.features())


def test_labelme_export_comes_back_as_it_went(study, tmp_path):
    before = study.circles()
    run("circles", study.folder, "--format", "labelme", "--out", tmp_path / "labelme")
    run(
        "import",
        study.folder / "cohort/images",
        "--circles",
        tmp_path / "labelme",
        "--study",
        study.folder,
    )
    assert len(list(tmp_path.glob("labelme/*/*.json"))) == 24 * 6
    assert study.circles().equals(before)


def test_an_export_replaces_only_an_earlier_export(study, tmp_path):
    for _ in range(2):
        run("circles", study.folder, "--out", tmp_path / "circles.csv")
    drawn = study.folder / "cohort/circles.csv"
    before = drawn.read_bytes()
    assert "so it is kept" in run("circles", study.folder, "--out", drawn, status=1).stderr
    assert drawn.read_bytes() == before


def test_check_exclude_and_include(study):
    assert "Nothing is wrong" in run("check", study.folder).stdout
    run("exclude", study.folder, "synthetic-002", "--reason", "withdrew consent")
    expected = {"kind": "manual", "patient": "synthetic-002", "image": None, "related": None}
    assert json.loads(run("check", study.folder, "--json").stdout) == [
        {**expected, "message": "withdrew consent", "excluded": True}
    ]
    run("include", study.folder, "synthetic-002")
    assert study.check() == []
    assert "no patient and no image" in run("exclude", study.folder, "nobody", status=1).stderr


def test_train_then_inspect(study, tmp_path):
    run("train", study.folder, "--out", tmp_path / "m", "--folds", 2)
    image = min(study.folder.glob("cohort/images/*/*"))
    facts = json.loads(run("inspect", image, "--json", "--model", tmp_path / "m").stdout)
    assert [facts[key] for key in ("rows", "columns", "unit", "view")] == [
        120,
        160,
        "celsius",
        "frontal",
    ]
    assert 15 < facts["min"] < facts["mean"] < facts["max"] < 42
    left, right = facts["circles"]
    assert (left["side"], right["side"]) == ("left", "right")
    assert left["x"] > 80 > right["x"]
    assert "The left breast: x" in run("inspect", image, "--study", study.folder).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("evaluate nowhere", 1, "error: nowhere: there is no study here."),
        ("inspect nothing.txt", 1, "error: nothing.txt: No such file"),
        ("predict none.model . --out o", 1, "error: none.model: No such file"),
        ("import nowhere --study s", 1, "error: nowhere: there is no such folder."),
        ("evaluate s --method magic", 2, "magic"),
        ("features s --out f.txt", 2, ".csv or .parquet"),
        ("import . --study s --pattern {who}", 2, "needs {patient}"),
        ("inspect x --emissivity 7", 2, "emissivity"),
        ("evaluate s --jobs 0", 2, "--jobs"),
    ],
)
def test_errors_are_brief_and_leave_nothing_behind(tmp_path, arguments, status, message):
    done = run(*arguments.split(), status=status, cwd=tmp_path, env={**os.environ, "NO_COLOR": "1"})
    assert message in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_numeric():
    imports = run("--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "typer" in imports
    assert not [name for name in ("numpy", "numba", "polars", "cv2", "scipy") if name in imports]


def test_kernels_are_cached_also_where_the_package_cannot_be_written_to(tmp_path):
    source, ignore = Path(mastotherm.__file__).parent, shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(source, tmp_path / "site/mastotherm", ignore=ignore)
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()  # in the way, even for root
    script = (
        "import logging, mastotherm; logging.basicConfig(level='INFO');"
        "mastotherm.features.ngtdm([[1, 2]])"
    )
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment.update(PYTHONPATH=package.parent, HOME=tmp_path, XDG_CACHE_HOME=tmp_path)
    first, second = (
        subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, check=True
        )
        for _ in range(2)
    )
    assert first.stderr.count(b"Compiling kernels") == 1
    assert b"Compiling" not in second.stderr
