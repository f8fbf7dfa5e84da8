"""Cheaper bounds checking for LBP, where checking each read makes the paper's set 4 times slower.

The unchecked kernel rounds differently, so all processes must use it, or their features would
differ. So the tests put this folder on the path of those that they start, and Python runs this.
"""

import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

LBP = "mastotherm.features.families.lbp"


def checked_at_the_ends(lbp):
    """Return encoders that check the first and the last pixel.

    Every pixel reads at the same offsets. So if any read is out of bounds, one of theirs is.
    """

    @cache
    def unchecked():
        from unittest.mock import patch

        import numba
        import numpy as np
        from numba.core.compiler_lock import global_compiler_lock

        spec = PathFinder.find_spec(LBP, sys.modules[lbp.__package__].__path__)
        with global_compiler_lock, patch.object(numba.config, "BOUNDSCHECK", 0):
            spec.loader.exec_module(twin := module_from_spec(spec))
            for each in twin._ENCODERS.values():  # compile them now
                each(np.empty(0, np.float32), 0, 0, np.empty(0, np.uint32))
        return twin._ENCODERS

    def encoder(radius, checked):
        def encode(canvas, start, width, codes):
            checked(canvas, start, width, codes[:1])
            checked(canvas, start + len(codes) - 1, width, codes[-1:])
            unchecked()[radius](canvas, start, width, codes)

        return encode

    return {radius: encoder(radius, own) for radius, own in lbp._ENCODERS.items()}


class _OnImport:
    """It waits for the import, because some tests check what a command does not import."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != LBP:
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_replace(lbp):
            load(lbp)
            lbp._ENCODERS = checked_at_the_ends(lbp)

        spec.loader.exec_module = load_and_replace
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _OnImport)
