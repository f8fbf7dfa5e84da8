"""What a check reports."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    UNREADABLE = "unreadable"
    MISSING = "missing"
    IMPLAUSIBLE = "implausible"
    BLURRED = "blurred"
    NO_TORSO = "no_torso"
    WRONG_VIEW = "wrong_view"
    INCOMPLETE = "incomplete"
    COPY = "copy"
    DUPLICATE = "duplicate"
    NO_DIAGNOSIS = "no_diagnosis"
    NO_IMAGES = "no_images"
    CONFLICT = "conflicting_diagnosis"
    MANUAL = "manual"

    @property
    def phrase(self) -> str:
        return self.replace("_", " ")


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: Kind
    patient: str
    image: str | None = None
    #: For a duplicate or a copy, the other image.
    related: str | None = None
    message: str
    #: Whether it keeps the image, or the patient, out of evaluation and training.
    excluded: bool

    @property
    def subject(self) -> str:
        return self.image or self.patient
