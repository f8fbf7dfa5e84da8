"""Our features as a step of a scikit-learn pipeline."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from mastotherm.core.types import Floats, Side
from mastotherm.features.catalogue import Features, as_feature_set
from mastotherm.io.files import PathLike
from mastotherm.regions.patch_files import read_patches
from mastotherm.regions.patches import Patches


class FeatureExtractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from images' patches to their features. It learns nothing.

    Each sample is one image: a file from `Study.patches`, or the result of `cut_patches`.

    Args:
        feature_set: Names as in ``"paper+thermal"``, a feature set, or a function of one breast.
    """

    def __init__(self, feature_set: Features = "paper") -> None:
        self.feature_set = feature_set

    def fit(self, X: object, y: object = None) -> Self:  # noqa: N803
        """Check the feature set, and return the transformer."""
        self.get_feature_names_out()
        return self

    def transform(self, X: Iterable[PathLike | Patches]) -> Floats:  # noqa: N803
        """Return a row for each image. The features of a breast that it does not show are NaN."""
        feature_set = as_feature_set(self.feature_set)
        column = {name: index for index, name in enumerate(feature_set.names(tuple(Side)))}
        samples = list(np.ravel(X) if hasattr(X, "shape") else X)  # type: ignore[call-overload]
        rows = np.full((len(samples), len(column)), np.nan, np.float32)
        for row, sample in zip(rows, samples, strict=True):
            given = sample if isinstance(sample, Mapping) else read_patches(sample)
            patches = {side: given[side] for side in Side if side in given}
            own = [column[name] for name in feature_set.names(list(patches))]
            row[own] = feature_set.extract(patches)
        return rows

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the columns' names: the left breast's, then the right one's."""
        feature_set = as_feature_set(self.feature_set)
        if feature_set.uses_sequences:
            raise ValueError("the feature set dynamic needs whole sequences. Use Study.features.")
        return np.array(feature_set.names(tuple(Side)), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        tags.transformer_tags.preserves_dtype = []
        return tags
