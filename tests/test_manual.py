import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import mastotherm
from tests.conftest import run

ROOT = Path(__file__).parents[1]


def steps(page):
    """Return a page's Python blocks and shell commands, in order."""
    found = []
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            found.append((language, code))
        elif language != "text":
            found += [(language, line) for line in code.splitlines()]
    return found


TUTORIAL = ROOT / "docs/tutorial.md"


def is_covered(page):
    """Whether today's tutorial takes all the steps of a page, in the same order."""
    remaining = iter(steps(TUTORIAL))
    return all(step in remaining for step in steps(page))


RELEASED = [page for page in ROOT.glob("tests/formats/tutorial-*") if not is_covered(page)]


@pytest.mark.parametrize("page", [TUTORIAL, *RELEASED], ids=lambda page: page.name)
def test_the_tutorial_runs_and_says_what_happens(tmp_path, page):
    printed = {}
    for language, code in steps(page):
        if language == "python":
            subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
            continue
        program, *arguments = shlex.split(code)
        assert program == "mastotherm"
        printed[arguments[0]] = run(*arguments, cwd=tmp_path).stdout
    assert (
        "Confounded, but a signal survives. The diagnosis can be told from age"
        in printed["evaluate"]
    )
    assert pl.read_csv(tmp_path / "scores/patients.csv")["probability"].count() == 2
    if "measure" in printed:  # the first release had no such command
        assert pl.read_csv(tmp_path / "temperatures/measurements.csv")["left_c"].count() == 2


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_each_public_name_says_what_it_does_and_each_function_what_it_takes():
    for name in set(mastotherm.__all__) - {"features", "synthetic"}:
        public = getattr(mastotherm, name)
        members = (each for key, each in vars(public).items() if key[0] != "_")
        for each in (public, *filter(inspect.isfunction, members)):
            assert inspect.getdoc(each).partition("\n")[0].endswith("."), each
        if inspect.isfunction(public):
            assert all(f"{key}:" in public.__doc__ for key in inspect.signature(public).parameters)
