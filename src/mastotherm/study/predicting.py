"""Scoring new patients with a model."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from mastotherm import files
from mastotherm.errors import StorageError
from mastotherm.files import PathLike
from mastotherm.options import ImageOptions
from mastotherm.parallel import on_cluster
from mastotherm.report.pages import prediction_page
from mastotherm.scoring.model import Model, as_model
from mastotherm.scoring.prediction import COLUMNS, Prediction, reasons, score_visits
from mastotherm.study.checking import check_images
from mastotherm.study.importing import Request, import_into
from mastotherm.study.locating import plan_for_model
from mastotherm.study.measuring import Measurement, measure, set_aside
from mastotherm.study.samples import visit_samples
from mastotherm.study.selection import visits_of
from mastotherm.study.store import Store
from mastotherm.study.study import Study
from mastotherm.tables import check_replaceable, table_content

log = logging.getLogger(__name__)


def predict(
    model: Model | PathLike,
    images: PathLike,
    *,
    out: PathLike | None = None,
    circles: PathLike | None = None,
    pattern: str | None = None,
    options: ImageOptions | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Prediction:
    """Score each visit in a folder, one file or a study; write the table and report into ``out``.

    Circles come from the ``circles`` file where it has any, and otherwise from the model's locator.
    A study's own are used once every image has them.
    """
    model = as_model(model)
    if out:
        _check_replaceable(Path(out))
    study = Study(images, jobs=jobs)
    if study.exists and (circles or pattern or options):
        raise StorageError(f"{images} is a study. Give circles and reading options to its import.")
    with on_cluster(scheduler), _workspace(study, Path(out) if out else None) as store:
        if not study.exists:
            marks = Path(circles) if circles else None
            import_into(
                store,
                Request(
                    images=Path(images),
                    circles=marks,
                    pattern=pattern,
                    options=options,
                    strict=False,
                ),
                jobs,
            )
        prediction, measured = score_store(model, store, jobs, all_drawn_only=study.exists)
        if out:
            table, report = Path(out, "patients.csv"), report_of(prediction, measured)
            files.write_together(
                {table: table_content(prediction.patients, table), Path(out, "report.html"): report}
            )
    for each in prediction.visits:
        if each.score and each.visit.refused:
            log.warning("Left out %s", reasons(each.visit.refused))
    return prediction


@contextmanager
def _workspace(study: Study, out: Path | None) -> Iterator[Store]:
    """The study itself, or else a draft among the results, so that an interrupted run resumes."""
    with files.locked(out / "patients.csv") if out else nullcontext():
        if study.exists or not out:
            with (Store.open if study.exists else Store.blank)(study.folder) as store:
                yield store
        else:
            with Store.draft(study.folder, draft := out / ".scoring.sqlite") as store:
                yield store
            draft.unlink()


def score_store(
    model: Model, store: Store, jobs: int | None, *, all_drawn_only: bool = False
) -> tuple[Prediction, list[Measurement]]:
    """Drawn circles are used where there are any or, on request, only if all images have them."""
    checked = check_images(store, jobs, by_networks=not model.locator.foreign)
    wanted = plan_for_model(store, checked.usable, model, all_drawn_only=all_drawn_only)
    measured = measure(store, wanted, model.method.feature_set, jobs)
    visits = visits_of(measured + set_aside(checked.refused), checked.records)
    known = {i.id for i in checked.usable if model.memory.recognises(store.signature(i))}
    synthetic = model.synthetic or store.is_synthetic()
    scored = score_visits(model, visits, known)
    return Prediction(model=model, visits=scored, synthetic=synthetic), measured


def report_of(prediction: Prediction, measured: Sequence[Measurement]) -> str:
    return prediction_page(prediction, visit_samples(prediction, measured))


def _check_replaceable(out: Path) -> None:
    """``patients.csv`` is also what people call their diagnoses, and what an evaluation writes."""
    check_replaceable(out / "patients.csv", list(COLUMNS))
    if (out / "report.html").exists() and not (out / "patients.csv").exists():
        raise files.kept(out / "report.html")
