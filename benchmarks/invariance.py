"""How far room and resolution move features: ``python -m benchmarks.invariance``."""

import sys
from collections.abc import Callable

import cv2
import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from benchmarks.data import Marked, marked_images, reference_data
from mastotherm import Circle, Side, Thermogram, cut_patches
from mastotherm.core.types import Doubles
from mastotherm.features import PaperFeatures

FEATURES = PaperFeatures()
COLDER = np.float32(5)
EDGE = 5  # pixels on each side of the silhouette in which skin and room mix


def colder_room(marked: Marked) -> Marked:
    """Every pixel below scikit-image's Otsu threshold is 5 °C colder."""
    values, circles = marked[0].values, marked[1]
    return Thermogram(values - COLDER * (values <= threshold_otsu(values))), circles


def colder_room_and_rim(marked: Marked) -> Marked:
    """What reaches the frame is 5 °C colder, and the blurred silhouette by its share of room."""
    values, circles = marked[0].values, marked[1]
    room = ~ndimage.binary_fill_holes(values > threshold_otsu(values))
    skin = ndimage.maximum_filter(values, 2 * EDGE + 1)
    share = np.clip((skin - values) / np.maximum(skin - np.median(values[room]), 2), 0, 1)
    share[~ndimage.binary_dilation(room, iterations=EDGE)] = 0
    share[ndimage.binary_erosion(room, iterations=EDGE, border_value=1)] = 1
    return Thermogram(values - COLDER * share), circles


def half_resolution(marked: Marked) -> Marked:
    """Each 2 × 2 block becomes its mean."""
    values = cv2.resize(marked[0].values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    halved = {
        side: Circle((circle.x - 0.5) / 2, (circle.y - 0.5) / 2, circle.radius / 2)
        for side, circle in marked[1].items()
    }
    return Thermogram(values), halved


def shifts(images: list[Marked], change: Callable[[Marked], Marked]) -> Doubles:
    """For each image and feature, the change as a share of the feature's standard deviation."""
    before, after = (
        np.array([FEATURES.extract(cut_patches(*marked)) for marked in each], float)
        for each in (images, map(change, images))
    )
    return abs(after - before) / np.maximum(before.std(axis=0), 1e-12)


def main() -> None:
    data = reference_data() or sys.exit("Set MASTOTHERM_DATA.")
    images, names = list(marked_images(data)), np.array(FEATURES.names(tuple(Side)))
    print(f"{len(images)} images, {len(names)} features; change ÷ spread between patients")
    for change in (colder_room, colder_room_and_rim, half_resolution):
        moved = shifts(images, change)
        print(f"\n{change.__name__}")
        for over_images in (np.median, np.mean):
            each = over_images(moved, axis=0)
            print(
                f"  {over_images.__name__:6} over images: middle feature {np.median(each):.1%}, "
                f"{(each < 0.05).sum()} under 5 %, {(each > 1).sum()} over 100 %, "
                f"worst {each.max():.1%} ({names[each.argmax()]})"
            )


if __name__ == "__main__":
    main()
