"""Scoring each patient with a fit that never saw her."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from itertools import accumulate, compress
from typing import Any, NamedTuple

import msgspec
import numpy as np

from mastotherm.core.cache import Cache
from mastotherm.core.fingerprints import code_key, fingerprint, is_cacheable
from mastotherm.core.parallel import map_in_parallel
from mastotherm.core.types import Floats, Mask
from mastotherm.evaluation.probes import score_probes, summarise
from mastotherm.evaluation.scores import Scores
from mastotherm.evaluation.splits import TRAINING, Plan, stratified_by
from mastotherm.models.distribution import STRANGE, sensitivities
from mastotherm.models.method import Method
from mastotherm.models.model import Model
from mastotherm.models.patients import Outcome, Patient, Probed, Score, labels_of
from mastotherm.statistics.folds import check_classes

_LONG = 5000  # frames times folds; so many are worth workers, and no fold is run as a trial
_HUGE = 20_000  # frames; with fewer, Python's lock would hold threads up, and memory is no worry


class _Fold(NamedTuple):
    outcomes: list[Outcome]
    importance: list[float]
    seconds: float
    #: The ways in which held-out cameras lie outside the range of the training ones.
    differences: set[str]
    #: By patient, the scores of her probes.
    responses: dict[str, dict[str, Score | None]]


class _Task(NamedTuple):
    seed: int
    held_out: Mask
    probed: Mapping[str, Probed]
    failed_probes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class _Packed:
    """Patients whose features go to workers as one array, which joblib shares and never copies."""

    patients: Sequence[Patient]

    @cached_property
    def _parts(self) -> tuple[Floats, list[int], list[Patient]]:
        rows = [frame.features for patient in self.patients for frame in patient.frames]
        empty = np.empty(0, np.float32)
        bare = [
            replace(p, frames=[replace(f, features=empty) for f in p.frames]) for p in self.patients
        ]
        return np.concatenate(rows), list(accumulate(map(len, rows))), bare

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, self._parts


def _unpacked(table: Floats, ends: Sequence[int], bare: Sequence[Patient]) -> _Packed:
    rows = iter(np.split(np.asarray(table), ends))
    return _Packed(
        [replace(p, frames=[replace(f, features=next(rows)) for f in p.frames]) for p in bare]
    )


@dataclass(frozen=True, kw_only=True)
class Validator:
    """Runs a plan's folds in parallel, and keeps each in the cache so that none runs twice."""

    plan: Plan
    jobs: int | None = None
    cache: Cache = field(default_factory=dict[str, bytes | str])

    def cross_validate(
        self,
        method: Method,
        patients: Sequence[Patient],
        probed: Mapping[str, Probed] | None = None,
    ) -> Scores:
        """Score each patient with a model that never saw her, by that model's own rules.

        A patient whom a fold's model declines has no score in any repeat. The first repeat also
        scores the ``probed`` patients' changed images.
        """
        dealt = self.plan.deal(patients)
        tested, declined = dealt[0] != TRAINING, {}
        rounds = [(r, f) for r, folds in enumerate(dealt) for f in np.unique(folds[tested])]
        tasks, probed = [], probed or {}
        for repeat, fold in rounds:
            held_out = dealt[repeat] == fold
            hers = (p.id for p in compress(patients, held_out) if p.id in probed and not repeat)
            tasks.append(_Task(self.plan.seed_of(repeat), held_out, {n: probed[n] for n in hers}))
        results, scores = self._run(method, patients, tasks), np.empty(dealt.shape, object)
        responses = (each for result in results for each in result.responses.items())
        probes = summarise((own, probed[name].lesion_side) for name, own in responses)
        # A saved model declines cameras by what its probes showed, and so must each fold's.
        failed = probes.failed if probes else []
        if again := [n for n, r in enumerate(results) if r.differences & sensitivities(failed)]:
            knowing = [tasks[n]._replace(probed={}, failed_probes=failed) for n in again]
            for number, result in zip(again, self._run(method, patients, knowing), strict=True):
                results[number] = result
        for (repeat, fold), result in zip(rounds, results, strict=True):
            own = np.flatnonzero(dealt[repeat] == fold).tolist()
            for index, (score, why, _) in zip(own, result.outcomes, strict=True):
                if score:
                    scores[repeat, index] = replace(score, declined=tuple(why))
                else:
                    frames, tested[index] = patients[index].frames, False
                    declined[patients[index].id] = f"{frames[0].image}: {why[0]}"
        if declined:
            check_classes(labels_of(patients)[tested])
        scored, split = list(compress(patients, tested)), self.plan.split
        return Scores(
            patients=scored,
            within=stratified_by(scored, dealt[:, tested], split) if split else None,
            folds=dealt[:, tested],
            scores=scores[:, tested].tolist(),
            importance=np.sum([r.importance for r in results], axis=0) / dealt[:, tested].size,
            declined=declined,
            probes=probes,
            # The median, since a process's first fit also imports the libraries.
            seconds=float(np.median([r.seconds for r in results])) * len(rounds) / len(dealt),
        )

    def shuffled_aucs(self, method: Method, patients: Sequence[Patient], times: int) -> list[float]:
        """Return one repeat's AUC for each of so many shuffles of the diagnoses."""
        once = replace(self, plan=replace(self.plan, repeats=1), jobs=1, cache={})
        task = partial(once._shuffled_auc, method, patients)
        return list(map_in_parallel(task, range(times), jobs=self.jobs, description="Shuffling"))

    def _shuffled_auc(self, method: Method, patients: Sequence[Patient], number: int) -> float:
        labels, rng = labels_of(patients), np.random.default_rng([self.plan.seed, number])
        # A given split fixes each fold's classes, so the shuffle keeps within the folds.
        strata = self.plan.deal(patients)[0] if self.plan.split else np.zeros(len(labels))
        for stratum in np.unique(strata):
            labels[strata == stratum] = rng.permutation(labels[strata == stratum])
        shuffled = [replace(p, label=int(own)) for p, own in zip(patients, labels, strict=True)]
        return self.cross_validate(method, shuffled).auc.value

    def _run(
        self, method: Method, patients: Sequence[Patient], tasks: Sequence[_Task]
    ) -> list[_Fold]:
        cache = self.cache if is_cacheable(method.classifier) else {}
        inputs = _inputs_key(method, patients)
        keys = [fingerprint(inputs, *_task_parts(task)) for task in tasks]
        missing = {key: task for key, task in zip(keys, tasks, strict=True) if not cache.get(key)}
        frames = sum(len(patient.frames) for patient in patients)
        results = map_in_parallel(
            partial(_fit_and_score, method, _Packed(patients)),
            list(missing.values()),
            jobs=self.jobs,
            description="Cross-validating",
            long=len(missing) * frames > _LONG,
            threads=method.classifier.fits_in_threads and frames > _HUGE,
        )
        for key, result in zip(missing, results, strict=True):
            cache.update({key: result})
        return [msgspec.json.decode(cache.get(key) or "", type=_Fold) for key in keys]


def _inputs_key(method: Method, patients: Sequence[Patient]) -> str:
    """Equal wherever a method must learn and score the same."""
    frames = (f for patient in patients for f in patient.frames)
    return fingerprint(
        *(code_key("evaluation"), version("scikit-learn"), method.settings, method.classifier.key),
        method.feature_set.breast_names(paired=True),
        [
            (p.label, p.side_labels, len(p.frames), method.balance_on and p.covariates)
            for p in patients
        ],
        *(part for f in frames for part in (f.group, f.sides, f.camera, f.features, *f.augmented)),
    )


def _task_parts(task: _Task) -> Iterator[object]:
    yield from (task.seed, task.held_out, task.failed_probes, list(task.probed))
    for probed in task.probed.values():
        for name, frame in probed.frames.items():
            yield from (name, frame and frame.features)


def _fit_and_score(method: Method, packed: _Packed, task: _Task) -> bytes:
    patients = packed.patients
    started, tested = time.perf_counter(), list(compress(patients, task.held_out))
    model = Model.fit(method, list(compress(patients, ~task.held_out)), seed=task.seed)
    outcomes = replace(model, failed_probes=task.failed_probes).score(tested)
    scored = [p.without(each.declined) for p, each in zip(tested, outcomes, strict=True)]
    differences = set[str]()
    for patient, outcome in zip(tested, outcomes, strict=True):
        for number, frame in enumerate(patient.frames):
            if ways := model.distribution.differences(frame):
                differences |= {*ways, *[STRANGE] * (number in outcome.unusual)}
    fold = _Fold(
        outcomes=outcomes,
        seconds=time.perf_counter() - started,
        importance=abs(model.method.explain(scored)).sum(axis=0).round(6).tolist(),
        differences=differences,
        responses={name: score_probes(model, each) for name, each in task.probed.items()},
    )
    return msgspec.json.encode(fold)
