import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mastotherm.core.errors import MastothermError
from mastotherm.features.deep.pixels import SIZE
from mastotherm.io.archive import pack
from mastotherm.models.classifiers.base import Examples
from mastotherm.models.classifiers.cnn import Cnn

pytestmark = pytest.mark.deep


def planted(patients, *, breasts=2, seed=0):
    """Noisy skin of any warmth. Every other patient has a hot spot somewhere on one breast."""
    rng, labels = np.random.default_rng(seed), np.arange(patients) % 2
    pixels = rng.normal(
        rng.normal(33, 1, (patients, 1, 1, 1)), 0.2, (patients, breasts, SIZE, SIZE)
    )
    down, across = np.indices((SIZE, SIZE))
    for sick in np.flatnonzero(labels):
        y, x = rng.uniform(25, SIZE - 25, 2)
        spot = 3 * np.exp(-((down - y) ** 2 + (across - x) ** 2) / 200)
        pixels[sick, rng.integers(breasts)] += spot
    features = pixels.reshape(patients, -1).astype("f4")
    return Examples(features=features, names=[], labels=labels, weights=np.ones(patients))


FEW = planted(8)


@pytest.fixture
def cnn(tiny):
    return Cnn(network=str(tiny("resnet")), epochs=2)


@pytest.mark.parametrize("breasts", [1, 2])
def test_it_learns_a_hot_spot(cnn, breasts):
    learnt = replace(cnn, epochs=50).fit(planted(48, breasts=breasts), seed=0)
    new = planted(40, breasts=breasts, seed=1)
    assert np.mean((cnn.probabilities(learnt, new.features) > 0.5) == new.labels) >= 0.9


def test_the_default_network_downloads_and_learns_from_few_patients():
    cnn, new = Cnn(), planted(20, seed=1)
    probabilities = cnn.probabilities(cnn.fit(planted(16), seed=0), new.features)
    assert roc_auc_score(new.labels, probabilities) > 0.95


@pytest.mark.parametrize("kind", ["resnet", "regnet", "convnext", "convnextv2"])
def test_the_last_stage_is_tuned_and_the_rest_kept(tiny, kind):
    from mastotherm.features.deep.backbone import load_backbone
    from mastotherm.models.deep.twin import split_stages

    cnn = Cnn(network=str(tiny(kind)), epochs=3)
    learnt = cnn.fit(FEW, seed=0)
    early, last = split_stages(load_backbone(cnn.network).model)

    def changed(part, layers):
        before = layers.named_parameters(prefix=f"weights/{part}")
        return [(learnt[name] != weights.cpu().numpy()).any() for name, weights in before]

    assert not any(changed("early", early))
    assert np.mean(changed("last", last)) > 0.5
    assert np.ptp(cnn.probabilities(learnt, FEW.features)) > 0


def test_left_and_right_count_alike(cnn):
    learnt = cnn.fit(FEW, seed=0)
    swapped = FEW.features.reshape(8, 2, -1)[:, ::-1].reshape(8, -1)
    expected = cnn.probabilities(learnt, FEW.features)
    assert cnn.probabilities(learnt, swapped) == pytest.approx(expected, abs=1e-6)
    assert cnn.probabilities(learnt, FEW.features[:1]) == pytest.approx(expected[:1], abs=1e-6)


def test_an_epoch_draws_each_patient_once_however_many_frames_she_has():
    from mastotherm.models.deep.tuning import draw_epoch

    patient = np.array([0, 0, 0, 0, 0, 1, 2, 2])
    examples = replace(FEW, weights=1 / np.bincount(patient)[patient])
    epochs = np.array([draw_epoch(examples, np.random.default_rng(seed)) for seed in range(50)])
    assert (np.sort(patient[epochs]) == [0, 1, 2]).all()
    assert set(epochs.flat) == set(range(8))


def test_only_the_seed_matters_and_not_threads_or_earlier_fits(cnn):
    import torch

    def fit(seed, threads):
        torch.set_num_threads(threads)
        learnt = cnn.fit(FEW, seed=seed)
        assert torch.get_num_threads() == threads
        return [array.tobytes() for array in learnt.values()]

    first, other, again = fit(0, threads=2), fit(1, threads=1), fit(0, threads=1)
    assert first == again != other


@pytest.mark.parametrize("precision", ["ieee", "tf32"])
def test_a_users_own_gpu_settings_are_kept(cnn, precision):
    from torch.backends import cudnn

    cudnn.conv.fp32_precision, cudnn.benchmark = precision, True
    cnn.fit(FEW, seed=0)
    assert cudnn.conv.fp32_precision == precision
    assert (cudnn.benchmark, cudnn.deterministic) == (True, False)


def test_the_arrays_alone_score_in_a_new_process(cnn, tmp_path):
    learnt = cnn.fit(FEW, seed=0)
    (tmp_path / "model").write_bytes(pack({}, learnt))
    np.save(tmp_path / "rows.npy", FEW.features)
    shutil.rmtree(cnn.network)
    code = f"""
import pathlib, numpy, mastotherm.io.archive, {Cnn.__module__} as module
_, learnt = mastotherm.io.archive.unpack(pathlib.Path("model").read_bytes())
numpy.save("scores.npy", module.Cnn().probabilities(learnt, numpy.load("rows.npy")))
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=offline, check=True)
    assert (np.load(tmp_path / "scores.npy") == cnn.probabilities(learnt, FEW.features)).all()


def test_damaged_arrays_raise(cnn):
    learnt = cnn.fit(FEW, seed=0)
    settings = json.loads(learnt["config"].tobytes())
    kernel = next(name for name in learnt if learnt[name].ndim == 4)
    damaged = [{key: learnt[key] for key in learnt if key != lost} for lost in learnt]
    for name in ("config", "colours", kernel, "weights/head.1.weight"):
        array = learnt[name]
        for wrong in (array[1:], array * np.nan, array.astype(str), array.ravel()[:0]):
            damaged.append({**learnt, name: wrong})
    for change in ({"model_type": "bert"}, {"depths": "x"}, {"hidden_sizes": [8, 16, 10**9]}):
        text = json.dumps(settings | change).encode()
        damaged.append({**learnt, "config": np.frombuffer(text, np.uint8)})
    for arrays in damaged:
        with pytest.raises((ValueError, KeyError)):
            cnn.probabilities(arrays, FEW.features)


def test_a_transformer_is_refused(tiny):
    with pytest.raises(MastothermError, match=r"tunes resnet, .* and this is a vit"):
        Cnn(network=str(tiny("vit"))).fit(FEW, seed=0)
