"""DMR-IR's colour renders against their matrices: ``python -m benchmarks.renders``."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.stats import spearmanr

from benchmarks.data import reference_data
from benchmarks.timing import seconds
from mastotherm import Circle, MastothermError, View, read_thermogram
from mastotherm.regions.detector import shipped
from mastotherm.regions.skin import skin_threshold


class Comparison(NamedTuple):
    #: Spearman's, over the skin in the circles that the locator finds in the matrix.
    correlation: float
    #: The mean of both breasts, between those circles and the ones found in the render.
    dice: float


def compare(render: Path, matrix: Path) -> Comparison:
    picture, truth = read_thermogram(render), read_thermogram(matrix)
    rows, columns = picture.values.shape
    scale = columns / truth.values.shape[1]
    celsius = cv2.resize(truth.values, (columns, rows), interpolation=cv2.INTER_AREA)
    found, (y, x) = shipped().detect(picture).circles(View.FRONTAL), np.ogrid[:rows, :columns]
    breasts, dice = np.zeros((rows, columns), bool), []
    for side, large in shipped().detect(truth).circles(View.FRONTAL).items():
        circle = Circle(*((np.array([large.x, large.y]) + 0.5) * scale - 0.5), large.radius * scale)
        breasts |= np.hypot(x - circle.x, y - circle.y) <= circle.radius
        dice.append(circle.dice(found[side]))
    skin = breasts & (celsius > skin_threshold(truth.values, truth.unit))
    return Comparison(spearmanr(picture.values[skin], celsius[skin])[0], float(np.mean(dice)))


def comparisons(data: Path, *, every: int = 1) -> Iterator[Comparison | None]:
    """None stands for a render that is refused."""
    matrices = {path.stem: path for path in data.glob("dmr-ir/frontal/*/*")}
    for render in sorted(data.glob("dmr-ir/renders/*"))[::every]:
        try:
            yield compare(render, matrices[render.stem])
        except MastothermError:
            yield None


def main() -> None:
    data = reference_data() or sys.exit("Set MASTOTHERM_DATA.")
    results = list(comparisons(data))
    read = np.array([each for each in results if each])
    print(f"{len(read)} of {len(results)} renders are read.")
    print(f"{'':14}{'lowest':>8}{'5 %':>8}{'median':>8}")
    for name, values in zip(Comparison._fields, read.T, strict=True):
        print(f"{name:14}" + "".join(f"{each:8.3f}" for each in np.percentile(values, (0, 5, 50))))
    for pattern in ("dmr-ir/renders/*", "more-cameras/medthermal*", "more-cameras/ufv*"):
        call = partial(read_thermogram, path := min(data.glob(pattern)))
        print(f"{path.name:32}{call().values.shape!s:>12}{seconds(call) * 1000:8.2f} ms")


if __name__ == "__main__":
    main()
