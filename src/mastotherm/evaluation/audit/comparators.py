"""What the thermogram adds to another test, such as a mammogram."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from scipy.stats import rankdata
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import TargetEncoder, scale

from mastotherm.core.types import Doubles
from mastotherm.evaluation.scores import Scores
from mastotherm.models.classifiers.base import log_odds
from mastotherm.statistics.differences import auc_difference
from mastotherm.statistics.folds import FEWEST, patient_folds
from mastotherm.statistics.intervals import Estimate, average
from mastotherm.statistics.matching import Pairs
from mastotherm.statistics.variables import Variable

_MAX_GRADES = 10


@dataclass(frozen=True, kw_only=True)
class Comparator:
    """AUCs among the patients who had the other test. They are None if those are too few."""

    name: str
    healthy: int
    sick: int
    alone: Estimate | None = None
    thermogram: Estimate | None = None
    both: Estimate | None = None
    #: Of both over the other test alone, paired by patient.
    gain: Estimate | None = None


def compare_with(name: str, results: Variable, held_out: Scores) -> Comparator:
    """Return another test alone, the thermogram alone, and both together."""
    chosen = np.flatnonzero(results.known).tolist()
    own, results = held_out.take(chosen), results.take(chosen)
    healthy, sick = own.pairs.patients
    if min(healthy, sick) < FEWEST:
        return Comparator(name=name, healthy=healthy, sick=sick)
    risk = _risk(results, own.pairs)
    both = np.array([_combined(risk, log_odds(each), own.labels) for each in own.ranks])
    return Comparator(
        name=name,
        healthy=healthy,
        sick=sick,
        alone=own.pairs.auc(risk),
        thermogram=own.auc,
        both=average(own.pairs.auc(each, reused=own.reused) for each in both),
        gain=auc_difference(own.pairs, both, risk[None], reused=own.reused),
    )


def _risk(results: Variable, pairs: Pairs) -> Doubles:
    """Numbers keep their order, turned so that high is sick. Words go by their share of sick."""
    if results.numbers is None:
        levels, labels = results.common_levels(), pairs.labels
        if levels.max() < _MAX_GRADES:
            return log_odds(results.sick_shares(labels))
        # Among so many words, her own diagnosis would weigh too much in her word's share.
        encoder = TargetEncoder(target_type="binary", cv=FEWEST, shuffle=False)
        return log_odds(encoder.fit_transform(levels[:, None], labels)[:, 0])
    ranks = np.asarray(rankdata(results.numbers))
    return ranks if pairs.auc(ranks).value >= 0.5 else -ranks


def _combined(risk: Doubles, odds: Doubles, labels: NDArray[np.int_]) -> Doubles:
    """Weigh the two by a logistic regression that has not seen the patient."""
    both, combined = scale(np.c_[risk, odds]), np.empty(len(labels))
    for out in patient_folds(labels, folds=FEWEST, seed=0) == np.arange(1, FEWEST + 1)[:, None]:
        (weights,) = LogisticRegression().fit(both[~out], labels[~out]).coef_
        # One scale for all folds, or the folds' own differences would reorder the patients.
        combined[out] = both[out] @ weights / (np.linalg.norm(weights) or 1)
    return combined
