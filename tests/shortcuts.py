"""Ways to the same results in less time, for all tests but those of the functions themselves."""

import io
import os
import pickle
from contextlib import suppress
from functools import wraps
from pathlib import Path

import numba
import xxhash

from mastotherm.features import PaperFeatures
from mastotherm.features.families import lbp
from mastotherm.features.stable import StableFeatures
from mastotherm.features.thermal.biomarkers import ThermalFeatures
from mastotherm.regions import refinement
from mastotherm.regions.detector import Detector
from tests.startup import sitecustomize

#: These depend on nothing but their arguments, and many tests give them the same pixels.
_COSTLY = [
    (Detector, "_detect_in"),
    (refinement, "fit_cascade"),
    *((each, "extract") for each in (PaperFeatures, StableFeatures, ThermalFeatures)),
]
_ORIGINALS = {place: getattr(*place) for place in (*_COSTLY, (lbp, "_ENCODERS"))}


def take(patch, folder):
    """Put the shortcuts in place. Results are remembered in the folder."""
    for place in _COSTLY:
        patch.setattr(*place, _remembering(_ORIGINALS[place], folder))
    if numba.config.BOUNDSCHECK:
        patch.setattr(lbp, "_ENCODERS", sitecustomize.checked_at_the_ends(lbp))
        patch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent), prepend=os.pathsep)


def avoid(patch, package):
    """Put a package's own functions back."""
    for (owner, name), original in _ORIGINALS.items():
        if getattr(owner, "__module__", owner.__name__).startswith(f"mastotherm.{package}."):
            patch.setattr(owner, name, original)


def _remembering(function, folder):
    """Keep a function's results under all bytes of its arguments, in a folder for all workers."""

    @wraps(function)
    def remembered(*arguments):
        pickler = pickle.Pickler(key := io.BytesIO())
        pickler.fast = True  # so that equal objects give equal bytes
        try:
            pickler.dump((function.__qualname__, arguments))
        except pickle.PicklingError, AttributeError:  # a class that a test has made
            return function(*arguments)
        path = folder / xxhash.xxh3_128_hexdigest(key.getbuffer())
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # not there, or not yet whole
            return pickle.loads(path.read_bytes())
        result = function(*arguments)
        with suppress(OSError), path.open("xb") as file:  # some tests fill the disk
            pickle.dump(result, file)
        return result

    return remembered
