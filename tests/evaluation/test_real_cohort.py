import json
import shutil

import polars as pl

from mastotherm import Study
from tests.conftest import QUICK, run


def test_the_papers_method_on_dmr_ir(real_study):
    printed = run("evaluate", real_study.folder, "--method", "paper").stdout
    patients = pl.read_csv(real_study.folder / "results/patients.csv")
    metrics = json.loads((real_study.folder / "results/metrics.json").read_text())
    assert patients["patient"].n_unique() == patients["probability"].count() == 211  # two are one
    assert metrics["auc"]["value"] >= 0.92
    assert metrics["accuracy"]["value"] >= 0.85
    assert metrics["locator_dice"]["frontal"] >= 0.88
    assert "told from date alone (AUC 0.98)" in printed
    assert "SYNTHETIC" not in printed


def test_side_views_that_few_sick_patients_have_are_reported_on_their_own(
    data, real_study, tmp_path
):
    study = Study(shutil.copytree(real_study.folder, tmp_path / "study"))
    study.import_images(data / "dmr-ir/side")
    result = study.evaluate(QUICK, repeats=1)
    assert (len(result.patients), result.settings["voting_groups"]) == (211, ["frontal"])
    assert list(result.groups_apart) == ["lateral grey", "oblique grey"]
    assert all(result.groups_apart.values())
