"""On a real Dask cluster on this machine's loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from distributed import Client, LocalCluster

import mastotherm
from mastotherm import MastothermError, Study
from mastotherm.study.store.store import Store
from tests.conftest import import_cohort, run


@pytest.fixture
def scheduler():
    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, protocol="tcp://"
    ) as cluster:
        yield cluster.scheduler_address


@contextmanager
def worker(scheduler, folder, **environment):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler, "--no-nanny"]
    command += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard"]
    with subprocess.Popen(
        command, cwd=folder, env={**os.environ, **environment}, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_worker_killed_midway_changes_no_number(
    scheduler, cohort_folder, evaluated_study, model_file, tmp_path, monkeypatch, work
):
    study, cache, saved = Study(tmp_path / "study", scheduler=scheduler), Store.update, []
    with worker(scheduler, tmp_path), worker(scheduler, tmp_path) as doomed:
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        import_cohort(study, cohort_folder)

        def cache_and_kill(store, entries):
            saved.append(cache(store, entries))
            doomed.kill()

        monkeypatch.setattr(Store, "update", cache_and_kill)
        features = study.features()
        assert len(saved) == 9
        images = cohort_folder / "images/synthetic-001"
        options = "--out", tmp_path / "out", "--scheduler", scheduler
        run("predict", model_file, images, *options, apart=True)
    assert work() == {"taught": 1}
    assert features.equals(evaluated_study.features())
    here = mastotherm.predict(model_file, images).patients
    assert here.write_csv() == (tmp_path / "out/patients.csv").read_text("utf-8")


def test_files_that_a_worker_cannot_see_are_not_called_unreadable(
    scheduler, cohort_folder, tmp_path
):
    images = shutil.copytree(cohort_folder / "images/synthetic-001", tmp_path / "images")
    (unmounted := tmp_path / "unmounted.py").write_text(
        "import sys\n"
        "def hide(event, arguments):\n"
        "    if event == 'open' and str(arguments[0]).endswith('.01.txt'):\n"
        "        raise FileNotFoundError(2, 'No such file or directory')\n"
        "sys.addaudithook(hide)\n",
        "utf-8",
    )
    with (
        worker(scheduler, tmp_path, DASK_DISTRIBUTED__WORKER__PRELOAD=repr([str(unmounted)])),
        pytest.raises(MastothermError, match=r"01\.txt: a worker .* does not see this file"),
    ):
        Study(tmp_path / "study", scheduler=scheduler).import_images(images)
    findings = Study(tmp_path / "study").import_images(images).findings
    assert [each.kind for each in findings] == ["no_diagnosis"]


def test_a_worker_with_another_version_is_refused(scheduler, study, tmp_path):
    (installed := tmp_path / "mastotherm-99.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: mastotherm\nVersion: 99\n", "utf-8")
    with worker(scheduler, tmp_path), pytest.raises(MastothermError, match="has mastotherm 99"):
        Study(study.folder, scheduler=scheduler).features("moments")


def test_no_scheduler_and_no_dask(study, monkeypatch):
    monkeypatch.setattr("mastotherm.core.cluster._CONNECT_WITHIN", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        study.scheduler = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(MastothermError, match="no Dask scheduler answers"):
            study.features()
    without = "import sys; sys.modules['distributed'] = None; import mastotherm.__main__"
    words = ["evaluate", study.folder, "--scheduler", study.scheduler]
    done = subprocess.run([sys.executable, "-c", without, *words], capture_output=True, text=True)
    assert 'pip install "mastotherm[cluster]"' in done.stderr
