"""A look at one file."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mastotherm.cohort.folder import is_synthetic
from mastotherm.cohort.names import Layout
from mastotherm.errors import RegionError, concerning
from mastotherm.files import PathLike
from mastotherm.options import ImageOptions
from mastotherm.quality.images import implausibility
from mastotherm.quality.poses import misgivings
from mastotherm.readers import read_thermogram
from mastotherm.regions.locator import Locator
from mastotherm.scoring.model import Model, as_model
from mastotherm.study.locating import study_locator
from mastotherm.study.refreshing import current_images
from mastotherm.study.store import Store
from mastotherm.thermogram import Circles, Thermogram, View

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Inspection:
    thermogram: Thermogram
    #: None, and no circles, where it shows no torso.
    view: View | None
    circles: Circles
    confidence: float
    synthetic: bool

    def to_json(self) -> dict[str, Any]:
        values = self.thermogram.values
        return {
            "rows": values.shape[0],
            "columns": values.shape[1],
            "unit": self.thermogram.unit,
            "min": round(float(values.min()), 3),
            "mean": round(float(values.mean(dtype=float)), 3),
            "max": round(float(values.max()), 3),
            "view": self.view,
            "circles": [{"side": side, **asdict(circle)} for side, circle in self.circles.items()],
            "confidence": round(self.confidence, 3),
            "format": self.thermogram.format,
            "camera": self.thermogram.camera,
            "date": self.thermogram.date and str(self.thermogram.date),
            "synthetic": self.synthetic,
        }


def inspect(
    file: PathLike,
    *,
    options: ImageOptions | None = None,
    model: Model | PathLike | None = None,
    study: PathLike | None = None,
) -> Inspection:
    """What is read from a file and where the breasts are, by the shipped locator or another."""
    path = Path(file)
    thermogram = read_thermogram(path, options)
    locator = Locator()
    if model and study:
        raise ValueError("give a model or a study, not both.")
    if model:
        locator = as_model(model).locator
    elif study:
        with Store.open(Path(study)) as store:
            current_images(store, None)  # an edited image may change what it has learnt
            locator = study_locator(store, None).whole
    if problem := implausibility(thermogram):
        log.warning("%s: %s", path, problem)
    with concerning(path):
        identity = Layout().read("/".join(path.parts[-2:]).lstrip("/"))
    sighting = locator.ensemble.look(thermogram)
    view = identity.view if identity and identity.view_given else sighting.view
    for each in misgivings(sighting, view, thermogram.values.shape):
        log.warning("%s: %s", path, each.message)
    try:
        circles = locator.locate(thermogram, view, sighting)
    except RegionError:
        circles = {}
    return Inspection(
        thermogram=thermogram,
        view=view if circles else None,
        circles=circles,
        confidence=sighting.confidence(view),
        synthetic=is_synthetic(path.parent),
    )
