import json

import polars as pl

from tests.conftest import run


def test_the_papers_method_on_dmr_ir(real_study):
    printed = run("evaluate", real_study.folder, "--method", "paper").stdout
    patients = pl.read_csv(real_study.folder / "results/patients.csv")
    metrics = json.loads((real_study.folder / "results/metrics.json").read_text())
    assert patients["patient"].n_unique() == patients["probability"].count() == 212
    assert metrics["auc"]["value"] >= 0.92
    assert metrics["accuracy"]["value"] >= 0.85
    assert metrics["locator_dice"]["frontal"] >= 0.88
    assert "The exam date alone scores AUC 0.98" in printed
    assert "SYNTHETIC" not in printed
