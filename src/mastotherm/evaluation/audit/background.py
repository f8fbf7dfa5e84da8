"""The background control: the same method, trained on the picture without the breasts."""

from dataclasses import replace

import numpy as np

from mastotherm.core.cache import Cache
from mastotherm.core.errors import ReadError
from mastotherm.evaluation.cross_validation import Validator
from mastotherm.evaluation.dataset import Dataset
from mastotherm.evaluation.splits import Plan
from mastotherm.models.method import Method
from mastotherm.models.patients import labels_of
from mastotherm.pipeline.measuring import measure_backgrounds
from mastotherm.statistics.folds import FEWEST


def control_of(method: Method) -> Method:
    """Return the method without what only makes sense for breasts, or only for decisions."""
    return replace(
        method,
        classifier=method.classifier.without_prior().draft(),
        calibrated=False,
        sensitivity=None,
        balance_on=(),
        augment=0,
        learnt={},
        selected={},
        calibration=None,
    )


def with_background(dataset: Dataset, method: Method, cache: Cache, jobs: int | None) -> Dataset:
    """Give each patient the control's held-out score, from one image in a view that votes."""
    cohort = dataset.cohort
    firsts = {p: p.frames[0] for p in cohort.having(cohort.groups[:1])}
    images = [dataset.sources[frame][1] for frame in firsts.values()]
    try:
        rows = measure_backgrounds(images, method.feature_set, cache=cache, jobs=jobs)
    except ReadError:  # the files have moved away
        return dataset
    patients = [
        replace(patient, side_labels={}, frames=[replace(frame, features=row, augmented=())])
        for (patient, frame), row in zip(firsts.items(), rows, strict=True)
        if row is not None and np.isfinite(row).all()
    ]
    is_blind = all(part.takes_sequences for part in method.feature_set.parts)
    if is_blind or np.bincount(labels_of(patients), minlength=2).min() < FEWEST:
        return dataset
    validator = Validator(plan=Plan(folds=FEWEST, repeats=1), jobs=jobs, cache=cache)
    held_out = validator.cross_validate(control_of(method), patients)
    scores = dict(zip((p.id for p in held_out.patients), held_out.probabilities[0], strict=True))
    scored = [replace(p, background=scores.get(p.id)) for p in cohort.patients]
    return replace(dataset, cohort=replace(cohort, patients=scored))
