"""Showing what is read from one file."""

import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from mastotherm.core.errors import RegionError
from mastotherm.core.exams import Image, Root, Scan
from mastotherm.core.options import ImageOptions
from mastotherm.core.types import Circles, Thermogram, View
from mastotherm.io.cohort.folder import is_synthetic
from mastotherm.io.cohort.layout import read_layout
from mastotherm.io.files import PathLike
from mastotherm.io.images import read_thermogram
from mastotherm.models.model import Model, as_model
from mastotherm.pipeline.reading import group_exams
from mastotherm.pipeline.scanning import scan_thermogram
from mastotherm.quality.policy import check_exams
from mastotherm.regions.locator import Locator
from mastotherm.regions.repair import repaired
from mastotherm.study.loading import current_exams
from mastotherm.study.locator import study_locator
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """What `inspect` found in a file."""

    thermogram: Thermogram
    #: None, and no circles, where it shows no torso.
    view: View | None
    circles: Circles
    confidence: float
    synthetic: bool

    def to_json(self) -> dict[str, Any]:
        """Return what ``inspect --json`` prints."""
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
    """Read one file, and locate its breasts. What the checks notice is logged.

    Args:
        file: A thermogram.
        options: How it is read, where it does not say that itself.
        model: Locate with this model, and not with the shipped locator.
        study: Locate as this study does.

    Returns:
        The thermogram, its view and its circles.
    """
    path = Path(file)
    thermogram = read_thermogram(path, options)
    locator = Locator()
    if model and study:
        raise ValueError("give a model or a study, not both.")
    if model:
        locator = as_model(model).locator
    elif study:
        with Store.open(Path(study)) as store:
            current_exams(store, None)  # an edited image may change what it has learnt
            locator = study_locator(store, None).whole
    (identity,) = read_layout(["/".join(path.parts[-2:]).lstrip("/")]).identities.values()
    seen = repaired(thermogram)
    scan = scan_thermogram(seen, Scan(stamp=""))
    view = identity.view if identity.view_given else scan.view
    identity, root, detection = replace(identity, view=view), Root(path=path.parent), scan.detection
    image = Image(root=root, file=path.name, identity=identity, scan=scan)
    for finding in check_exams(group_exams([image])).findings:
        log.warning("%s: %s", path, finding.message)
    assert detection
    try:
        circles = locator.locate(seen, view, detection)
    except RegionError:
        circles = {}
    return Inspection(
        thermogram=thermogram,
        view=view if circles else None,
        circles=circles,
        confidence=detection.confidence(view),
        synthetic=is_synthetic(path.parent),
    )
