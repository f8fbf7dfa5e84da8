"""What the lines above a text matrix declare."""

import re
from dataclasses import dataclass
from typing import Self

from mastotherm.core.errors import ReadError
from mastotherm.core.options import StoredUnit
from mastotherm.io.tables import plain

_UNITS = {
    **dict.fromkeys(("c", "degc", "celsius", "centigrade"), StoredUnit.CELSIUS),
    **dict.fromkeys(("k", "kelvin"), StoredUnit.KELVIN),
    **dict.fromkeys(("f", "degf", "fahrenheit"), StoredUnit.FAHRENHEIT),
}
_UNIT_KEY = re.compile(r"(temp(erature)? ?)?units?")
_TITLE = re.compile(r"(all )?temperatures?( are)?( in)?( degrees)? \w+")  # "Temperature [°F]"
_PAIR = re.compile(r'\s*"?([^=:;,\t"]*)[=:;,\t"\s]*(.*?)[;,\t"\s]*')
_SIZE_KEYS = ("resolution", "ir resolution", "image size")
_SIZE_LINE = re.compile(r"\W*(\d{1,9})[\s,;x×]+(\d{1,9})\W*")


def unit_named(text: str) -> StoredUnit | None:
    """``Temperature (°C)`` names Celsius."""
    words = plain(text.replace("º", "°")).split()
    return next((_UNITS[word] for word in words if word in _UNITS), None)


@dataclass(frozen=True, kw_only=True)
class Header:
    unit: StoredUnit | None
    #: The two lengths, in either order.
    size: tuple[int, ...]
    camera: str | None

    @classmethod
    def parse(cls, lines: list[str]) -> Self:
        """From ``key = value``, ``key;value`` or ``key: value`` lines, and a size line."""
        pairs = (_PAIR.fullmatch(line[:300].strip()) for line in lines)
        said = {plain(pair[1]): pair[2] for pair in pairs if pair}
        stated = next((said[key] for key in said if _UNIT_KEY.fullmatch(key) and said[key]), None)
        if plain(said.get("content", "")) in ("amplitude", "phase", "radiance", "counts"):
            raise ReadError(f"it holds {said['content'].lower()} in {stated}, not temperatures.")
        if stated and not unit_named(stated):
            raise ReadError(f"its header gives the unit {stated!r}, so these are not temperatures.")
        title = next((line for line in lines if _TITLE.fullmatch(plain(line[:100]))), "")
        lengths = [said.get(f"image{key}", said.get(key, "")) for key in ("width", "height")]
        sizes = [*lines, *(said.get(key, "") for key in _SIZE_KEYS)]
        for line in filter(None, (_SIZE_LINE.fullmatch(size[:100]) for size in sizes)):
            lengths = list(line.groups())
        return cls(
            unit=unit_named(stated or title),
            size=tuple(map(int, lengths)) if all(map(str.isdecimal, lengths)) else (),
            camera=said.get("camera") or said.get("camera model"),
        )
