"""Scoring new patients with a model."""

import logging
from pathlib import Path

from mastotherm import files
from mastotherm.errors import StorageError, count
from mastotherm.files import PathLike
from mastotherm.report.pages import prediction_page
from mastotherm.scoring.model import Model
from mastotherm.scoring.prediction import COLUMNS, Prediction, score_visits
from mastotherm.study.importing import import_into
from mastotherm.study.locating import undrawn
from mastotherm.study.measuring import Measurement, current_images, measure
from mastotherm.study.samples import picture
from mastotherm.study.selection import visits_of
from mastotherm.study.store import Store
from mastotherm.study.study import Study
from mastotherm.tables import write_table

log = logging.getLogger(__name__)

_MOST_PICTURES = 120


def predict(
    model: Model | PathLike,
    images: PathLike,
    *,
    out: PathLike | None = None,
    circles: PathLike | None = None,
    jobs: int | None = None,
) -> Prediction:
    """Score each visit in a folder, one file or a study; write the table and report into ``out``.

    Circles come from the ``circles`` file where it has any, and otherwise from the model's locator.
    A study's own are used once every image has them.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    if out:
        _check_replaceable(Path(out))
    study = Study(images, jobs=jobs)
    if study.exists and circles:
        raise StorageError(f"{images} is a study, which has its own circles. Import these into it.")
    with (Store.open if study.exists else Store.blank)(study.folder) as store:
        if not study.exists:
            marks = Path(circles) if circles else None
            import_into(store, Path(images), labels=None, circles=marks, jobs=jobs)
        present, drawn = current_images(store, jobs), store.drawn_circles()
        if study.exists and undrawn(present, drawn):
            drawn = {}
        given = sum(image.id in drawn for image in present)
        log.info(
            "Using drawn circles in %s, and located ones in %s.",
            count(given, "image"),
            len(present) - given,
        )
        wanted = [
            Measurement(image=image, circles=drawn.get(image.id, {}), locator=model.locator)
            for image in present
        ]
        measured = measure(store, wanted, model.method.feature_set, jobs)
        synthetic = model.synthetic or store.is_synthetic()
    scored = score_visits(model, visits_of(measured))
    prediction = Prediction(model=model, visits=scored, synthetic=synthetic)
    if out:
        shown = [each for each in measured[:_MOST_PICTURES] if each.image.path.exists()]
        report = prediction_page(prediction, [picture(each) for each in shown])
        write_table(prediction.patients, Path(out, "patients.csv"))
        files.write(Path(out, "report.html"), report)
    return prediction


def _check_replaceable(out: Path) -> None:
    """``patients.csv`` is also what people call their diagnoses, and what an evaluation writes."""
    table = out / "patients.csv"
    if table.exists() and not table.read_bytes().startswith(",".join(COLUMNS).encode()):
        raise StorageError(
            f"{table} is not an earlier prediction, so it is kept. Choose another folder."
        )
