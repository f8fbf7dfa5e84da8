"""Whatever stops a command, running it again gives what an undisturbed run gives."""

import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import polars as pl
import pytest

import mastotherm
from mastotherm import MastothermError, Study
from mastotherm.cli.commands import app
from mastotherm.pipeline import scanning
from mastotherm.synthetic import SyntheticCohort
from mastotherm.web.annotation.cards import Change, Rater
from mastotherm.web.annotation.session import AnnotationSession
from tests.conftest import import_cohort, knowledge, run
from tests.crashes.mishaps import at_step

COHORT = SyntheticCohort(
    patients=16, frontal_frames=3, side_views=False, tumour_strength=5, shape=(120, 160)
)
FIT = "--method paper --trees 5 --folds 2 --repeats 1"
TABLES = "--labels data/diagnoses.csv --circles data/circles.csv"
COMMANDS = {
    "import": f"import data/images {TABLES} --study new",
    "exclude": "exclude study synthetic-002",
    "circles": "circles study --out out/circles.csv",
    "features": "features study --out out/features.csv",
    "evaluate": f"evaluate study {FIT}",
    "compare": f"compare study {FIT} --method tree",
    "train": f"train study {FIT} --out out/model",
    "predict": "predict model data/images --out out",
    "relink": "relink study study/data copy",
}
# Times of saving and of files, the seconds that folds took, and how often a word was repeated.
VARYING = r"'20[\d :-]+'|\"stamp\": \"\w+\"|\"seconds\": [\d.e-]+|\"decisions\" VALUES\(\d+"


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    mastotherm.write_cohort(COHORT, folder / "data", marked=2, format="npy")
    shutil.copytree(folder / "data", folder / "copy")
    (study := Study(folder / "study")).folder.mkdir()
    import_cohort(study, shutil.copytree(folder / "data", study.folder / "data"))
    trained = Study(shutil.copytree(study.folder, tmp_path_factory.mktemp("trained") / "study"))
    trained.train(mastotherm.make_method("paper", trees=5), folds=2).save(folder / "model")
    return folder


@pytest.fixture
def reset(start, tmp_path, monkeypatch):
    def reset():
        monkeypatch.chdir(tmp_path)
        shutil.rmtree("here", ignore_errors=True)
        monkeypatch.chdir(shutil.copytree(start, tmp_path / "here"))

    reset()
    return reset


def here(command):
    app(command.split(), standalone_mode=False)


def stopped(command, mishap, moment):
    """Returns only once no process holds its output open, so no worker is left either."""
    root = str(Path(__file__).parents[2])
    return subprocess.run(
        [
            sys.executable,
            "-m",
            "tests.crashes.mishaps",
            mishap,
            *map(str, moment),
            *command.split(),
        ],
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join([os.getenv("PYTHONPATH", root), root, *sys.path]),
        },
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=200,
    )


def outcome():
    """Every file, hidden ones too. A run that was finished twice counts once."""
    found = set()
    for path in filter(Path.is_file, Path().rglob("*")):
        name = re.sub(r"runs/\d+", "runs/n", path.as_posix())
        if path.name == "study.sqlite":
            found |= {(name, re.sub(VARYING, "", row)) for row in knowledge(Study(path.parent))}
        elif path.name == "methods.csv":
            found.add((name, pl.read_csv(path).drop("seconds").write_csv()))
        elif path.stem == "methods":
            found.add((name, re.sub(VARYING, "", path.read_text("utf-8"))))
        else:
            shows_time = path.name in (".comparison.json", "time.svg") or (
                path.name == "report.html" and path.with_name("methods.csv").exists()
            )
            found.add((name, None if shows_time else path.read_bytes()))
    return found


def check_resuming(name, times, reset, stop):
    command, rng = COMMANDS[name], random.Random(f"{name} {times}")
    with at_step() as steps:
        here(command)
    expected = outcome()
    for _ in range(times):
        reset()
        kind = rng.choice(sorted(steps))
        stop(command, (kind, rng.randint(1, steps[kind])))
        for folder in Path().glob("*/study.sqlite"):
            assert len(Study(folder.parent).patients()) == 16
        whole = {each for each in outcome() if not re.search(r"/\.|sqlite", each[0])}
        assert whole <= expected
        here(command)
        assert {name for name, _ in outcome() ^ expected} == set()


TRIALS = [
    *((name, 1) for name in COMMANDS if name not in ("compare", "train")),  # they repeat evaluate
    *(pytest.param(name, 12, marks=pytest.mark.slow) for name in COMMANDS),
]


@pytest.mark.parametrize(("name", "times"), TRIALS)
def test_killed(name, times, reset):
    def kill(command, moment):
        assert stopped(command, "kill", moment).returncode == -signal.SIGKILL

    check_resuming(name, times, reset, kill)


@pytest.mark.parametrize(("name", "times"), TRIALS)
def test_the_disk_fills(name, times, reset, capsys):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(command, moment):
        try:
            with at_step(moment, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, limits[1]))):
                here(command)
        except (MastothermError, OSError) as error:  # the two that get a plain message
            message = str(error)
        else:
            message = "the disk was not needed again"
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert re.search("disk|too large", message)

    check_resuming(name, times, reset, fill)


@pytest.mark.parametrize(
    ("mishap", "status", "message"),
    [
        ("interrupt", 130, "Interrupted. Run the same command again to resume.\n"),
        ("kill a worker", 1, "with fewer --jobs if it recurs.\n"),
        ("kill", -signal.SIGKILL, ""),
    ],
)
def test_workers_end_too_and_finished_work_is_kept(study, mishap, status, message):
    command = f"features {study.folder} --out {study.folder}/out.csv --sets thermal --jobs=2"
    study.check()
    done = stopped(command, mishap, ("update", 4))
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    assert done.stderr.endswith(message)
    assert not (study.folder / "out.csv").exists()
    with at_step() as steps:
        assert len(study.features("thermal")) == 144
    assert steps["update"] <= 9 - 3


def test_an_interrupt_while_workers_read(cohort_folder, tmp_path):
    command = f"import {cohort_folder}/images --study {tmp_path}/study --jobs=2"
    done = stopped(command, "interrupt", ("update", 4))
    assert (done.returncode, done.stderr.count("\n")) == (130, 1), done.stderr
    assert not Study(tmp_path / "study").exists


@pytest.mark.slow
@pytest.mark.parametrize("moment", [("fsync", 1), ("fsync", 99), ("rename", 1), ("rename", 2)])
def test_the_demo_resumes(tmp_path, moment):
    assert stopped(f"demo {tmp_path} --jobs=1", "kill", moment).returncode == -signal.SIGKILL
    assert len(mastotherm.demo(tmp_path).prediction.patients) == 6
    assert {path.name for path in tmp_path.rglob(".*")} == {".results.json", ".mastotherm.json"}


@pytest.mark.parametrize("name", ["import", "predict"])
def test_reading_does_not_start_from_zero(name, reset, work, monkeypatch):
    scan, allowed = scanning._scan, iter(range(40))

    def interrupted(*file):
        if next(allowed, None) is None:
            raise SystemExit
        return scan(*file)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(scanning, "_scan", interrupted)
        here(COMMANDS[name])
    assert not Study("new").exists
    work()
    here(COMMANDS[name])
    assert work()["scanned"] == 48 - 32


def test_commands_at_once(reset):
    imports = [f"import data/images/synthetic-00{n} --study new" for n in (1, 2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: run(*each.split()), imports))
        session, rater, edits = AnnotationSession(Path("study")), Rater(name="ana"), []
        # A marked image, so that the edits change nothing that an evaluation rests on.
        number = next(n for n, status in session.queue(rater).items() if status == "drawn")
        running = [pool.submit(run, *COMMANDS["evaluate"].split()) for _ in range(2)]
        while wait(running, timeout=0.05).not_done:
            card = session.card(number, rater)
            circles = {side: mark.circle for side, mark in card.marks.items()}
            change = Change(number=number, revision=card.revision, circles=circles)
            edits.append(session.edit([change], rater))
        assert all(each.result() for each in running)
    assert session.resume(rater)[1] == edits[-200:]
    assert len(Study("new").images()) == 6
    folders = [*Path("study/runs").iterdir(), Path("study/results")]
    assert len(folders) == 3
    assert len({(folder / "metrics.json").read_text("utf-8") for folder in folders}) == 1
