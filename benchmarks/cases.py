"""The inputs that every contender gets: the same patches, masks and 256 grey levels."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np

from benchmarks.data import Marked, marked_images, reference_data
from mastotherm import Side, cut_patches
from mastotherm.synthetic import SyntheticCohort

Case = dict[str, Any]


def cases() -> Iterator[tuple[str, Case]]:
    if data := reference_data():
        for marked in marked_images(data, every=21):
            yield "real, radius 100", whole_image(marked)
        yield "real, radius 25", _disc(marked, 25)
    yield "synthetic, radius 100", whole_image(_synthetic(480))
    yield "synthetic, radius 300", _disc(_synthetic(1920), 300)


def _synthetic(rows: int) -> Marked:
    (patient,) = SyntheticCohort(patients=1, shape=(rows, rows * 4 // 3), seed=7)
    image = next(patient.images())
    return image.thermogram, dict(image.circles)


def whole_image(marked: Marked) -> Case:
    thermogram, circles = marked
    patches = cut_patches(thermogram, circles)
    return {
        **_region(patches[Side.LEFT].values, patches[Side.LEFT].mask),
        "temperatures": thermogram.values,
        "circles": [astuple(circles[side]) for side in Side],
        "patches": [patch.values for patch in patches.values()],
        "masks": [patch.mask for patch in patches.values()],
    }


def _disc(marked: Marked, radius: int) -> Case:
    """The middle of the left breast, not resampled."""
    thermogram, circles = marked
    x, y = round(circles[Side.LEFT].x), round(circles[Side.LEFT].y)
    image = thermogram.values[y - radius : y + radius, x - radius : x + radius]
    down, across = np.indices(image.shape) - (radius - 0.5)
    return _region(image.copy(), np.hypot(down, across) <= radius)


def _region(image: Any, mask: Any) -> Case:
    low, high = np.percentile(image[mask], (1, 99))
    grey = np.clip((image - low) / (high - low) * 256, 0, 255).astype(np.uint8)
    return {"image": image, "grey": grey, "mask": mask}
