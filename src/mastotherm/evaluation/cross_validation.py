"""Scoring each patient with a fit that never saw her."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from itertools import compress
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mastotherm.archive import fingerprint
from mastotherm.evaluation.splits import TRAINING, Folds, Plan
from mastotherm.methods import Method, Patient, Score, labels_of
from mastotherm.parallel import map_in_parallel
from mastotherm.statistics.metrics import auc
from mastotherm.thermogram import Doubles, Mask

_LONG = 5000  # frames times folds; so many are worth workers, and no fold is run as a trial


class Cache(Protocol):
    def cached(self, key: str) -> bytes | str | None: ...

    def cache(self, entries: Mapping[str, bytes | str]) -> None: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class HeldOut:
    """Arrays have a row for each repeat, and a column for each of the scored patients."""

    patients: Sequence[Patient]
    folds: Folds
    scores: Sequence[Sequence[Score]]
    #: The mean size of each feature's contribution, as in `Method.explain`.
    importance: Doubles
    #: Of fitting and scoring one repeat, on one core.
    seconds: float = 0

    @cached_property
    def labels(self) -> NDArray[np.int_]:
        return labels_of(self.patients)

    @cached_property
    def probabilities(self) -> Doubles:
        return np.array([[score.probability for score in repeat] for repeat in self.scores])

    @cached_property
    def decisions(self) -> NDArray[np.int_]:
        return np.array([[score.decision for score in repeat] for repeat in self.scores])

    def table(self) -> pl.DataFrame:
        """``patient, label, repeat, fold, probability, threshold, decision``."""
        repeats = len(self.scores)
        return pl.DataFrame(
            {
                "patient": [patient.id for patient in self.patients] * repeats,
                "label": np.tile(self.labels, repeats),
                "repeat": np.arange(1, repeats + 1).repeat(len(self.patients)),
                "fold": self.folds.ravel(),
                "probability": self.probabilities.ravel(),
                "threshold": [score.threshold for repeat in self.scores for score in repeat],
                "decision": self.decisions.ravel(),
            }
        )


@dataclass(frozen=True, kw_only=True)
class Validator:
    """Runs a plan's folds in parallel, and keeps each in the cache so that none runs twice."""

    plan: Plan
    jobs: int | None = None
    cache: Cache | None = None

    def cross_validate(self, method: Method, patients: Sequence[Patient]) -> HeldOut:
        dealt = self.plan.deal(patients)
        tested = dealt[0] != TRAINING
        rounds = [(r, f) for r, folds in enumerate(dealt) for f in np.unique(folds[tested])]
        tasks = [(self.plan.seed_of(repeat), dealt[repeat] == fold) for repeat, fold in rounds]
        results = [json.loads(each) for each in self._run(method, patients, tasks)]
        scores = np.empty(dealt.shape, object)
        for (repeat, fold), result in zip(rounds, results, strict=True):
            scores[repeat, dealt[repeat] == fold] = [Score(**each) for each in result["scores"]]
        return HeldOut(
            patients=list(compress(patients, tested)),
            folds=dealt[:, tested],
            scores=scores[:, tested].tolist(),
            importance=np.sum([r["importance"] for r in results], axis=0) / dealt[:, tested].size,
            # The median, since a process's first fit also imports the libraries.
            seconds=float(np.median([r["seconds"] for r in results])) * len(rounds) / len(dealt),
        )

    def shuffled_aucs(self, method: Method, patients: Sequence[Patient], times: int) -> list[float]:
        """One repeat's AUC for each of so many shuffles of the diagnoses among the patients."""
        once = replace(self, plan=replace(self.plan, repeats=1), jobs=1, cache=None)
        task = partial(once._shuffled_auc, method, patients)
        return list(map_in_parallel(task, range(times), jobs=self.jobs, description="Shuffling"))

    def _shuffled_auc(self, method: Method, patients: Sequence[Patient], number: int) -> float:
        labels, rng = labels_of(patients), np.random.default_rng([self.plan.seed, number])
        # A given split fixes each fold's classes, so the shuffle keeps within the folds.
        strata = self.plan.deal(patients)[0] if self.plan.split else np.zeros(len(labels))
        for stratum in np.unique(strata):
            labels[strata == stratum] = rng.permutation(labels[strata == stratum])
        shuffled = [replace(p, label=int(own)) for p, own in zip(patients, labels, strict=True)]
        held_out = self.cross_validate(method, shuffled)
        return auc(held_out.labels, held_out.probabilities[0]).value

    def _run(
        self, method: Method, patients: Sequence[Patient], tasks: Sequence[tuple[int, Mask]]
    ) -> list[bytes | str]:
        # Someone's own classifier may have changed under the same name and settings.
        cache = self.cache if type(method.classifier).__module__.startswith("mastotherm") else None
        inputs = inputs_key(method, patients) if cache else ""
        keys = [fingerprint(inputs, *task) for task in tasks]
        known = {key: found for key in keys if cache and (found := cache.cached(key))}
        missing = {key: task for key, task in zip(keys, tasks, strict=True) if key not in known}
        results = map_in_parallel(
            partial(_fit_and_score, method, patients),
            list(missing.values()),
            jobs=self.jobs,
            description="Cross-validating",
            long=len(missing) * sum(len(patient.frames) for patient in patients) > _LONG,
        )
        for key, result in zip(missing, results, strict=True):
            known[key] = result
            if cache:
                cache.cache({key: result})
        return [known[key] for key in keys]


def inputs_key(method: Method, patients: Sequence[Patient]) -> str:
    """Equal wherever a method must learn and score the same."""
    each_patient = (
        fingerprint(
            patient.label,
            patient.circumstances if method.balance_on else None,
            *(part for f in patient.frames for part in (f.group, f.features, *f.augmented)),
        )
        for patient in patients
    )
    libraries = map(version, ("mastotherm", "scikit-learn"))
    return fingerprint(*libraries, method.settings, method.classifier.key, *each_patient)


def _fit_and_score(method: Method, patients: Sequence[Patient], task: tuple[int, Mask]) -> str:
    (seed, held_out), started = task, time.perf_counter()
    tested = list(compress(patients, held_out))
    fitted = method.fit(list(compress(patients, ~held_out)), seed=seed)
    return json.dumps(
        {
            "scores": [asdict(score) for score in fitted.score(tested)],
            "seconds": time.perf_counter() - started,
            "importance": abs(fitted.explain(tested)).sum(axis=0).round(6).tolist(),
        }
    )
