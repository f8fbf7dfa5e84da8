import os
from pathlib import Path

import pytest

from mastotherm.study.runs import save_run

FIRST = {"report.html": "Ana", "patients.csv": "Ana", "figures/ana.png": b"Ana"}
SECOND = {"report.html": "P1", "patients.csv": "P1", "metrics.json": "P1"}


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


@pytest.fixture
def results(tmp_path):
    save_run(tmp_path, FIRST, latest="results")
    return tmp_path / "results"


def test_the_users_files_stay_and_the_last_runs_go(results):
    (results / "notes.txt").write_text("mine", "utf-8")
    save_run(results.parent, SECOND, latest="results")
    assert held(results) == {**SECOND, "notes.txt": "mine"}
    assert not (results / "figures").exists()


def test_a_users_file_under_one_of_our_names_is_moved_aside(results):
    for name in ("patients.csv", "metrics.json"):
        (results / name).write_text("mine", "utf-8")
    save_run(results.parent, SECOND, latest="results")
    assert held(results) == SECOND
    assert list(held(results.parent / "kept").values()) == ["mine", "mine"]


def test_a_file_that_windows_holds_open_loses_nothing(results, monkeypatch):
    replace = Path.replace

    def refusing(path, target):
        if target == results / "patients.csv":
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refusing)
        with pytest.raises(PermissionError, match="Is it open"):
            save_run(results.parent, SECOND, latest="results")
    assert held(results) == {"patients.csv": "Ana"}
    assert held(results.parent / "runs/0002") == SECOND
    assert len(held(results.parent / "runs/0001")) == len(FIRST)


def test_a_stop_at_any_step_mixes_no_runs_and_the_next_run_clears_up(tmp_path, monkeypatch):
    steps = {name: getattr(os, name) for name in ("fsync", "replace", "rename", "unlink", "rmdir")}
    for last in range(99):
        save_run(folder := tmp_path / str(last), FIRST, latest="results")
        first, allowed = held(folder / "results"), iter(range(last))
        with monkeypatch.context() as patch:
            # From the stop onwards nothing reaches the disk, not even what would clear up.
            for name, step in steps.items():
                patch.setattr(
                    os, name, lambda *a, step=step, on=allowed, **k: (next(on), step(*a, **k))[1]
                )
            try:
                save_run(folder, SECOND, latest="results")
                break
            except StopIteration, RuntimeError:
                pass
        seen = {n: text for n, text in held(folder / "results").items() if not n.startswith(".")}
        assert len(set(seen.values())) == 1
        assert "report.html" not in seen or seen in (first, SECOND)
        assert all(held(run) in (first, SECOND) for run in folder.glob("runs/0*"))
        save_run(folder, SECOND, latest="results")
        assert held(folder / "results") == SECOND
        assert [path.name for path in folder.rglob(".*")] == [".results.json"]
        assert not (folder / "kept").exists()
    assert 15 < last < 98
