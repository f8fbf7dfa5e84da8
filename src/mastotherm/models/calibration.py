"""Turning a classifier's scores into probabilities, and those into a decision."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mastotherm.core.errors import CohortError
from mastotherm.core.types import Doubles
from mastotherm.models.classifiers.base import log_odds, sigmoid
from mastotherm.models.patients import Score

_MIN_SLOPE = 0.05  # so that scores without signal flatten, and never turn upside down


@dataclass(frozen=True)
class Calibration:
    """Platt's calibration, a straight line in the log odds, and the threshold."""

    slope: float
    intercept: float
    threshold: float

    def __post_init__(self) -> None:
        if not (self.slope > 0 and math.isfinite(self.slope + self.intercept + self.threshold)):
            raise ValueError("a calibration must rise, and be finite")

    @classmethod
    def fit(
        cls, scores: Doubles, labels: NDArray[np.int_], weights: Doubles, sensitivity: float | None
    ) -> Self:
        """Fit it to one held-out score for each patient.

        With no target ``sensitivity``, the threshold is the share of sick patients: there, a
        calibrated probability makes sensitivity plus specificity greatest.
        """
        from sklearn.linear_model import LogisticRegression  # slow to import

        healthy, sick = np.bincount(labels)
        # Platt's targets fall short of 0 and 1, so that a few perfect scores promise no certainty.
        targets = np.where(labels == 1, (sick + 1) / (sick + 2), 1 / (healthy + 2))
        odds, share = log_odds(scores), float(labels.mean())
        fitted = LogisticRegression(C=1e4).fit(
            np.tile(odds, 2)[:, None],
            np.repeat([1, 0], len(odds)),
            sample_weight=np.r_[weights * targets, weights * (1 - targets)],
        )
        line = cls(_MIN_SLOPE, math.log(sick / healthy) - _MIN_SLOPE * odds.mean(), share)
        if fitted.coef_.item() > _MIN_SLOPE:
            line = cls(fitted.coef_.item(), fitted.intercept_.item(), share)
        if sensitivity is None:
            return line
        # A new sick patient falls below the k-th lowest of n with probability k / (n + 1).
        if not (missed := math.floor(round((1 - sensitivity) * (sick + 1), 9))):
            most = math.floor(100 * sick / (sick + 1)) / 100
            raise CohortError(
                f"with {sick} sick patients to train on, no threshold can promise a sensitivity "
                f"of {sensitivity:g}.\nAsk for {most:g} at most."
            )
        lowest_caught = np.sort(line.probabilities(scores[labels == 1]))[missed - 1]
        return replace(line, threshold=float(lowest_caught) - 1e-9)

    def probabilities(self, scores: ArrayLike) -> Doubles:
        """Turn raw scores into probabilities."""
        return sigmoid(self.slope * log_odds(scores) + self.intercept)

    def apply(self, raw: Score) -> Score:
        """Calibrate a patient's score, and decide by the threshold."""
        probability, *frames = self.probabilities([raw.probability, *raw.frames]).tolist()
        decision = int(probability > self.threshold)
        return replace(
            raw, probability=probability, threshold=self.threshold, decision=decision, frames=frames
        )
