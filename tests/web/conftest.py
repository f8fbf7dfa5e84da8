import re
import shutil
from contextlib import ExitStack, contextmanager

import pytest

import mastotherm
from benchmarks.annotate import serving
from mastotherm.report.commands import UPLOADED
from mastotherm.synthetic import SyntheticCohort
from mastotherm.web.annotation.session import AnnotationSession
from tests.web.tab import Tab

COHORT = SyntheticCohort(patients=6, frontal_frames=2, shape=(120, 160), prefix="secret")
OWN = ("http://127.0.0.1:", "blob:http://127.0.0.1:")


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
def session(folder):
    return AnnotationSession(folder, jobs=1)


@pytest.fixture
def server(launch):
    """The process, and its address."""
    return launch()


@pytest.fixture
def launch(folder):
    """Starts the command, the same each time."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(serving(folder, "--rater", "Ana", "--jobs", "1"))


@pytest.fixture
def context(browser):
    """No page may raise an error, or ask anything of another server."""
    context, errors, strays = browser.new_context(viewport={"width": 1280, "height": 800}), [], []
    context.set_default_timeout(20_000)
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda r: r.url.startswith(OWN) or strays.append(r.url))
    yield context
    context.close()
    assert (errors, strays) == ([], [])


@pytest.fixture
def open_tab(context, session):
    return lambda address: Tab(context.new_page(), address, session)


@pytest.fixture
def tab(server, open_tab):
    return open_tab(server[1])


@contextmanager
def scoring(model_file, temporary, *options):
    """`mastotherm score`, with its temporary folders in one that the test can look into."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(temporary))
        with serving(model_file, "--jobs", "1", *options, command="score") as running:
            patch.undo()
            yield running


@pytest.fixture(scope="session")
def scorer(model_file, tmp_path_factory):
    """The address, and the folder of temporary folders."""
    temporary = tmp_path_factory.mktemp("uploads")
    with scoring(model_file, temporary) as (_, address):
        yield address, temporary


@pytest.fixture(scope="session")
def files_of(cohort_folder):
    """A patient's two frontal frames, and then her four side views."""
    return lambda number: sorted((cohort_folder / f"images/synthetic-{number:03}").iterdir())


def as_uploaded(report):
    """A report's text, with the scoring page's note in place of the command line."""
    command = r'<pre id="command">.*?</pre>(\s*<p class="note">).*?(</p>)'
    return re.sub(command, rf"\1{UPLOADED.note}\2", report.read_text("utf-8"))


@pytest.fixture
def predicted(model_file, tmp_path):
    """What `predict` says of a folder: the probability and the report."""

    def predicted(folder, *circles):
        rows = [("image", "side", "x", "y", "radius"), *circles]
        (table := tmp_path / "circles.csv").write_text(
            "".join(",".join(map(str, row)) + "\n" for row in rows), "utf-8"
        )
        out, given = tmp_path / "out", table if circles else None
        (visit,) = mastotherm.predict(model_file, folder, out=out, circles=given, jobs=1).exams
        return visit.score.probability, as_uploaded(out / "report.html")

    return predicted
