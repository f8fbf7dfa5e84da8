"""The committed state, as a user installs it. ``PYTHONS`` lists the interpreters to try."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

ROOT = Path(__file__).parents[1]
ELSEWHERE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", os.environ.get("PYTHONS", sys.executable).split(os.pathsep))
def test_the_demo_the_app_and_the_locator_work_in_an_empty_environment(python, source, tmp_path):
    def call(*words):
        return subprocess.check_output(words, cwd=tmp_path, env=ELSEWHERE, text=True)

    call(python, "-m", "venv", "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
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
