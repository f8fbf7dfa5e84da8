"""The paper's feature set."""

from dataclasses import dataclass

import numpy as np

from mastotherm.core.types import Floats
from mastotherm.features.base import FeatureSet
from mastotherm.features.families.dwt import dwt
from mastotherm.features.families.family import check_levels
from mastotherm.features.families.fdta import fdta
from mastotherm.features.families.fos import fos
from mastotherm.features.families.fps import fps
from mastotherm.features.families.glszm import glszm
from mastotherm.features.families.layout import MaskLayout
from mastotherm.features.families.lbp import lbp
from mastotherm.features.families.ngtdm import ngtdm
from mastotherm.features.families.region import DEFAULT_LEVELS, Region
from mastotherm.features.families.sfm import sfm
from mastotherm.features.filters import VERSIONS
from mastotherm.regions.patches import Patches

FAMILIES = (fos, ngtdm, sfm, fdta, fps, glszm, lbp, dwt)

_ALL_NAMES = [
    f"{version}_{family.name}_{name}"
    for version in VERSIONS
    for family in FAMILIES
    for name in family.names
]
# A Laplacian sums to the slope across the rim. So its mean measures the mask and not the breast,
# and ratios to so small a centre are noise.
_DROPPED = [
    "laplace_fos_mean",
    "laplace_fos_coefficient_of_variation",
    "laplace_fos_quartile_coefficient_of_dispersion",
]
_KEPT = np.isin(_ALL_NAMES, _DROPPED, invert=True)


@dataclass(frozen=True, kw_only=True)
class PaperFeatures(FeatureSet):
    """Eight texture families, on each breast's patch and its four filtered versions."""

    name = "paper"
    levels: int = DEFAULT_LEVELS

    def __post_init__(self) -> None:
        check_levels(self.levels)
        object.__setattr__(self, "levels", int(self.levels))  # NumPy's would not be JSON

    def breast_names(self, *, paired: bool) -> list[str]:
        return [name for name in _ALL_NAMES if name not in _DROPPED]

    def extract(self, patches: Patches) -> Floats:
        values: list[float] = []
        for patch in patches.values():
            layout = MaskLayout(patch.mask)
            for version in VERSIONS.values():
                region = Region(version(patch.values), layout, self.levels)
                for family in FAMILIES:
                    values.extend(family.measure(region))
        return np.array(values, np.float32).reshape(len(patches), -1)[:, _KEPT].ravel()
