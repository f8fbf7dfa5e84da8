"""Feature sets by name, alone or combined."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mastotherm.core.errors import name_some
from mastotherm.core.parallel import stop_workers
from mastotherm.core.types import Floats
from mastotherm.features.base import FeatureSet
from mastotherm.features.deep.embeddings import EmbeddingFeatures
from mastotherm.features.deep.pixels import Pixels
from mastotherm.features.dynamic import DynamicFeatures
from mastotherm.features.filters import VERSIONS
from mastotherm.features.function import FeatureFunction, FunctionFeatures
from mastotherm.features.hog import HogFeatures
from mastotherm.features.moments import MomentFeatures
from mastotherm.features.paper import FAMILIES, PaperFeatures
from mastotherm.features.stable import StableFeatures
from mastotherm.features.thermal import ThermalFeatures
from mastotherm.regions.patches import Patches

_CLASSES = (
    *(StableFeatures, PaperFeatures, ThermalFeatures, MomentFeatures, HogFeatures),
    *(DynamicFeatures, EmbeddingFeatures, Pixels),
)
SETS: dict[str, type[FeatureSet]] = {each.name: each for each in _CLASSES}
#: All that a user may give in place of a feature set.
type Features = str | FeatureSet | FeatureFunction | Sequence[Features]


@dataclass(frozen=True, kw_only=True)
class Combination(FeatureSet):
    """Several feature sets used as one."""

    name = "combination"
    sets: Sequence[FeatureSet]

    @property
    def parts(self) -> Sequence[FeatureSet]:
        return self.sets

    def breast_names(self, *, paired: bool) -> list[str]:
        return [name for part in self.sets for name in part.breast_names(paired=paired)]

    def extract(self, patches: Patches) -> Floats:
        return join([part.extract(patches) for part in self.sets], breasts=len(patches))


def join(parts: Sequence[Floats], *, breasts: int) -> Floats:
    """Concatenate the features of several sets, breast by breast."""
    return np.hstack([part.reshape(breasts, -1) for part in parts]).ravel()


def feature_set_named(names: str, *, network: str | None = None) -> FeatureSet:
    """Make a feature set from its name, or a combination from several names.

    Args:
        names: One name, or several as in ``paper+thermal``.
        network: A Hugging Face name or a folder, for the sets that use a pretrained network.

    Returns:
        The set, with its other settings at their defaults.
    """
    settings = []
    for name in dict.fromkeys(names.split("+")):
        uses_network = any(each.name == "network" for each in fields(_set_class(name)))
        extra = {"network": network} if network and uses_network else {}
        settings.append({"name": name, **extra})
    return feature_set_from(settings)


def as_feature_set(features: Features) -> FeatureSet:
    """Return a feature set itself, or make one from names, a function or a list of these."""
    if isinstance(features, FeatureSet):
        return features
    if isinstance(features, str):
        return feature_set_named(StableFeatures.name if features == "default" else features)
    if callable(features):
        stop_workers()
        return FunctionFeatures.of(features)
    if not (isinstance(features, Sequence) and features):
        raise TypeError(
            "feature_set must be a name, a function of pixels and mask, or a list of these, "
            f"not {features!r:.80}."
        )
    whole = Combination(sets=tuple(p for each in features for p in as_feature_set(each).parts))
    if twice := [name for name, n in Counter(whole.breast_names(paired=True)).items() if n > 1]:
        raise ValueError(f"two feature sets give {name_some(twice)}. Rename or remove one.")
    return whole


def settings_of(feature_set: FeatureSet) -> list[dict[str, Any]]:
    """Return the name and settings of each part of a feature set."""
    return [part.settings for part in feature_set.parts]


def feature_set_from(settings: Sequence[Mapping[str, Any]]) -> FeatureSet:
    """Make a feature set from what `settings_of` returns."""
    parts = tuple(
        _set_class(each["name"])(**{key: each[key] for key in each if key != "name"})
        for each in settings
    )
    return Combination(sets=parts) if len(parts) > 1 else parts[0]


def family_and_filter(name: str) -> tuple[str, str]:
    """Return the family and the filter in the name of a breast's feature.

    >>> family_and_filter("laplace_fos_range"), family_and_filter("hog_007")
    (('fos', 'laplace'), ('hog', 'original'))
    """
    first, _, rest = name.partition("_")
    return (rest.partition("_")[0], first) if first in VERSIONS else (first, "original")


def is_texture(name: str) -> bool:
    """Tell whether a breast's feature is from the paper's eight families."""
    return any(family.name == family_and_filter(name)[0] for family in FAMILIES)


def _set_class(name: str) -> type[FeatureSet]:
    if name not in SETS:
        raise ValueError(f"{name!r} is not a feature set: {', '.join(SETS)}.")
    return SETS[name]
