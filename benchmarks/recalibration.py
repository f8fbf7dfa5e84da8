"""How near a recalibration comes to its target: ``python -m benchmarks.recalibration``.

In each clinic a classifier's log odds are normal in both classes, and shifted. A scale is fitted
on 60 patients, and its true sensitivity follows from the threshold, without any test sample.
"""

from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import norm

from mastotherm.core.types import Doubles
from mastotherm.evaluation.recalibration import MARGINS
from mastotherm.models.calibration import Calibration

PATIENTS, RUNS = 60, 500
#: The shift, in standard deviations. Before the recalibration, this leaves a sensitivity of 0.3.
_LOST = norm.ppf(0.7)


def sensitivities(
    target: float | None, *, sick: int, auc: float, runs: int
) -> tuple[float, Doubles]:
    """Return the target, and each run's true sensitivity. With none, it is that of the balance."""
    rng, gap = np.random.default_rng(0), np.sqrt(2) * norm.ppf(auc)
    labels, found = np.repeat([0, 1], [PATIENTS - sick, sick]), []

    def raw(normal: Doubles) -> Doubles:
        """Of a sick patient, ``normal`` is standard normal."""
        return expit(gap * (normal - _LOST))

    def excess(normal: float, line: Calibration) -> float:
        return line.probabilities(raw(np.array(normal))).item() - line.threshold

    for _ in range(runs):
        scores = raw(rng.normal(gap * (labels - 1)))
        line = Calibration.fit(scores, labels, np.ones(PATIENTS), target, MARGINS)
        found.append(norm.sf(brentq(excess, -50, 50, args=(line,))))
    return target or float(norm.cdf(gap / 2)), np.array(found)


def main() -> None:
    print(
        "| target | sick of 60 | AUC | mean sensitivity | runs within 0.1 |\n|---|---|---|---|---|"
    )
    for target, sick, auc in product((0.9, 0.8, None), (30, 15), (0.8, 0.99)):
        aim, found = sensitivities(target, sick=sick, auc=auc, runs=RUNS)
        name, near = target or f"balanced ({aim:.2f})", np.mean(abs(found - aim) <= 0.1)
        print(f"| {name} | {sick} | {auc} | {found.mean():.2f} | {100 * near:.0f} % |")


if __name__ == "__main__":
    main()
