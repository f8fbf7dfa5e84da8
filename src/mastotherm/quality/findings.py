"""What a check reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """What a finding is about."""

    UNREADABLE = "unreadable"
    MISSING = "missing"
    IMPLAUSIBLE = "implausible"
    BLURRED = "blurred"
    NO_TORSO = "no_torso"
    WRONG_VIEW = "wrong_view"
    INCOMPLETE = "incomplete"
    ABSENT = "absent"
    COPY = "copy"
    DUPLICATE = "duplicate"
    NO_DIAGNOSIS = "no_diagnosis"
    NO_IMAGES = "no_images"
    CONFLICT = "conflicting_diagnosis"
    MANUAL = "manual"

    @property
    def phrase(self) -> str:
        return self.replace("_", " ")


class QualityWarning(NamedTuple):
    """What a check noticed."""

    kind: Kind
    message: str
    #: Whether a result that rests on it would be wrong.
    serious: bool = False
    #: For a duplicate or a copy, the other image.
    related: str | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A warning, whom it concerns, and what the policy did about it."""

    kind: Kind
    patient: str
    image: str | None = None
    related: str | None = None
    message: str
    #: Whether it sets the image aside, or keeps the patient out of evaluation and training.
    excluded: bool

    @property
    def subject(self) -> str:
        return self.image or self.patient
