import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mastotherm.features.families.region import select


@given(
    st.integers(1, 5000),
    st.sampled_from(["normal", "standard_cauchy", "poisson"]),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from([1e-40, 1, 1e9]),
)
def test_equals_sorting_also_with_outliers_and_ties(size, distribution, dtype, scale):
    rng = np.random.default_rng(size)
    samples = (getattr(rng, distribution)(size=size) * scale).astype(dtype)
    ranks = np.unique(rng.integers(size, size=9))
    found = select(samples, ranks, float(samples.min()), float(samples.max()))
    assert found == np.sort(samples)[ranks].tolist()
