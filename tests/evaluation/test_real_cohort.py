import json
import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest

from mastotherm import Study
from mastotherm.evaluation.audit import audit
from mastotherm.evaluation.audit.advice import advise
from tests.conftest import QUICK, run


def test_the_papers_method_on_dmr_ir(real_study):
    printed = run("evaluate", real_study.folder, "--method", "paper").stdout
    patients = pl.read_csv(real_study.folder / "results/patients.csv")
    metrics = json.loads((real_study.folder / "results/metrics.json").read_text())
    assert patients["patient"].n_unique() == patients["probability"].count() == 212  # two are one
    folds = pl.read_csv(real_study.folder / "results/folds.csv")
    assert folds.filter(patient="T0374")["fold"].equals(folds.filter(patient="T0425")["fold"])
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
    assert (len(result.patients), result.settings["voting_groups"]) == (212, ["frontal"])
    assert list(result.groups_apart) == ["lateral grey", "oblique grey"]
    assert all(result.groups_apart.values())


@pytest.mark.parametrize("method", ["paper", pytest.param("blend", marks=pytest.mark.slow)])
def test_missing_dates_never_clear_a_texture_method(real_study, method):
    result = real_study.evaluate(method)
    assert result.audit.sentence.startswith("The picture with the breasts taken out predicts")
    own, rng = result.held_out, np.random.default_rng(0)
    for share, classes in product((0, 0.3, 0.6, 1), ((0, 1), (0,), (1,))):
        among = rng.permutation(np.flatnonzero(np.isin(own.labels, classes)))
        patients = list(own.patients)
        for n in among[: round(share * len(among))]:
            known = {name: v for name, v in patients[n].covariates.items() if name != "date"}
            patients[n] = replace(patients[n], covariates=known)
        found = audit(patients, own.probabilities, reused=1)
        assert found.verdict in ("cannot_tell", "explained_by_confounder"), (share, classes)
        assert ("Add each patient's exam date" in advise(found, reused=1).text) == (share > 0)
