"""A saved model on another study's patients."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mastotherm.errors import CohortError, count
from mastotherm.evaluation.cohort import Cohort
from mastotherm.evaluation.cross_validation import HeldOut
from mastotherm.evaluation.result import Evaluation
from mastotherm.methods import labels_of
from mastotherm.scoring.model import Model
from mastotherm.statistics.folds import FEWEST, check_classes

EXTERNAL = "external"


def validate_externally(
    model: Model, cohort: Cohort, trained_on: Collection[str], *, prevalence: float
) -> Evaluation:
    """Patients that it was ``trained_on`` are left out.

    Unfamiliar ones are scored and counted: how a model fares with them is what is being asked.
    """
    known = list(model.method.learnt)
    new = [patient for patient in cohort.patients if patient.id not in trained_on]
    able = replace(cohort, patients=replace(cohort, patients=new).having(known))
    if not able.patients or (
        trained_on and np.bincount(labels_of(new), minlength=2).min() < FEWEST
    ):
        raise CohortError(
            f"the model was trained on {count(len(trained_on), 'patient')} of this study, and too "
            "few others remain.\nUse other patients, or leave out --model to cross-validate."
            if trained_on
            else f"the model scores {', '.join(known)} images, and the study has no usable one."
        )
    patients = able.voters
    check_classes(labels_of(patients))
    held_out = HeldOut(
        patients=patients,
        folds=np.ones((1, len(patients)), int),
        scores=[model.method.score(patients)],
        importance=abs(model.method.explain(patients)).mean(axis=0),
    )
    seed = model.validation["settings"]["seed"]
    return Evaluation(
        method=model.method,
        cohort=replace(cohort, synthetic=cohort.synthetic or model.synthetic)
        .accounting_for(new, "the model was trained on her.")
        .accounting_for(patients, "none of her images is in a view that votes in this model."),
        held_out=held_out,
        design={"split": EXTERNAL, "folds": 1, "repeats": 1, "seed": seed},
        prevalence=prevalence,
        unfamiliar=[p.id for p in patients if all(map(model.familiarity.objection, p.frames))],
    )
