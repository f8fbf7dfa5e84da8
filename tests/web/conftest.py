import shutil

import pytest

import mastotherm
from benchmarks.annotate import serving
from mastotherm.study.annotating import Desk
from mastotherm.synthetic import SyntheticCohort
from tests.web.tab import Tab

COHORT = SyntheticCohort(patients=6, frontal_frames=2, shape=(120, 160), prefix="secret")


@pytest.fixture(scope="session")
def unmarked_study(tmp_path_factory):
    """36 images without circles, in folders that are named for the diagnosis."""
    folder = tmp_path_factory.mktemp("unmarked")
    mastotherm.write_cohort(COHORT, folder, marked=0, jobs=1)
    for patient in COHORT:
        sorted_into = folder / "images" / ("sick" if patient.sick else "healthy")
        sorted_into.mkdir(exist_ok=True)
        shutil.move(folder / "images" / patient.id, sorted_into)
    mastotherm.Study(folder, jobs=1).import_images(folder / "images")
    return folder


@pytest.fixture
def folder(unmarked_study, tmp_path):
    return shutil.copytree(unmarked_study, tmp_path / "study")


@pytest.fixture
def desk(folder):
    return Desk(folder, jobs=1)


@pytest.fixture
def server(folder):
    """The process, and its address."""
    with serving(folder, "--rater", "Ana", "--jobs", "1") as running:
        yield running


@pytest.fixture
def open_tab(browser, desk):
    """No page may raise an error, or ask anything of another server."""
    context, errors, strays = browser.new_context(viewport={"width": 1280, "height": 800}), [], []
    context.set_default_timeout(20_000)
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or strays.append(r.url))
    yield lambda address: Tab(context.new_page(), address, desk)
    context.close()
    assert (errors, strays) == ([], [])


@pytest.fixture
def tab(server, open_tab):
    return open_tab(server[1])
