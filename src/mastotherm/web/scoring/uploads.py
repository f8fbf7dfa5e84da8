"""Files whose names are only text: on disk they go by numbers."""

from collections.abc import Collection
from contextlib import suppress
from itertools import count

from mastotherm.core.errors import ReadError
from mastotherm.core.exams import Identity
from mastotherm.io.cohort.layout import Layout, read_layout
from mastotherm.io.cohort.names import natural_order

UNNAMED = "unnamed"


def title_of(name: str, taken: Collection[str | None]) -> str:
    """Return a printable name. One that is ``taken`` gets a number, since reasons go by names."""
    name = _printable(name)
    unique = (name if n == 1 else f"{name} ({n})" for n in count(1))
    return next(each for each in unique if each not in taken)


def path_of(name: str) -> str:
    """Return the name as a relative path, which is never opened."""
    parts = _printable(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part.strip(". ")) or UNNAMED


def identify(path: str, pattern: str | None) -> Identity:
    """Return what `import` would read from this path alone."""
    with suppress(ReadError):
        if identity := read_layout([path], pattern=pattern, folder=UNNAMED).identities.get(path):
            return identity
    return Identity(patient=UNNAMED, view_given=False)


def owners_of(paths: Collection[str], pattern: str | None) -> list[str]:
    """Return the patients whom these paths name, or may name. A camera's counter names no one."""
    layout = _named(paths, pattern)
    named = {identity.patient for identity in layout.identities.values()}
    readings = [sorted(named, key=natural_order), *(doubt.patients for doubt in layout.doubts)]
    return max(readings, key=len)


def visits_of(paths: Collection[str], pattern: str | None) -> dict[str, str]:
    """Return the visit of each path, as `predict` reads it from all of them together."""
    together = _named(paths, pattern).identities
    return {path: (together.get(path) or identify(path, pattern)).visit for path in paths}


def _named(paths: Collection[str], pattern: str | None) -> Layout:
    readable = [path for path in dict.fromkeys(paths) if identify(path, pattern).patient != UNNAMED]
    nameless = read_layout(readable, pattern=pattern).nameless
    return read_layout([path for path in readable if path not in nameless], pattern=pattern)


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name)
