"""Named thermal biomarkers, in °C, breast radii and shares of the circle."""

from mastotherm.features.thermal.biomarkers import ThermalFeatures
from mastotherm.features.thermal.difference import difference_map

__all__ = ["ThermalFeatures", "difference_map"]
