import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mastotherm.statistics.folds import patient_folds


@given(st.integers(10, 80), st.integers(10, 80), st.integers(2, 10), st.integers(0, 99))
def test_folds_share_out_both_classes(healthy, sick, folds, seed):
    labels = np.repeat([0, 1], [healthy, sick])
    assigned = patient_folds(labels, folds=folds, seed=seed)
    for label in (0, 1):
        assert np.ptp(np.bincount(assigned[labels == label], minlength=folds + 1)[1:]) <= 1
