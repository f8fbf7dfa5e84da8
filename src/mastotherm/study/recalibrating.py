"""Recalibrating a saved model on a study's patients."""

import logging
from dataclasses import replace

import numpy as np

from mastotherm.core.cluster import on_cluster
from mastotherm.core.errors import CohortError, count
from mastotherm.evaluation.dataset import Cohort, Selection
from mastotherm.evaluation.recalibration import FEWEST, recalibrated
from mastotherm.evaluation.splits import Plan
from mastotherm.io.files import PathLike
from mastotherm.models.distribution import DistributionCheck, TrainingHashes
from mastotherm.models.model import Model, as_model
from mastotherm.models.patients import labels_of
from mastotherm.models.prediction import Prediction
from mastotherm.study.datasets import predict_dataset
from mastotherm.study.store.store import Store
from mastotherm.study.study import Study

log = logging.getLogger(__name__)


def recalibrate(
    model: Model | PathLike,
    study: Study | PathLike,
    *,
    sensitivity: float | None = None,
    visits: str = "earliest",
    where: str | None = None,
    protocol: str | None = None,
    seed: int = Plan.seed,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Model:
    """Give a model a new probability scale and threshold for another clinic.

    Args:
        model: A model, or its file. Its classifier stays as it is.
        study: The clinic's study, or its folder. Whom the model was trained on is left out.
        sensitivity: The threshold's target. None keeps the model's, which may be the balance.
        visits: Which usable visits count: ``"earliest"``, ``"latest"`` or ``"all"``.
        where: Selects patients by their covariates, as in `Study.evaluate`.
        protocol: Uses only the ``"static"`` or only the ``"dynamic"`` images.
        seed: Seeds the folds that give the figures. The scale does not depend on it.
        jobs: The number of processes, by default the study's, or one for each core.
        scheduler: The address of a Dask scheduler, whose workers then read the images.

    Returns:
        The new model, which carries its held-out figures on this study.
    """
    if sensitivity is not None and not 0 < sensitivity < 1:
        raise ValueError(f"sensitivity must be between 0 and 1, not {sensitivity!r}.")
    model, study = as_model(model), study if isinstance(study, Study) else Study(study)
    jobs = study.jobs if jobs is None else jobs
    with Store.open(study.folder) as store, on_cluster(scheduler or study.scheduler):
        prediction, dataset = predict_dataset(
            store, _receptive(model), Selection(visits, where, protocol), jobs
        )
    cohort = replace(dataset.cohort, synthetic=prediction.synthetic).leaving_out({})
    _check_enough(cohort, prediction)
    new = recalibrated(
        model, cohort, sensitivity=sensitivity or model.method.sensitivity, seed=seed, jobs=jobs
    )
    if cohort.left_out:
        log.warning("%s", _left_out(cohort))
    for group in sorted(model.method.learnt.keys() - new.method.learnt.keys()):
        log.warning("The %s views no longer vote, as many of these patients lack them.", group)
    images = (dataset.sources[f][1].image for patient in cohort.voters for f in patient.frames)
    hashes = TrainingHashes.of([image.scan for image in images])
    return replace(new, recalibration_hashes=hashes)


def _receptive(model: Model) -> Model:
    """Return it with no limit on the camera. An earlier scale goes, so its patients count."""
    anything = dict.fromkeys(model.method.learnt, np.array([[-np.inf], [np.inf]]))
    return replace(
        model,
        distribution=DistributionCheck(anything, {}),
        recalibration_hashes=TrainingHashes.of([]),
    )


def _check_enough(cohort: Cohort, prediction: Prediction) -> None:
    healthy, sick = np.bincount(labels_of(cohort.voters), minlength=2)
    if min(healthy, sick) >= FEWEST:
        return
    why = ""
    if known := {each.exam.patient for each in prediction.exams if each.trained_on}:
        why = f" The model was trained on {count(len(known), 'patient')} of this study."
    elif cohort.left_out:
        why = f" {_left_out(cohort)}"
    raise CohortError(
        f"a recalibration needs {FEWEST} patients of each class, and there are {healthy} healthy "
        f"and {sick} sick.{why}\nImport more patients whom the model does not know."
    )


def _left_out(cohort: Cohort) -> str:
    name, why = next(iter(cohort.left_out.items()))
    return f"Left out {count(len(cohort.left_out), 'patient')}, such as {name}: {why}"
