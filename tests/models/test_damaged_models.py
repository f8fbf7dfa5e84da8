"""Damage is refused. Where the checksum was made to fit it, scoring must at least not fail."""

import copy
import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest

import mastotherm
from mastotherm import MastothermError, Model
from mastotherm.cli import summaries
from mastotherm.io.archive import unpack
from mastotherm.models.model_file import checksum

CLASSIFIERS = ("forest", "extra-trees", "tree", "logistic", "svm", "mlp", "blend")
HARMS = {
    "cut": lambda a: np.atleast_1d(a)[:-1],
    "one row": lambda a: np.atleast_1d(a)[:1],
    "empty": lambda a: a.ravel()[:0],
    "retyped": lambda a: a.astype(np.float32 if a.dtype.kind != "f" else np.int8),
    "text": lambda a: np.full(a.shape, "x"),
    "not a number": lambda a: np.full(a.shape, np.nan),
    "zero": np.zeros_like,
    "huge": lambda a: np.full_like(a, 60_000),
    "negative": lambda a: np.full(a.shape, -60_000).astype(a.dtype),
}


@pytest.fixture
def score(cohort_folder, tmp_path):
    """Saves the parts as a model, and does all that `predict` does with it."""

    def score(facts, arrays, *, refit):
        facts = {**facts, "checksum": checksum(facts, arrays)} if refit else facts
        text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
        np.savez(path := tmp_path / "bad.npz", **arrays, **{"facts.json": text})
        image = min(cohort_folder.glob("images/*/*"))
        prediction = mastotherm.predict(path, image, out=tmp_path / "out")
        assert list(summaries.predicted(prediction, tmp_path))
        assert prediction.patients["probability"].drop_nulls().is_between(0, 1).all()

    return score


def harm_each(score, path, wanted):
    facts, arrays = unpack(path.read_bytes())
    if not wanted("locator/networks"):  # the shipped ones then serve, which saves time
        arrays = {name: arrays[name] for name in arrays if "networks" not in name}
        facts["checksum"] = checksum(facts, arrays)
    score(facts, arrays, refit=False)
    for name in filter(wanted, arrays):
        with np.errstate(all="ignore"):
            versions = [harm(arrays[name]) for harm in HARMS.values()]
        harmed = [{**arrays, name: version} for version in versions]
        for each in [*harmed, {key: arrays[key] for key in arrays if key != name}]:
            if checksum(facts, each) != facts["checksum"]:
                with pytest.raises(MastothermError, match="damaged"):
                    score(facts, each, refit=False)
            with suppress(MastothermError):
                score(facts, each, refit=True)


@pytest.mark.parametrize("name", [*(f"{each}:paper" for each in CLASSIFIERS), "default"])
def test_every_array_of_every_classifier(study, score, tmp_path, name):
    method = mastotherm.make_method(name, trees=5)
    study.train(method, folds=2, repeats=1).save(path := tmp_path / "sound")
    harm_each(score, path, lambda name: name.startswith(("method/frontal", "method/calibration")))


@pytest.mark.slow
def test_the_other_arrays(model_file, score):
    harm_each(score, model_file, lambda name: not name.startswith(("method", "locator/networks")))


def test_the_networks(model_file, score):
    names = ("locator/networks", *(f"locator/networks/0/{n}" for n in ("bias6", "votes", "unseen")))
    harm_each(score, model_file, names.__contains__)


def places(facts, path=()):
    for key in facts if isinstance(facts, dict) else range(len(facts))[:1]:
        yield (*path, key)
        if isinstance(facts[key], dict | list):
            yield from places(facts[key], (*path, key))


@pytest.mark.parametrize("step", [9, pytest.param(1, marks=pytest.mark.slow)])
def test_mangled_facts(model_file, score, step):
    facts, arrays = unpack(model_file.read_bytes())
    arrays = {name: arrays[name] for name in arrays if "networks" not in name}
    facts["checksum"] = checksum(facts, arrays)
    cases = [(place, odd) for place in places(facts) for odd in (None, "odd", -1.5, [{}])]
    for (*parents, key), odd in cases[::step]:
        part = mangled = copy.deepcopy(facts)
        for parent in parents:
            part = part[parent]
        part[key] = odd
        if mangled != facts:
            with pytest.raises(MastothermError):
                score(mangled, arrays, refit=False)
        with suppress(MastothermError):
            score(mangled, arrays, refit=True)


@pytest.mark.parametrize(
    "newer", [{"classifier": {"name": "oracle"}}, {"features": [{"name": "aura"}]}]
)
def test_unknown_parts_ask_for_an_upgrade(model_file, score, newer):
    facts, arrays = unpack(model_file.read_bytes())
    with pytest.raises(MastothermError, match=r"is not in this mastotherm\. Upgrade"):
        score({**facts, "settings": {**facts["settings"], **newer}}, arrays, refit=True)


def test_bombs_are_refused_unopened(tmp_path):
    np.savez_compressed(zeros := tmp_path / "zeros.npz", zeros=np.zeros(80 * 2**20, np.uint8))
    with pytest.raises(MastothermError, match="would unpack to far more"):
        Model.load(zeros)
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(claim := io.BytesIO(), header)
    for compression in (zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2):
        with zipfile.ZipFile(path := tmp_path / "claim", "w", compression) as archive:
            archive.writestr("facts.json.npy", claim.getvalue())
        with pytest.raises(MastothermError, match="damaged"):
            Model.load(path)
