"""What the moment, HOG and thermal sets all promise, and the first two's definitions."""

import re
from pathlib import Path

import numpy as np
import pytest
from skimage import feature, measure

from benchmarks.data import marked_images
from mastotherm import Side, Thermogram, cut_patches
from mastotherm.core.types import Unit
from mastotherm.features.hog import HogFeatures, hog
from mastotherm.features.moments import MomentFeatures
from mastotherm.features.thermal import ThermalFeatures
from mastotherm.regions.patches import Patch
from mastotherm.synthetic import SyntheticCohort

IMAGES = list(next(iter(SyntheticCohort(frontal_frames=1, sick_share=1))).images())
PATCHES = cut_patches(IMAGES[0].thermogram, IMAGES[0].circles)
DOWN, ACROSS = np.indices((200, 200), np.float32) - 99.5
DISC = np.hypot(DOWN, ACROSS) < 97


@pytest.fixture(params=[MomentFeatures, HogFeatures, ThermalFeatures])
def features(request):
    return request.param()


def named(features, patch):
    values = features.extract({Side.LEFT: patch})
    return dict(zip(features.breast_names(paired=False), values, strict=True))


def hu(patch):
    return [value for name, value in named(MomentFeatures(), patch).items() if "hu_" in name]


def test_every_view_gives_one_number_for_each_name(features):
    for image in IMAGES:
        names = features.names(image.view.sides)
        values = features.extract(cut_patches(image.thermogram, image.circles))
        assert (values.dtype, values.shape) == (np.float32, (len(set(names)),))
        assert np.isfinite(values).all()
        assert all(re.fullmatch("(left|right)_[a-z]+_[a-z0-9_]+", name) for name in names)


def assert_mirroring_swaps(features, thermogram, circles):
    left, right = (circles[side].mirrored(thermogram.values.shape[1]) for side in Side)
    mirror = cut_patches(
        Thermogram(thermogram.values[:, ::-1]), {Side.LEFT: right, Side.RIGHT: left}
    )
    swapped = features.extract(mirror).reshape(2, -1)[::-1].ravel()
    assert np.array_equal(swapped, features.extract(cut_patches(thermogram, circles)))


def test_mirroring_swaps_the_halves(features):
    assert_mirroring_swaps(features, IMAGES[0].thermogram, IMAGES[0].circles)


def test_mirroring_swaps_real_halves(features, data):
    for marked in marked_images(data, every=4):
        assert_mirroring_swaps(features, *marked)


@pytest.mark.parametrize("values", [np.full_like(DOWN, 33.3), PATCHES[Side.LEFT].values])
@pytest.mark.parametrize("mask", [DISC, DISC & (ACROSS > 56), DISC & (np.hypot(DOWN, ACROSS) > 88)])
def test_constant_or_very_little_skin_gives_finite_numbers(features, values, mask):
    patches = {Side.LEFT: Patch(values, mask), Side.RIGHT: Patch(values, mask[:, ::-1])}
    assert np.isfinite(features.extract(patches)).all()


def test_a_grey_picture_is_measured_like_its_temperatures(features):
    grey = Thermogram((IMAGES[0].thermogram.values - 20) * 15, Unit.GREY)
    assert np.isfinite(features.extract(cut_patches(grey, IMAGES[0].circles))).all()
    levels = {side: Patch((p.values - 20) * 15, p.mask, Unit.GREY) for side, p in PATCHES.items()}
    np.testing.assert_allclose(features.extract(levels), features.extract(PATCHES), atol=0.01)


def test_the_manual_defines_every_biomarker():
    manual = (Path(__file__).parents[2] / "docs/biomarkers.md").read_text("utf-8")
    names = ThermalFeatures().breast_names(paired=True)
    assert [n for n in names if f"`{n}`" not in manual and not n.startswith("asymmetry")] == []


def test_histograms_count_only_skin():
    values = np.where(DOWN < -50, 33.1, 32.2).astype(np.float32)
    values[DOWN > 0] = 40
    values[(DOWN > -25) & (DOWN < 0)] = 20
    found = named(MomentFeatures(), Patch(values, DOWN < 0))
    assert {name: share for name, share in found.items() if share and "histogram" in name} == {
        "histogram_relative_00": 0.25,
        "histogram_relative_07": 0.25,
        "histogram_relative_11": 0.5,
        "histogram_absolute_00": 0.25,
        "histogram_absolute_13": 0.25,
        "histogram_absolute_15": 0.5,
    }


def test_hu_invariants_match_scikit_image():
    patch = PATCHES[Side.LEFT]
    warmth = np.maximum(patch.values - np.percentile(patch.values[patch.mask], 5), 0) * patch.mask
    central = measure.moments_central(np.float64(warmth / warmth[patch.mask].mean()).T)
    expected = measure.moments_hu(measure.moments_normalized(central))
    found = np.float64(hu(patch))
    np.testing.assert_allclose(np.sign(found) * (10 ** abs(found) - 1) / 1e16, expected, rtol=0.01)


def test_hu_invariants_ignore_rotation_offset_and_contrast():
    patch = PATCHES[Side.LEFT]
    changed = Patch(np.rot90(patch.values) / 2 + 10, np.rot90(patch.mask))
    assert hu(changed) == pytest.approx(hu(patch), abs=0.001)


def test_hog_matches_scikit_image_without_a_mask():
    image = PATCHES[Side.LEFT].values
    expected = feature.hog(image, 8, (50, 50), (2, 2), feature_vector=False)
    np.testing.assert_allclose(hog(image, np.ones_like(DISC)), expected, atol=1e-3)


def test_hog_uses_only_skin_pixels():
    ramp = 32 + np.where(DOWN < 0, ACROSS + 0.2 * DOWN, DOWN) / 100
    found = named(HogFeatures(), Patch(ramp, DISC & (DOWN < -56) & (ACROSS < -56)))
    assert {name: value for name, value in found.items() if value} == {
        "hog_block00_cell00_bin0": pytest.approx(1)
    }
