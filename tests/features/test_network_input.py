"""All of the networks' path that must work without PyTorch."""

import subprocess
import sys

import numpy as np
import pytest

from mastotherm import Side, cut_patches
from mastotherm.core.errors import MastothermError
from mastotherm.features.deep.embeddings import EmbeddingFeatures
from mastotherm.features.deep.networks import shades
from mastotherm.features.deep.pixels import SIZE, Pixels
from mastotherm.models.classifiers.cnn import Cnn
from mastotherm.synthetic import SyntheticCohort

BREASTS = np.random.default_rng(0).normal(33, 0.5, (2, 8, 8)).astype("f4")


def test_pixels_are_each_patch_in_turn():
    image = next(next(iter(SyntheticCohort())).images())
    patches = cut_patches(image.thermogram, image.circles)
    row, names = Pixels().extract(patches), Pixels().names(tuple(Side))
    assert (row.dtype, len(row), names[SIZE**2]) == (np.float32, len(names), "right_pixel_0")
    for small, patch in zip(row.reshape(2, SIZE, SIZE), patches.values(), strict=True):
        corner = small[: SIZE // 2, SIZE // 2 :]
        assert corner.mean() == pytest.approx(patch.values[:100, 100:].mean(), abs=1e-3)


def test_an_offset_is_ignored_but_a_warmer_breast_is_not():
    assert shades(BREASTS + 3) == pytest.approx(shades(BREASTS), abs=1e-5)
    warm, cool = shades(np.array([BREASTS[0] + 1, BREASTS[0]]))
    assert warm - cool == pytest.approx(1 / 6, abs=1e-5)


def test_grey_levels_fit_whatever_their_gain():
    grey = 128 + 60 * (BREASTS - 33)
    assert shades(grey).std() == pytest.approx(0.25)
    assert shades(grey / 2) == pytest.approx(shades(grey), abs=1e-5)


def test_a_constant_breast_is_mid_grey():
    assert (shades(np.full((1, 8, 8), 33, np.float32)) == 0.5).all()


@pytest.mark.parametrize("user", [EmbeddingFeatures, Cnn])
@pytest.mark.parametrize("package", ["torch", "transformers"])
def test_a_missing_extra_gives_the_install_command(monkeypatch, user, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(MastothermError, match=rf'(?s){package}.*pip install "mastotherm\[deep\]"'):
        user()


@pytest.mark.parametrize("setting", [{"epochs": 0}, {"epochs": 1.5}, {"network": " "}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(ValueError, match=f"{min(setting)} must be"):
        Cnn(**setting)


def test_importing_them_does_not_import_pytorch():
    modules = f"{Cnn.__module__}, {EmbeddingFeatures.__module__}"
    code = f"import sys, {modules}; assert not {{'torch', 'transformers'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
