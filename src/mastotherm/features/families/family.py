"""A feature family, and its public call on any image and mask."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral

import numpy as np
from numpy.ma import MaskedArray
from numpy.typing import ArrayLike

from mastotherm.features.families.layout import MaskLayout
from mastotherm.features.families.region import MAX_LEVELS, Region

Measure = Callable[[Region], Sequence[float]]


class Family:
    """A group of named texture features. Call it with an image and, optionally, a mask."""

    def __init__(self, measure: Measure, names: Iterable[str]) -> None:
        self.name = self.__name__ = measure.__name__
        self.names = tuple(names)
        self.measure = measure
        self.__doc__, self.__module__ = measure.__doc__, measure.__module__

    def __reduce__(self) -> str:
        """Pickle by name, as a function does."""
        return self.name

    def __repr__(self) -> str:
        return f"<feature family {self.name}>"

    def __call__(
        self, image: ArrayLike, mask: ArrayLike | None = None, *, levels: int | None = None
    ) -> dict[str, float]:
        """Measure the family's features in a region of an image.

        Args:
            image: A 2-D array of real numbers.
            mask: Not zero where the image is to be measured. By default that is everywhere.
            levels: The number of grey levels for FOS's entropy and uniformity, NGTDM, GLSZM and
                SFM: equal steps from the region's 1st to its 99th percentile. By default there are
                64, except that whole numbers from 0 to 256 are taken as the levels they are.

        Returns:
            Each feature's value, by name.
        """
        values = self.measure(_checked_region(image, mask, levels))
        return dict(zip(self.names, values, strict=True))


def family(*names: str) -> Callable[[Measure], Family]:
    """Make a family of a function that returns one number for each name."""
    return lambda measure: Family(measure, names)


def check_levels(levels: int) -> None:
    """Raise a `ValueError` unless ``levels`` is a usable number of grey levels."""
    if not isinstance(levels, Integral) or not 2 <= levels <= MAX_LEVELS:
        raise ValueError(f"levels must be a whole number from 2 to {MAX_LEVELS}, not {levels!r}.")


def _checked_region(image: ArrayLike, mask: ArrayLike | None, levels: int | None) -> Region:
    values = np.asarray(image)
    if values.ndim != 2 or not values.size or values.dtype.kind not in "buif":
        raise ValueError(
            f"image must be a 2-D array of real numbers, not {values.dtype} "
            f"of shape {values.shape}."
        )
    inside = np.ones(values.shape, bool) if mask is None else np.asarray(mask)
    if inside.shape != values.shape:
        raise ValueError(f"mask has shape {inside.shape}, but image has shape {values.shape}.")
    if levels is not None:
        check_levels(levels)
    if inside.dtype.kind == "f" and np.isnan(inside).any():
        raise ValueError("mask holds NaN. It must be 0 outside the region.")
    # Compared as bytes, since Pillow's booleans are 255 and the kernels rely on 1.
    inside = (inside.view(np.uint8) if inside.dtype.kind == "b" else inside).astype(bool, "C")
    for given in (image, mask):
        if isinstance(given, MaskedArray):
            inside &= ~np.ma.getmaskarray(given)
    return Region(values, MaskLayout(inside), levels and int(levels))
