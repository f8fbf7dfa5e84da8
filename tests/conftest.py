import gc
import os
import shutil
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import joblib
import pytest
from hypothesis import settings

import mastotherm
from benchmarks.data import reference_data
from mastotherm.core.types import circles_of
from mastotherm.evaluation import cross_validation, probes
from mastotherm.features import PaperFeatures
from mastotherm.pipeline import scanning
from mastotherm.study import datasets, locator
from mastotherm.synthetic import SyntheticCohort
from tests import shortcuts
from tests.commands import in_own_process, in_this_process

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

gc.set_threshold(10_000, 100, 100)  # a full search of so many modules is slow, and finds little

if "PYTEST_XDIST_WORKER" in os.environ:  # the cores are taken, so only ``jobs=2`` starts workers
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")

QUICK = mastotherm.make_method("paper", trees=40)
SMALL = SyntheticCohort(patients=24, frontal_frames=2, tumour_strength=5, shape=(120, 160))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _shortcuts(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "remembered"
    folder.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.take(patch, folder)
        yield


@pytest.fixture(scope="module", autouse=True)
def _no_shortcuts_in_their_own_tests(request):
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.avoid(patch, request.path.parent.name)
        yield


@pytest.fixture(scope="session")
def data():
    return reference_data() or pytest.skip("MASTOTHERM_DATA is not set")


@pytest.fixture(scope="session")
def real_study(data, tmp_path_factory):
    study, dmr = mastotherm.Study(tmp_path_factory.mktemp("real")), data / "dmr-ir"
    study.import_images(
        dmr / "frontal", labels=dmr / "diagnoses.csv", circles=dmr / "circles-frontal.csv"
    )
    return study


@pytest.fixture(scope="session")
def cohort_folder(tmp_path_factory):
    """Read only: images/, diagnoses.csv, and circles.csv for half of the patients."""
    folder = tmp_path_factory.mktemp("cohort")
    mastotherm.write_cohort(SMALL, folder, marked=12)
    return folder


def import_cohort(study, folder):
    return study.import_images(
        folder / "images", labels=folder / "diagnoses.csv", circles=folder / "circles.csv"
    )


@pytest.fixture(scope="session")
def evaluated_study(cohort_folder, tmp_path_factory):
    """Read only. The images lie inside the study, so that a copy has its own."""
    study = mastotherm.Study(tmp_path_factory.mktemp("evaluated"))
    import_cohort(study, shutil.copytree(cohort_folder, study.folder / "cohort"))
    study.evaluate(QUICK, folds=4, repeats=1)
    return study


@pytest.fixture
def study(evaluated_study, tmp_path):
    """A copy to change, with its files under ``study.folder / "cohort"``."""
    return mastotherm.Study(shutil.copytree(evaluated_study.folder, tmp_path / "study"))


@pytest.fixture(scope="session")
def model_file(evaluated_study, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "small.model"
    evaluated_study.train(QUICK, folds=4, repeats=1).save(path)
    return path


def drawn_circles(store):
    """By image id."""
    return {
        image.id: circles_of(image.regions) for image in store.images() if circles_of(image.regions)
    }


def knowledge(study):
    """Every row of its file, except what only saves work."""
    with closing(sqlite3.connect(study.folder / "study.sqlite")) as db:
        return [line for line in db.iterdump() if not line.startswith('INSERT INTO "cache"')]


@pytest.fixture
def work(monkeypatch):
    """Counts the real steps as they run in this process. Calling it gives the counts since.

    The changed images that the probes measure, and the background control, are left out.
    """
    done = Counter()

    def count(name, owner, attribute):
        step = getattr(owner, attribute)

        def counted(*arguments, **options):
            result = step(*arguments, **options)
            done[name] += 1
            return result

        monkeypatch.setattr(owner, attribute, counted)

    count("scanned", scanning, "_scan")
    count("taught", locator, "_fit")
    count("extracted", PaperFeatures, "extract")
    count("folds", cross_validation, "_fit_and_score")
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)

    def uncounted(owner, attribute):
        step = getattr(owner, attribute)

        def aside(*arguments):
            before = done.copy()
            result = step(*arguments)
            done.subtract(done - before)
            return result

        monkeypatch.setattr(owner, attribute, aside)

    uncounted(probes, "_measure_changes")
    uncounted(datasets, "with_background")

    def since():
        counts = dict(+done)
        done.clear()
        return counts

    return since


def run(*arguments, status=0, apart=False, **options):
    """The command line. Ask for a process ``apart`` where the process is the test's subject."""
    needs_process = (
        options.keys() - {"cwd"}
        or "PYTHONPROFILEIMPORTTIME" in os.environ
        or threading.current_thread() is not threading.main_thread()
    )
    way = in_own_process if apart or needs_process else in_this_process
    done = way(list(map(str, arguments)), **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
