import json
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat

EXAMPLES = Path(__file__).parents[2] / "examples"
# The cohort is too small to be worth workers, so they are forced.
FORCE_WORKERS = "from mastotherm.core import parallel; parallel._WORTH_WORKERS = 0"
COUNT_WORKERS = "import multiprocessing; assert len(multiprocessing.active_children()) == 2"


def test_the_script_and_the_notebook_with_workers_give_the_same_full_report(study, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(study.folder)])
    runpy.run_path(str(EXAMPLES / "own_method.py"), run_name="__main__")
    results = study.folder / "results"
    metrics = json.loads((results / "metrics.json").read_bytes())
    assert metrics["auc"]["value"] > 0.8
    assert metrics["side"]["value"] > 0.8
    assert "lesion" in [probe["name"] for probe in metrics["probes"]["changes"]]
    assert "background" in json.dumps(metrics["audit"])
    report = (results / "report.html").read_text("utf-8")
    assert all(text in report for text in ("GaussianNB()", "function warmth", "Custom: peak"))
    scores = (results / "patients.csv").read_bytes()
    (results / "patients.csv").unlink()

    notebook, path = (
        nbformat.read(EXAMPLES / "own_method.ipynb", 4),
        study.folder.parent / "n.ipynb",
    )
    first, last = map(nbformat.v4.new_code_cell, (FORCE_WORKERS, COUNT_WORKERS))
    notebook.cells = [first, *notebook.cells, last]
    nbformat.write(notebook, path)
    execute = "from nbclient.cli import main; main()"
    subprocess.run([sys.executable, "-c", execute, "--inplace", path], cwd=path.parent, check=True)
    assert "<b>Evaluation</b>" in path.read_text("utf-8")
    assert (results / "patients.csv").read_bytes() == scores
