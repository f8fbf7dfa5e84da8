"""One image's patches as a NumPy file, which other programs can read."""

import io
import os
from pathlib import Path

import numpy as np

from mastotherm.core.errors import concerning, decoding
from mastotherm.core.types import Side, Unit
from mastotherm.io.files import PathLike
from mastotherm.regions.patches import RADIUS, Patch, Patches


def patch_file(patches: Patches) -> bytes:
    """Return an ``.npz`` file of ``unit``, and of ``pixels`` and ``mask`` as (side, y, x).

    The left breast comes first. One that the image does not show is all zeros, so that every file
    has the same shape.
    """
    shape = len(Side), 2 * RADIUS, 2 * RADIUS
    pixels, mask, file = np.zeros(shape, np.float32), np.zeros(shape, bool), io.BytesIO()
    for index, side in enumerate(Side):
        if patch := patches.get(side):
            pixels[index], mask[index], unit = patch.values, patch.mask, patch.unit
    np.savez_compressed(file, pixels=pixels, mask=mask, unit=str(unit))
    return file.getvalue()


def read_patches(path: PathLike) -> Patches:
    """Read the patches in such a file."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"expected a file from `mastotherm patches`, not {path!r:.60}.")
    with concerning(path):
        file = io.BytesIO(Path(path).read_bytes())
        with decoding("file of patches"), np.load(file) as arrays:
            own = zip(Side, arrays["pixels"], arrays["mask"], strict=True)
            unit = Unit(arrays["unit"].item())
            return {side: Patch(pixels, mask, unit) for side, pixels, mask in own if mask.any()}
