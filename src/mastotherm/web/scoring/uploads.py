"""Files whose names are only text: on disk they go by numbers."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath
from typing import Self

from mastotherm.core.errors import ReadError
from mastotherm.core.exams import BY_FILE, BY_FOLDER, Identity
from mastotherm.io.cohort.names import Layout

UNNAMED = "unnamed"


@dataclass(frozen=True, kw_only=True)
class Upload:
    """What the name of an uploaded file says."""

    name: str
    #: What `import` would read from that name.
    identity: Identity
    #: Whose it is, if the name leaves little doubt.
    owner: str | None

    @classmethod
    def named(cls, name: str, pattern: str | None, taken: Collection[str | None]) -> Self:
        """Read a name. One that is ``taken`` gets a number, since reasons go by names."""
        name = "".join(letter if letter.isprintable() else " " for letter in name)
        path = "/".join(part for part in name.replace("\\", "/").split("/") if part.strip(". "))
        identity = _read(path, pattern)
        unique = (name if n == 1 else f"{name} ({n})" for n in count(1))
        return cls(
            name=next(each for each in unique if each not in taken),
            identity=identity,
            owner=_owner(path, identity),
        )


def _read(path: str, pattern: str | None = None) -> Identity:
    with suppress(ReadError):
        if identity := Layout(pattern).read(path):
            return identity
    return Identity(patient=UNNAMED, view_given=False)


def _owner(path: str, identity: Identity) -> str | None:
    patient = identity.patient
    if identity.source == BY_FOLDER:  # the folder that was dropped may hold one for each patient
        inner = f"{patient}/{identity.visit}"
        return inner if f"{inner}/" in path else patient
    if identity.source != BY_FILE:
        return patient
    # "ana_frontal" names her. "IR_0412", "2_frontal" and "frontal_b" do not.
    leads = identity.view_given and PurePosixPath(path).name.startswith(patient)
    return patient if leads and not patient.isdecimal() and not _read(patient).view_given else None
