"""Ways to the same results in less time, for all tests but those of the functions themselves."""

import importlib.util
import io
import pickle
from contextlib import suppress
from functools import wraps
from unittest.mock import patch

import numba
import numpy as np
import xxhash

from mastotherm.features import PaperFeatures
from mastotherm.features.families import lbp
from mastotherm.features.stable import StableFeatures
from mastotherm.features.thermal.biomarkers import ThermalFeatures
from mastotherm.regions import refinement
from mastotherm.regions.detector import Detector

#: These depend on nothing but their arguments, and many tests give them the same pixels.
_COSTLY = [
    (Detector, "_detect_in"),
    (refinement, "fit_cascade"),
    *((each, "extract") for each in (PaperFeatures, StableFeatures, ThermalFeatures)),
]
ORIGINALS = {place: getattr(*place) for place in (*_COSTLY, (lbp, "_ENCODERS"))}


def shortcuts(folder):
    """Return what takes the place of the `ORIGINALS`."""
    found = {place: _remembering(ORIGINALS[place], folder) for place in _COSTLY}
    if numba.config.BOUNDSCHECK:
        found[lbp, "_ENCODERS"] = _checked_at_the_ends()
    return found


def _remembering(function, folder):
    """Keep a function's results under all bytes of its arguments, in a folder for all workers."""

    @wraps(function)
    def remembered(*arguments):
        pickler = pickle.Pickler(key := io.BytesIO())
        pickler.fast = True  # so that equal objects give equal bytes
        try:
            pickler.dump((function.__qualname__, arguments))
        except (pickle.PicklingError, AttributeError):  # a class that a test has made
            return function(*arguments)
        path = folder / xxhash.xxh3_128_hexdigest(key.getbuffer())
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # not there, or not yet whole
            return pickle.loads(path.read_bytes())
        result = function(*arguments)
        with suppress(OSError), path.open("xb") as file:  # some tests fill the disk
            pickle.dump(result, file)
        return result

    return remembered


def _checked_at_the_ends():
    """Checking each of LBP's reads makes the paper's features five times slower.

    Every pixel reads at the same offsets. So if any read is out of bounds, one of the first or the
    last pixel's is, and only these two need the check.
    """
    with patch.object(numba.config, "BOUNDSCHECK", 0):
        lbp.__spec__.loader.exec_module(twin := importlib.util.module_from_spec(lbp.__spec__))
        for each in twin._ENCODERS.values():  # compile them now
            each(np.empty(0, np.float32), 0, 0, np.empty(0, np.uint32))

    def encoder(checked, unchecked):
        def encode(canvas, start, width, codes):
            checked(canvas, start, width, codes[:1])
            checked(canvas, start + len(codes) - 1, width, codes[-1:])
            unchecked(canvas, start, width, codes)

        return encode

    return {radius: encoder(own, twin._ENCODERS[radius]) for radius, own in lbp._ENCODERS.items()}
