"""The committed state, as a user installs it. ``PYTHONS`` lists the interpreters to try."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import urlopen

import polars as pl
import pytest

ROOT = Path(__file__).parents[1]
ELSEWHERE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", os.environ.get("PYTHONS", sys.executable).split(os.pathsep))
def test_the_demo_the_app_and_the_locator_work_in_an_empty_environment(python, source, tmp_path):
    def call(*words):
        return subprocess.check_output(words, cwd=tmp_path, env=ELSEWHERE, text=True)

    call(python, "-m", "venv", "env")
    scripts = tmp_path / "env" / SCRIPTS
    pip, program, package = scripts / "pip", scripts / "mastotherm", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(pip, "wheel", "--no-deps", ROOT)
        (package,) = tmp_path.glob("*.whl")
    call(pip, "install", package)

    assert "Scored 6 of 6 visits" in call(program, "demo")
    image = min(tmp_path.glob("demo-study/synthetic-new-patients/images/*/*"))
    assert len(json.loads(call(program, "inspect", image, "--json"))["circles"]) == 2
    words = [program, "annotate", "demo-study", "--model", "demo-study/synthetic.model"]
    with subprocess.Popen(
        [*words, "--no-browser"], cwd=tmp_path, env=ELSEWHERE, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().partition("#")[0]
            for name in ("", "main.js", "score.html"):
                with urlopen(address + name) as reply:
                    assert reply.read()
        finally:
            server.terminate()


def main_job(python, folder, data, env):
    """Run the demo, and the whole job on real images. Return the probabilities of each step."""
    dmr = data / "dmr-ir"
    for words in (
        ["demo"],
        ["import", dmr / "frontal", "--labels", dmr / "diagnoses.csv", "--study", "real"],
        ["evaluate", "real"],
        ["train", "real", "--out", "real.model"],
        ["predict", "real.model", "real", "--out", "scores"],
    ):
        subprocess.run([python, "-m", "mastotherm", *words], cwd=folder, env=env, check=True)
    steps = ("demo-study/results", "demo-study/predictions", "real/results", "scores")
    return {step: pl.read_csv(folder / step / "patients.csv")["probability"] for step in steps}


@pytest.fixture(scope="module")
def pinned(data, tmp_path_factory):
    """From this environment, which `make` sets up with constraints.txt."""
    return main_job(sys.executable, tmp_path_factory.mktemp("pinned"), data, None)


@pytest.mark.slow
@pytest.mark.parametrize("versions", ["lowest", "newest"])
def test_the_allowed_versions_give_the_probabilities_of_the_pinned_ones(
    versions, pinned, data, tmp_path
):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python = tmp_path / "env" / SCRIPTS / "python"
    lowest = [each.replace(">=", "==") for each in PROJECT["dependencies"]]
    install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:"]
    subprocess.run([*install, ROOT, *lowest * (versions == "lowest")], env=ELSEWHERE, check=True)

    own = main_job(python, tmp_path, data, ELSEWHERE)
    assert all(own[step].is_null().equals(pinned[step].is_null()) for step in pinned)
    gaps = {step: (own[step] - pinned[step]).abs().max() for step in pinned}
    print(f"The largest differences with the {versions} versions: {gaps}")
    assert max(gaps.values()) <= 0.005


def test_the_citation_names_this_version():
    assert f"\nversion: {PROJECT['version']}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
