"""The kernels against their plain twins, on awkward masks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mastotherm.core.errors import RegionError
from mastotherm.features import FAMILIES
from tests.features import oracles

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def make_mask(kind, shape, rng):
    noise = rng.random(shape)
    mask = {
        "whole": noise >= 0,
        "ragged": ndimage.gaussian_filter(noise, 4) > 0.48,
        "holes": noise > 0.004,
        "scattered": noise > 0.6,
        "row": np.indices(shape)[0] == rng.integers(shape[0]),
        "column": np.indices(shape)[1] == rng.integers(shape[1]),
        "corner": np.hypot(*(np.indices(shape)[::-1].T - shape[::-1]).T) < 0.8 * max(shape),
    }[kind]
    mask[tuple(rng.integers(shape))] |= not mask.any()
    return mask


@st.composite
def regions(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.tuples(*[st.integers(1, 9) | st.integers(30, 90)] * 2))
    kind = draw(
        st.sampled_from(["ragged", "holes", "whole", "scattered", "row", "column", "corner"])
    )
    texture = ndimage.gaussian_filter(rng.normal(size=shape), draw(st.sampled_from([0, 1, 4])))
    image = draw(st.sampled_from([0, -3, 33])) + 4 * texture
    image = ndimage.minimum_filter(image, draw(st.sampled_from([1, 3])))  # plateaus, and so ties
    return image.astype(np.float32), make_mask(kind, shape, rng)


@each_family
@given(region=regions(), levels=st.sampled_from([2, 7, 64, 256]))
def test_matches_its_oracle_or_refuses_where_it_does(family, region, levels):
    image, mask = region
    expected = getattr(oracles, family.name)(image, mask, oracles.quantise(image, mask, levels))
    if expected is None:
        with pytest.raises(RegionError, match=f"{family.name.upper()} needs"):
            family(image, mask, levels=levels)
        return
    found = list(family(image, mask, levels=levels).values())
    in_float32 = family.name in ("fdta", "dwt", "fps")
    assert found == pytest.approx(
        expected, **{"rel": 1e-4, "abs": 1e-4} if in_float32 else {"rel": 1e-9, "abs": 1e-9}
    )


@each_family
@given(region=regions(), outside=st.sampled_from([np.nan, np.inf, -1e30, 0]))
def test_pixels_outside_the_mask_change_nothing(family, region, outside):
    image, mask = region
    results = []
    for values in (image, np.where(mask, image, np.float32(outside))):
        try:
            results.append(family(values, mask))
        except RegionError as refusal:
            results.append(str(refusal))
    assert results[0] == results[1]


@each_family
@given(region=regions(), dtype=st.sampled_from([np.uint8, np.int16, np.int64, np.float64]))
def test_whole_numbers_are_their_own_levels_in_any_type(family, region, dtype):
    image, mask = region
    grey = oracles.quantise(image, mask, 200)
    whole = grey + 17
    expected = getattr(oracles, family.name)(whole, mask, grey)
    if expected is not None and family.name != "lbp":  # whose interpolations tie on whole numbers
        found = list(family(whole.astype(dtype), mask).values())
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4)
