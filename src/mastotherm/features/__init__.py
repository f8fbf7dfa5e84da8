"""Texture features. Each family can be called alone: ``glszm(image, mask)``."""

from mastotherm.features.base import FeatureSet
from mastotherm.features.catalogue import feature_set_named
from mastotherm.features.families.dwt import dwt
from mastotherm.features.families.fdta import fdta
from mastotherm.features.families.fos import fos
from mastotherm.features.families.fps import fps
from mastotherm.features.families.glszm import glszm
from mastotherm.features.families.lbp import lbp
from mastotherm.features.families.ngtdm import ngtdm
from mastotherm.features.families.sfm import sfm
from mastotherm.features.paper import FAMILIES, PaperFeatures

__all__ = [
    "FAMILIES",
    "FeatureSet",
    "PaperFeatures",
    "dwt",
    "fdta",
    "feature_set_named",
    "fos",
    "fps",
    "glszm",
    "lbp",
    "ngtdm",
    "sfm",
]
