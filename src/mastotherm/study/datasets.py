"""From a store to the measured patients that a method is evaluated or trained on."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

from mastotherm.core.errors import CohortError
from mastotherm.core.exams import Exam, images_of
from mastotherm.core.types import DRAWN, LOCATED
from mastotherm.evaluation.audit.background import with_background
from mastotherm.evaluation.dataset import NOT_SELECTED, Dataset, Selection
from mastotherm.evaluation.probes import with_probes
from mastotherm.features.base import FeatureSet
from mastotherm.models.method import Method
from mastotherm.models.model import Model
from mastotherm.models.prediction import Prediction
from mastotherm.pipeline.measuring import Measured, measure, warn_of_refusals, without_lone_breasts
from mastotherm.quality.policy import Checked
from mastotherm.regions.refinement import StudyLocator
from mastotherm.study.loading import check_study, current_exams, is_foreign, undrawn
from mastotherm.study.locator import study_locator
from mastotherm.study.store.store import Store

log = logging.getLogger(__name__)


def measure_study(
    store: Store, checked: Checked, feature_set: FeatureSet | None, jobs: int | None
) -> Measured:
    """Measure checked exams. The study's locator finds each breast that has no drawn circle."""
    locator_of = _locator(store, checked, jobs).for_patient
    return measure(checked, locator_of, feature_set, cache=store, jobs=jobs)


def _locator(store: Store, checked: Checked, jobs: int | None) -> StudyLocator:
    """Where all circles are drawn, none needs fitting."""
    if undrawn(checked):
        return study_locator(store, jobs)
    return StudyLocator.fit([], foreign=is_foreign(images_of(checked.exams)))


def circles_in_use(checked: Checked) -> str:
    """Log and return which kind of circles the features come from."""
    if undrawn(checked) or set(images_of(checked.exams)) <= checked.refused.keys():
        log.info("Using located circles for everyone, until every image has drawn ones.")
        return LOCATED
    log.info("Using drawn circles: every image has them.")
    return DRAWN


def build_datasets(
    store: Store,
    methods: Sequence[Method],
    selection: Selection,
    jobs: int | None,
    *,
    exams: Sequence[Exam] | None = None,
    probes: bool = True,
    control: bool = True,
) -> list[Dataset]:
    """Return the same patients for each method, with that method's features.

    ``exams`` take the place of the study's own.
    """
    checked = _checked(store, current_exams(store, jobs) if exams is None else exams, selection)
    circles = circles_in_use(checked)
    locator = _locator(store, checked, jobs)
    compares_breasts = any(method.compares_breasts for method in methods)

    @cache  # methods with the same features share them
    def dataset(feature_set: FeatureSet, copies: int) -> Dataset:
        measured = measure(
            checked, locator.for_patient, feature_set, cache=store, jobs=jobs, copies=copies
        )
        measured = without_lone_breasts(measured) if compares_breasts else measured
        if feature_set == methods[0].feature_set:
            warn_of_refusals(measured)
        found = _dataset(
            store, checked, measured, selection, circles=circles, locator_dice=locator.dice
        )
        return (
            with_probes(found, locator.for_patient, feature_set, store, jobs) if probes else found
        )

    datasets = [(dataset(method.feature_set, method.augment), method) for method in methods]
    return [with_background(own, m, store, jobs) if control else own for own, m in datasets]


def predict_dataset(
    store: Store, model: Model, selection: Selection, jobs: int | None
) -> tuple[Prediction, Dataset]:
    """Score a study with a model, and return the scored patients that it was not trained on."""
    checked = _checked(store, current_exams(store, jobs), selection)
    circles = circles_in_use(checked)
    prediction = model.predict(checked.exams, jobs=jobs, cache=store)
    for scored in (scored for scored in prediction.exams if scored.trained_on):
        how = "recalibrated" if scored.recalibration_only else "trained"
        checked.left_out.setdefault(scored.exam.patient, f"the model was {how} on her.")
    warn_of_refusals(measured := prediction.measured)
    dataset = _dataset(store, checked, measured, selection, circles=circles)
    dataset = with_probes(dataset, lambda _: model.locator, model.method.feature_set, store, jobs)
    return prediction, with_background(dataset, model.method, store, jobs)


def _checked(store: Store, exams: Sequence[Exam], selection: Selection) -> Checked:
    if not (protocol := selection.protocol):
        return check_study(store, exams)
    if not (kept := [own for exam in exams if (own := exam.of_protocol(protocol)).images]):
        raise CohortError(
            f"no image is of the {protocol} protocol.\nLeave out --protocol. Where the files' "
            "names give none, a column named protocol in the table can."
        )
    checked = check_study(store, kept)
    lacking = {exam.patient for exam in exams} - {exam.patient for exam in kept}
    checked.findings[:] = [each for each in checked.findings if each.patient not in lacking]
    reason = f"{NOT_SELECTED}, as she has no {protocol} image."
    checked.left_out.update(dict.fromkeys(sorted(lacking), reason))
    return checked


def _dataset(
    store: Store, checked: Checked, measured: Measured, selection: Selection, **facts: Any
) -> Dataset:
    drawn = {number for number, history in store.journal.marked().items() if history.circles()}
    facts["synthetic"] = store.is_synthetic()
    return Dataset.of(measured, checked, selection, store.roles(), drawn, **facts)
