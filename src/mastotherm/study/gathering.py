"""From a store to the cohort that a method is evaluated or trained on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from mastotherm.errors import name_some
from mastotherm.evaluation.cohort import Cohort
from mastotherm.methods import Method, Patient
from mastotherm.regions.circle_files import DRAWN, LOCATED
from mastotherm.scoring.model import Model
from mastotherm.study.checking import Checked, check_cohort
from mastotherm.study.circumstances import with_circumstances
from mastotherm.study.locating import plan_circles, plan_for_model
from mastotherm.study.measuring import Measurement, measure, set_aside
from mastotherm.study.records import Image
from mastotherm.study.selection import VISIT_RULES, choose_patients, visits_of
from mastotherm.study.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Gathered:
    cohort: Cohort
    measured: Sequence[Measurement]

    def images_of(self, patients: Sequence[Patient]) -> list[Image]:
        numbers = {frame.number for patient in patients for frame in patient.frames}
        return [each.image for each in self.measured if each.image.id in numbers]


def gather(
    store: Store, methods: Sequence[Method], visits: str, jobs: int | None
) -> list[Gathered]:
    """The same patients for each method, with its own features."""
    _check_rule(visits)
    checked = check_cohort(store, jobs)
    wanted, circles, dice = plan_circles(store, checked.usable, jobs)
    keys = [(method.feature_set.key, method.augment) for method in methods]
    shared = {}  # methods with the same features share one copy of them
    for key, method in dict(zip(keys, methods, strict=True)).items():
        measured = measure(store, wanted, method.feature_set, jobs, copies=method.augment)
        shared[key] = _cohort(store, checked, measured, visits, circles, dict(dice))
    warn_of_refusals(shared[keys[0]].measured)
    return [shared[key] for key in keys]


def gather_for_model(store: Store, model: Model, visits: str, jobs: int | None) -> Gathered:
    """With the model's locator, unless every image has drawn circles."""
    _check_rule(visits)
    checked = check_cohort(store, jobs)
    wanted = plan_for_model(store, checked.usable, model, all_drawn_only=True)
    measured = measure(store, wanted, model.method.feature_set, jobs)
    circles = DRAWN if all(each.has_circles for each in wanted) else LOCATED
    gathered = _cohort(store, checked, measured, visits, circles, {})
    warn_of_refusals(gathered.measured)
    return gathered


def _cohort(
    store: Store,
    checked: Checked,
    measured: list[Measurement],
    visits: str,
    circles: str,
    dice: dict[str, float],
) -> Gathered:
    measured = measured + set_aside(checked.refused)
    seen = visits_of(measured, checked.records)
    patients, left_out = choose_patients(seen, checked.records, checked.barred, visits)
    cohort = Cohort(
        patients=with_circumstances(patients, measured, checked.records, store.drawn_circles()),
        left_out=left_out,
        findings=checked.findings,
        circles=circles,
        visits=visits,
        locator_dice=dice,
        synthetic=store.is_synthetic(),
    )
    return Gathered(cohort, measured)


def _check_rule(visits: str) -> None:
    if visits not in VISIT_RULES:
        raise ValueError(f"visits must be one of {', '.join(VISIT_RULES)}, not {visits!r}.")


def warn_of_refusals(measured: Sequence[Measurement]) -> None:
    names: dict[str, list[str]] = {}
    for each in measured:
        if each.refusal:
            names.setdefault(each.refusal, []).append(each.image.name)
    for reason, images in names.items():
        log.warning("Left out %s: %s", name_some(images, most=3), reason)
