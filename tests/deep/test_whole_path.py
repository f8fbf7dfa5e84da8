import polars as pl
import pytest

import mastotherm
from mastotherm.synthetic import SyntheticCohort
from tests.conftest import run

pytestmark = pytest.mark.deep


@pytest.mark.parametrize("name", ["cnn", "logistic:embeddings+thermal"])
def test_a_network_trains_saves_and_predicts_like_any_method(name, tiny, tmp_path):
    cohort = SyntheticCohort(patients=10, frontal_frames=1, side_views=False, shape=(120, 160))
    mastotherm.write_cohort(cohort, tmp_path, marked=0, format="npy")
    study, images = mastotherm.Study(tmp_path / "study", jobs=1), tmp_path / "images"
    study.import_images(images, labels=tmp_path / "diagnoses.csv")
    method = mastotherm.make_method(name, network=str(tiny("resnet")))
    (model := study.train(method, folds=2, repeats=1)).save(tmp_path / "model")
    expected = [score.probability for score in model.method.score(study.cohort(method).voters)]

    done = run("predict", tmp_path / "model", images, "--out", tmp_path / "out", apart=True)
    assert "leaked" not in done.stderr
    found = pl.read_csv(tmp_path / "out/patients.csv")["probability"]
    assert found.n_unique() == 10
    assert found.to_list() == pytest.approx(expected, abs=1e-4)
