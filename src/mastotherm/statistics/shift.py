"""How far a model's probabilities are off in another cohort."""

import math
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import brentq, minimize
lazy from scipy.special import expit, logit

from mastotherm.core.types import Doubles
from mastotherm.statistics.intervals import Estimate, Z

#: No cohort here is large enough to tell a surer probability from this one.
_SUREST = 1e-4
#: Of a weak normal prior around "no shift", which keeps all finite if the classes are separated.
_PRIOR_SD = 4.0
#: In log odds, or in the slope's log. A smaller shift is not worth a new model.
_NEGLIGIBLE = 0.2


@dataclass(frozen=True)
class Shift:
    """The calibration intercept and slope. Well-calibrated probabilities have 0 and 1."""

    #: Calibration-in-the-large, in log odds. Above 0, the probabilities are too low.
    intercept: Estimate
    #: Below 1, the probabilities are too extreme.
    slope: Estimate

    @property
    def clear(self) -> bool:
        """Whether either interval rules out every negligible shift."""
        return (
            max(self.intercept.low, -self.intercept.high) > _NEGLIGIBLE
            or self.slope.low > math.exp(_NEGLIGIBLE)
            or self.slope.high < math.exp(-_NEGLIGIBLE)
        )


def calibration_shift(
    labels: ArrayLike, probabilities: ArrayLike, *, sick_share: float | None = None
) -> Shift:
    """Return Cox's calibration intercept and slope. Both classes must be present.

    ``sick_share`` is that of the cohort on which the probabilities were calibrated. With it, they
    are first moved to this cohort's share by Bayes' rule. Another share alone is then no shift,
    as it changes neither sensitivity nor specificity.
    """
    sick = np.asarray(labels, float)
    if not 0 < (share := float(sick.mean())) < 1:
        raise ValueError("a calibration can only be judged on both healthy and sick patients.")
    odds = logit(np.clip(np.asarray(probabilities, float), _SUREST, 1 - _SUREST))
    if sick_share is not None:
        odds += logit(share) - logit(sick_share)
    ones = np.ones((len(sick), 1))
    intercept = _last_coefficient(sick, odds, ones)
    steeper = _last_coefficient(sick, odds, np.c_[ones, odds - odds.mean()])
    if sick_share is not None:
        # Prentice and Pyke: with the share given, only this part of the variance is left.
        value, fitted = intercept.value, expit(odds + intercept.value)
        narrower = fitted.std() / math.sqrt(share * (1 - share))
        intercept = Estimate(*(float(value + narrower * (e - value)) for e in astuple(intercept)))
    return Shift(intercept, Estimate(*(1 + end for end in astuple(steeper))))


def _last_coefficient(sick: Doubles, offset: Doubles, columns: Doubles) -> Estimate:
    """Return it from a logistic regression with an offset, which scikit-learn's does not take.

    The interval is the profile likelihood's, as Wald's fails where the classes are separated.
    """

    def loss(free: Doubles, *fixed: float) -> tuple[float, Doubles]:
        coefficients = np.r_[free, fixed]
        odds, pull = offset + columns @ coefficients, coefficients / _PRIOR_SD**2
        value = np.logaddexp(0, odds).sum() - sick @ odds + pull @ coefficients / 2
        return value, ((expit(odds) - sick) @ columns + pull)[: len(free)]

    best = minimize(loss, np.zeros(columns.shape[1]), jac=True)
    others, last = best.x[:-1], float(best.x[-1])

    def excess(fixed: float) -> float:
        least = (
            minimize(loss, others, (fixed,), jac=True).fun
            if len(others)
            else loss(others, fixed)[0]
        )
        return float(least - best.fun - Z**2 / 2)

    reach = 2 * Z * _PRIOR_SD  # the prior alone gives half of this
    return Estimate(last, *(brentq(excess, last, last + way * reach, xtol=1e-4) for way in (-1, 1)))
