import json
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/train_network.py"


@pytest.mark.deep
def test_a_network_trains_on_the_patches_and_is_audited(study, tmp_path):
    subprocess.run([sys.executable, EXAMPLE, study.folder, tmp_path / "out", "3"], check=True)
    metrics = json.loads((tmp_path / "out/audit/metrics.json").read_bytes())
    assert sum(metrics["patients"].values()) == 24
    assert metrics["settings"]["folds"] == 5
    assert metrics["auc"]["value"] > 0.7
