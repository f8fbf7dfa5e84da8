import pickle

import numpy as np
import polars as pl
import pytest

import mastotherm
from mastotherm import MastothermError, Model
from mastotherm.io.archive import pack, unpack
from mastotherm.models.model_file import checksum
from mastotherm.models.patients import vote
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import QUICK, run


def walked(forest, row):
    """The mean over the trees, each walked in plain Python."""
    shares = []
    for node in forest["roots"]:
        while forest["left"][node] >= 0:
            below = row[forest["feature"][node]] <= forest["threshold"][node]
            node = forest["left" if below else "right"][node]
        shares.append(forest["sick_share"][node])
    return np.mean(shares)


def test_a_new_process_gives_the_fitted_forests_probabilities(
    evaluated_study, model_file, tmp_path
):
    new = SyntheticCohort(patients=4, seed=5, shape=(120, 160))
    mastotherm.write_cohort(new, tmp_path, marked=0)
    run("predict", model_file, tmp_path / "images", "--out", tmp_path / "out", apart=True)

    fitted = QUICK.fit(evaluated_study.cohort(QUICK).patients, seed=0)
    expected = []
    for scored in mastotherm.predict(model_file, tmp_path / "images").exams:
        each = [walked(fitted.learnt[f.group], f.features) for f in scored.patient.frames]
        expected.append(vote(scored.patient, each).probability)
    found = pl.read_csv(tmp_path / "out/patients.csv")
    assert ",".join(found.columns) == "patient,visit,probability,decision,reason,side,warnings"
    assert found["side"].count() == 0
    assert len(set(expected)) == 4
    assert found["probability"].to_list() == pytest.approx(expected, abs=1e-12)


def test_it_is_plain_arrays_and_json_and_names_no_patient(model_file):
    with np.load(model_file, allow_pickle=False) as archive:
        assert {array.dtype.kind for array in archive.values()} <= set("uif")
        assert b"synthetic-0" not in archive["facts.json"].tobytes()
    assert Model.load(model_file).validation["auc"]["value"] > 0.8


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[: len(d) // 2], lambda d: pickle.dumps({})]
)
def test_a_damaged_file_is_refused(model_file, tmp_path, damage):
    (path := tmp_path / "bad.model").write_bytes(damage(model_file.read_bytes()))
    with pytest.raises(MastothermError, match=r"bad\.model: it is not a mastotherm model"):
        Model.load(path)


@pytest.mark.parametrize(
    ("array", "value"),
    [("left", 0), ("right", 10**9), ("feature", -5), ("feature", 10**6), ("roots", -1)],
)
def test_indices_that_would_crash_or_hang_a_kernel_are_refused(model_file, tmp_path, array, value):
    facts, arrays = unpack(model_file.read_bytes())
    arrays[f"method/frontal/{array}"][0] = value
    facts["checksum"] = checksum(facts, arrays)
    (path := tmp_path / "bad.model").write_bytes(pack(facts, arrays))
    with pytest.raises(MastothermError, match=r"damaged .*forest"):
        Model.load(path)


def test_a_newer_format_asks_for_an_upgrade(model_file, tmp_path):
    facts, arrays = unpack(model_file.read_bytes())
    (path := tmp_path / "new.model").write_bytes(pack({**facts, "format_version": 3}, arrays))
    with pytest.raises(MastothermError, match="Upgrade"):
        Model.load(path)


def test_saving_never_replaces_another_kind_of_file(model_file, tmp_path):
    (table := tmp_path / "diagnoses.csv").write_text("precious")
    with pytest.raises(MastothermError, match="so it is kept"):
        Model.load(model_file).save(table)
    assert table.read_text() == "precious"
