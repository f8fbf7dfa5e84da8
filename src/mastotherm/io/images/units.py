"""From stored numbers to °C. An option that a file has no use for is named in its notes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError
from mastotherm.core.options import ImageOptions, StoredUnit, flag
from mastotherm.core.text import plain
from mastotherm.core.types import Floats, Thermogram, Unit
from mastotherm.io.images.common import EXPORT_AGAIN, without_gaps

KELVIN = 273.15
#: Degrees at 0 °C, and degrees for each °C.
DEGREES: dict[str, tuple[float, float]] = {
    StoredUnit.CELSIUS: (0, 1),
    StoredUnit.KELVIN: (KELVIN, 1),
    StoredUnit.FAHRENHEIT: (32, 1.8),
}

_UNITS = {
    **dict.fromkeys(("c", "degc", "celsius", "centigrade"), StoredUnit.CELSIUS),
    **dict.fromkeys(("k", "kelvin"), StoredUnit.KELVIN),
    **dict.fromkeys(("f", "degf", "fahrenheit"), StoredUnit.FAHRENHEIT),
}
_INDOORS = (18, 50)  # °C of a picture's warm parts; a wrong unit lands far outside
_FAINT = 64  # grey levels from the darkest to the brightest


def unit_named(text: str) -> StoredUnit | None:
    """Return the unit that a text names, as ``Temperature (°C)`` names Celsius."""
    words = plain(text.replace("º", "°")).split()
    return next((_UNITS[word] for word in words if word in _UNITS), None)


def to_celsius(values: Floats, unit: str) -> Floats:
    """Convert from a unit of temperature."""
    zero, step = DEGREES[unit]
    return (values - np.float32(zero)) / np.float32(step) if zero else values


def from_numbers(
    numbers: NDArray[Any], options: ImageOptions, *, format: str, declared: str | None = None
) -> Thermogram:
    """Convert temperatures or counts, by the unit that the file declares and by the options.

    One folder may hold files of several kinds. So where the file and the options disagree, the
    first reading that gives indoor temperatures is taken: with the scale before without it, and
    in the declared unit before the option's, or in the option's before °C.
    """
    if numbers.dtype.kind not in "uif":
        raise ReadError(
            f"it holds {numbers.dtype} values, not real numbers.\nSave the temperatures as floats."
        )
    with np.errstate(all="ignore"):
        values = np.ascontiguousarray(numbers, np.float32)
    if _is_unfinished(values):
        raise ReadError(f"its last rows are all 0.\nThe file looks cut off. {EXPORT_AGAIN}")
    if (declared or options.unit) == StoredUnit.GREY:
        sixteen_bits = numbers.dtype.kind == "u" and numbers.itemsize == 2
        return as_grey(values / np.float32(257 if sixteen_bits else 1), format)
    scalings = [True] * bool(options.scale) + [False] * (numbers.dtype.kind == "f")
    if not scalings:
        raise ReadError(
            f"it holds counts from {numbers.min()} to {numbers.max()}, and not their scale.\n"
            "Give it, as in --scale 0.04 --unit kelvin, or take it as a picture with --unit grey."
        )
    units = (declared, options.unit) if declared else (options.unit, StoredUnit.CELSIUS)
    readings = list(
        product(scalings, dict.fromkeys(unit for unit in units if unit and unit in DEGREES))
    )
    if len(readings) > 1:
        readings.sort(key=lambda each: not _is_indoors(_read(values[::4, ::4], options, *each)))
    is_scaled, unit = readings[0]
    celsius, notes = without_gaps(_read(values, options, is_scaled, unit))
    if declared and unit != declared:
        notes.append(f"it declares {declared}, but was read as {unit}, which its values fit.")
    thermogram = Thermogram(celsius, format=format, notes=notes)
    thermogram = unused(thermogram, options, ["scale"] * (not is_scaled), "the file holds degrees")
    return unused(thermogram, options, ["unit"] * (unit != options.unit), f"the file is in {unit}")


def _is_unfinished(values: Floats) -> bool:
    """Tell whether zeros begin within a row and fill the rest, as an interrupted copy leaves them.

    A margin of zeros begins with a row, and a background of zeros also lies beside the body.
    """
    if values.ndim != 2 or values[-1:].any():
        return False
    written = np.count_nonzero(values)
    return bool(written % values.shape[1]) and not values.ravel()[written:].any()


def _read(values: Floats, options: ImageOptions, is_scaled: bool, unit: str) -> Floats:
    with np.errstate(all="ignore"):
        if is_scaled:
            values = values * np.float32(options.scale) + np.float32(options.offset or 0)
        return to_celsius(values, unit)


def _is_indoors(celsius: Floats) -> bool:
    known = celsius[np.isfinite(celsius)].astype(float)
    return bool(known.size and _INDOORS[0] < np.percentile(known, 95) < _INDOORS[1])


def as_grey(values: Floats, format: str) -> Thermogram:
    """Take numbers as grey levels. Those that do not make use of 0 to 255 are stretched to it."""
    smooth = cv2.medianBlur(values, 3)  # so that no stuck pixel sets the range
    known = smooth[np.isfinite(smooth)]
    dark, bright = (float(known.min()), float(known.max())) if known.size else (0, 0)
    if dark < bright and not (dark >= 0 and dark + _FAINT <= bright <= 255):
        stretched = np.interp(values, (dark, bright), (0, 255)).astype(np.float32)
        values = np.where(np.isfinite(values), stretched, values)
    levels, notes = without_gaps(values)
    return Thermogram(levels, Unit.GREY, format=format, notes=notes)


def scaled(picture: Thermogram, options: ImageOptions) -> Thermogram:
    """Turn grey levels into °C, if the options give a scale that fits them."""
    if options.unit == StoredUnit.GREY:
        return unused(picture, options, ["scale"], "--unit grey takes the numbers as they are")
    if not options.scale:
        return unused(picture, options, ["unit"], "grey levels need --scale to become degrees")
    celsius = _read(picture.values, options, True, options.unit or StoredUnit.CELSIUS)
    if _is_indoors(celsius[::4, ::4]):
        return replace(picture, values=celsius, unit=Unit.CELSIUS)
    why = f"the grey levels would become {celsius.min():.4g} to {celsius.max():.4g} °C"
    return unused(picture, options, ["unit", "scale"], why)


def calibrated(thermogram: Thermogram, options: ImageOptions) -> Thermogram:
    """Return a camera's own °C, for which neither a unit nor a scale is of use."""
    names = ["unit"] * (options.unit != StoredUnit.CELSIUS) + ["scale"]
    return unused(thermogram, options, names, "the file has its own calibration")


def unused(
    thermogram: Thermogram, options: ImageOptions, names: Iterable[str], why: str
) -> Thermogram:
    """Note those of these options that were given."""
    given = [flag(name) for name in names if getattr(options, name) is not None]
    if not given:
        return thermogram
    note = f"{', '.join(given)} had no effect, because {why}."
    return replace(thermogram, notes=[*thermogram.notes, note])
