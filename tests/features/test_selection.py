import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mastotherm.core.errors import RegionError
from mastotherm.features import FAMILIES, fos
from mastotherm.features.families.binning import select
from mastotherm.features.families.layout import MaskLayout
from mastotherm.features.families.region import Region


@given(
    st.integers(1, 40_000),
    st.sampled_from(["normal", "standard_cauchy", "poisson"]),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([1e-40, 1, 1e9]),
)
def test_equals_sorting_also_with_outliers_and_ties(size, distribution, dtype, scale):
    rng = np.random.default_rng(size)
    samples = (getattr(rng, distribution)(size=size) * scale).astype(dtype)
    ranks = np.sort([0, *rng.integers(size, size=9), size - 1])
    assert select(samples, ranks).tolist() == np.sort(samples)[ranks].tolist()


@given(st.integers(0, 19_999), st.sampled_from([np.nan, np.inf, -np.inf, 1e300]))
def test_one_bad_value_is_refused_wherever_it_lies(place, bad):
    image = np.random.default_rng(place).normal(size=(100, 200))
    image.flat[place] = bad
    with pytest.raises(RegionError, match="NaN, infinity"):
        fos(image)


@given(st.integers(1, 40), st.integers(1, 70), st.floats(0.05, 1))
def test_the_samples_are_the_masked_values(rows, columns, share):
    rng = np.random.default_rng(rows * columns)
    image, mask = rng.normal(size=(columns, rows)).T, rng.random((rows, columns)) <= share
    mask[-1, -1] = True
    assert Region(image, MaskLayout(mask), None).samples.tolist() == image[mask].tolist()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("spread", [0, 1])
def test_a_family_returns_plain_floats(family, spread):
    values = family(np.random.default_rng(0).normal(0, spread, (40, 40))).values()
    assert set(map(type, values)) == {float}


def test_a_masked_mask_and_numpys_integers_are_understood():
    image = np.random.default_rng(0).normal(size=(20, 20))
    mask = np.ma.array(np.ones((20, 20)), mask=image < 0)
    assert fos(image, mask, levels=np.uint8(255)) == fos(image, image >= 0, levels=255)
