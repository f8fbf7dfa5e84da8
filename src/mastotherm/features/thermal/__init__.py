"""Named thermal biomarkers, in °C, breast radii and shares of the circle."""

from mastotherm.features.thermal.alignment import difference_map
from mastotherm.features.thermal.biomarkers import ThermalFeatures

__all__ = ["ThermalFeatures", "difference_map"]
