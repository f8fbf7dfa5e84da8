import json
import shutil

import numpy as np
import pytest

from mastotherm import Side, cut_patches
from mastotherm.core.errors import MastothermError
from mastotherm.features.deep.embeddings import EmbeddingFeatures
from mastotherm.regions.patches import Patch
from mastotherm.synthetic import SyntheticCohort

pytestmark = pytest.mark.deep


@pytest.fixture(scope="module")
def batch():
    """A frontal image, then side views of one breast."""
    images = next(iter(SyntheticCohort(frontal_frames=1))).images()
    return [cut_patches(image.thermogram, image.circles) for image in images]


def features_of(folder):
    return EmbeddingFeatures(network=str(folder))


def edit_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text("utf-8")) | changes), "utf-8")


@pytest.mark.parametrize("kind", ["resnet", "convnext", "dinov2", "vit"])
def test_an_image_gets_the_same_numbers_alone_and_in_a_batch(tiny, batch, kind, capfd):
    features = features_of(tiny(kind))
    capfd.readouterr()
    rows = features.extract_batch(batch)
    assert capfd.readouterr() == ("", "")
    assert features.breast_names(paired=True) == [f"embedding_{n:03}" for n in range(24)]
    for patches, row in zip(batch, rows, strict=True):
        assert (row.dtype, len(row)) == (np.float32, len(features.names(list(patches))))
        assert row == pytest.approx(features.extract(patches), abs=1e-5)
    assert rows[1] != pytest.approx(rows[2], abs=1e-4)
    assert features.extract_batch([]) == []


def test_swapping_the_breasts_swaps_their_numbers_and_an_offset_changes_none(tiny, batch):
    features = features_of(tiny("resnet"))
    warmer = [Patch(patch.values + 2, patch.mask) for patch in batch[0].values()]
    swapped = features.extract(dict(zip(Side, warmer[::-1], strict=True)))
    assert swapped.reshape(2, -1)[::-1].ravel() == pytest.approx(
        features.extract(batch[0]), abs=1e-5
    )


def test_a_moved_folder_keeps_its_key_and_numbers_though_its_pooler_is_random(tiny, batch):
    folder = tiny("vit")
    key, row = features_of(folder).key, features_of(folder).extract(batch[0])
    moved = features_of(shutil.move(folder, folder.with_name("moved")))
    assert moved.key == key
    assert (moved.extract(batch[0]) == row).all()


def test_other_weights_or_colours_change_the_key_and_the_numbers(tiny, batch):
    folder = tiny("resnet")
    features = features_of(folder)
    seen = {features.key: features.extract(batch[0]).sum()}
    tiny("resnet", seed=1)
    seen[features.key] = features.extract(batch[0]).sum()
    (folder / "preprocessor_config.json").write_text(
        '{"image_mean": 0.5, "image_std": 0.5}', "utf-8"
    )
    seen[features.key] = features.extract(batch[0]).sum()
    assert len(set(seen.values())) == 3


def test_a_pickle_is_not_read_even_if_the_config_names_it(tiny, batch):
    folder = tiny("resnet")
    before = features_of(folder).extract(batch[0])
    (folder / "adapter_model.bin").write_bytes(b"reading this would fail")
    edit_config(folder, transformers_weights="adapter_model.bin")
    assert (features_of(folder).extract(batch[0]) == before).all()


def test_weights_may_come_in_shards(tiny, batch, tmp_path):
    from transformers import AutoModel

    whole, shards = tiny("resnet"), tmp_path / "shards"
    AutoModel.from_pretrained(whole).save_pretrained(shards, max_shard_size="5KB")
    assert len(list(shards.glob("*.safetensors"))) > 1
    assert (features_of(shards).extract(batch[0]) == features_of(whole).extract(batch[0])).all()


def test_a_folders_code_is_never_run(tiny, tmp_path):
    folder = tiny("resnet")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')", "utf-8")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.A", "AutoModel": "own.B"})
    with pytest.raises(MastothermError, match="custom code"):
        features_of(folder).names([Side.LEFT])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("kind", "damage", "message"),
    [
        ("bert", lambda _: None, "a bert model, which does not describe images"),
        ("vit", lambda f: (f / "config.json").unlink(), "must hold config.json"),
        ("vit", lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "must hold"),
        ("vit", lambda f: (f / "model.safetensors").write_bytes(b"cut off"), "cannot be run"),
        ("vit", lambda f: edit_config(f, hidden_size=48), "cannot be run"),
        ("vit", lambda f: edit_config(f, num_hidden_layers=2), "lacks the weights"),
    ],
)
def test_an_unfit_folder_is_refused_by_name(tiny, kind, damage, message):
    damage(folder := tiny(kind))
    with pytest.raises(MastothermError, match=message) as refusal:
        features_of(folder).names([Side.LEFT])
    assert str(refusal.value).startswith(f"network {folder}: ")


@pytest.mark.parametrize("name", ["nobody/nothing", "../no/such/folder"])
def test_a_name_that_cannot_be_fetched_is_refused(monkeypatch, name):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(MastothermError, match="Check the name and the connection"):
        features_of(name).names([Side.LEFT])
