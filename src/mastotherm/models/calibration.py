"""Turning a classifier's scores into probabilities, and those into a decision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from sklearn.linear_model import LogisticRegression

from mastotherm.core.errors import CohortError
from mastotherm.core.types import Doubles
from mastotherm.models.classifiers.base import sigmoid
from mastotherm.models.patients import Score

_MIN_SLOPE = 0.05  # so that scores without signal flatten, and never turn upside down
_MARGIN = 0.01


@dataclass(frozen=True)
class Calibration:
    """Platt's calibration, a straight line in the log odds, and the threshold."""

    slope: float
    intercept: float
    threshold: float
    #: How far scores are kept from 0 and 1. Those nearer than this are hardly told apart.
    margin: float = _MARGIN

    def __post_init__(self) -> None:
        if not (self.slope > 0 and math.isfinite(self.slope + self.intercept + self.threshold)):
            raise ValueError("a calibration must rise, and be finite")
        if not 0 < self.margin < 0.5:
            raise ValueError("a calibration's margin must be between 0 and 0.5")

    @classmethod
    def fit(
        cls,
        scores: Doubles,
        labels: NDArray[np.int_],
        weights: Doubles,
        sensitivity: float | None,
        margins: Sequence[float] = (_MARGIN,),
    ) -> Calibration:
        """Fit it to one held-out score for each patient, with the margin that fits best.

        With no target ``sensitivity``, the threshold is the share of sick patients: there, a
        calibrated probability makes sensitivity plus specificity greatest.
        """
        healthy, sick = np.bincount(labels).tolist()
        # Platt's targets fall short of 0 and 1, so that a few perfect scores promise no certainty.
        targets = np.where(labels == 1, (sick + 1) / (sick + 2), 1 / (healthy + 2))
        as_sick, as_healthy, share = (
            weights * targets,
            weights * (1 - targets),
            float(labels.mean()),
        )

        def line_with(margin: float) -> Calibration:
            odds = _log_odds(scores, margin)
            fitted = LogisticRegression(alpha=1e-4).fit(
                np.tile(odds, 2)[:, None],
                np.repeat([1, 0], len(odds)),
                sample_weight=np.r_[as_sick, as_healthy],
            )
            if fitted.coef_.item() > _MIN_SLOPE:
                return cls(fitted.coef_.item(), fitted.intercept_.item(), share, margin)
            return cls(
                _MIN_SLOPE, math.log(sick / healthy) - _MIN_SLOPE * odds.mean(), share, margin
            )

        def loss(line: Calibration) -> float:
            odds = line.slope * _log_odds(scores, line.margin) + line.intercept
            return float(as_sick @ np.logaddexp(0, -odds) + as_healthy @ np.logaddexp(0, odds))

        line = min(map(line_with, margins), key=loss)
        if sensitivity is None:
            return line
        if not (missed := rank_of_threshold(sensitivity, sick)):
            fewest = max(sick - 1, 1)  # as another fold may have
            most = math.floor(100 * fewest / (fewest + 1)) / 100
            raise CohortError(
                f"with {sick} sick patients to train on, no threshold can promise a sensitivity "
                f"of {sensitivity:g}.\nAsk for {most:g} at most."
            )
        lowest_caught = np.sort(line.probabilities(scores[labels == 1]))[missed - 1]
        return replace(line, threshold=float(lowest_caught) - 1e-9)

    def probabilities(self, scores: ArrayLike) -> Doubles:
        """Turn raw scores into probabilities."""
        return sigmoid(self.slope * _log_odds(scores, self.margin) + self.intercept)

    def apply(self, raw: Score) -> Score:
        """Calibrate a patient's score, and decide by the threshold."""
        probability, *frames = self.probabilities([raw.probability, *raw.frames]).tolist()
        decision = int(probability > self.threshold)
        return replace(
            raw, probability=probability, threshold=self.threshold, decision=decision, frames=frames
        )


def rank_of_threshold(sensitivity: float, sick: int) -> int:
    """Return which sick patient, from the lowest, sets the threshold. With too few, it is 0."""
    # A new sick patient falls below the k-th lowest of n with probability k / (n + 1).
    return math.floor(round((1 - sensitivity) * (sick + 1), 9))


def _log_odds(scores: ArrayLike, margin: float) -> Doubles:
    inside = margin + (1 - 2 * margin) * np.asarray(scores, float)
    return np.asarray(np.log(inside / (1 - inside)))
