"""From temperatures and circles to all features."""

import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks import invariance
from benchmarks.data import marked_images
from mastotherm import Circle, Side, Thermogram, cut_patches
from mastotherm.features import FAMILIES, PaperFeatures, filters
from mastotherm.synthetic import SyntheticCohort

FEATURES = PaperFeatures()
NAMES = FEATURES.names(tuple(Side))
IMAGE = next(next(iter(SyntheticCohort())).images())


def extract(values, circles):
    return FEATURES.extract(cut_patches(Thermogram(values), circles))


def test_names_are_unique_and_readable():
    assert len(set(NAMES)) == len(NAMES) == 824
    assert NAMES[0] == "left_original_fos_mean"
    assert all(re.fullmatch("[a-z0-9_]+", name) for name in NAMES)


def test_the_manual_defines_every_feature():
    manual = (Path(__file__).parents[2] / "docs/features.md").read_text("utf-8")
    assert [name for family in FAMILIES for name in family.names if f"`{name}`" not in manual] == []


def test_each_column_is_what_its_family_gives_alone():
    patches = cut_patches(IMAGE.thermogram, IMAGE.circles)
    alone = {
        f"{side}_{version}_{family.name}_{name}": value
        for side, patch in patches.items()
        for version, apply in filters.VERSIONS.items()
        for family in FAMILIES
        for name, value in family(apply(patch.values), patch.mask, levels=64).items()
    }
    assert FEATURES.extract(patches) == pytest.approx([alone[name] for name in NAMES], rel=1e-6)


def test_a_constant_breast_has_finite_features():
    assert np.isfinite(extract(np.full((240, 320), 33.33, np.float32), IMAGE.circles)).all()


def assert_mirroring_swaps(thermogram, circles):
    width = thermogram.values.shape[1]
    left, right = (circles[side].mirrored(width) for side in Side)
    mirrored = extract(thermogram.values[:, ::-1], {Side.LEFT: right, Side.RIGHT: left})
    assert (mirrored.reshape(2, -1)[::-1].ravel() == extract(thermogram.values, circles)).all()


def test_mirroring_swaps_the_breasts_features():
    assert_mirroring_swaps(IMAGE.thermogram, IMAGE.circles)


def test_mirroring_swaps_real_breasts_features(data):
    for marked in marked_images(data, every=8):
        assert_mirroring_swaps(*marked)


def test_decimals_beyond_the_second_are_ignored():
    rounded = IMAGE.thermogram.values.round(2)
    finer = rounded + np.random.default_rng(0).uniform(-0.004, 0.004, rounded.shape).astype("f4")
    assert (extract(finer, IMAGE.circles) == extract(rounded, IMAGE.circles)).all()


def test_skin_outside_the_circle_is_ignored():
    circle, values = Circle(150, 150, 100), np.full((300, 400), 22, np.float32)
    values[:, :300] = 33 + np.random.default_rng(0).normal(0, 0.2, (300, 300))
    down, across = np.indices(values.shape)
    warmer = values + np.float32(2) * ((np.hypot(down - 150, across - 150) > 100) & (across < 300))
    assert (extract(warmer, {Side.LEFT: circle}) == extract(values, {Side.LEFT: circle})).all()


@pytest.mark.parametrize("change", [invariance.colder_room, invariance.colder_room_and_rim])
def test_a_colder_room_moves_no_feature_by_5_percent_of_its_spread(data, change):
    shifts = invariance.shifts(list(marked_images(data)), change)
    assert np.median(shifts, axis=0).max() < 0.05
