"""What the probes found. An evaluation reports it, and a model keeps it and acts on it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mastotherm.core.errors import name_some
from mastotherm.pipeline.changes import LESION, LESIONS


@dataclass(frozen=True, kw_only=True)
class Probe:
    """How held-out patients' scores moved under one change."""

    name: str
    description: str
    patients: int
    #: How many the checks set aside after the change. The other counts are of the rest.
    refused: int
    raised: int
    flipped: int
    #: Of the change in probability: its mean, and the mean of its size.
    mean_change: float
    mean_size: float
    #: Whether a lesion was noticed, or a change of camera ignored.
    passed: bool


@dataclass(frozen=True, kw_only=True)
class Probes:
    """All probes of a method."""

    changes: Sequence[Probe]
    #: The share of planted lesions whose side was named correctly, if the method names sides.
    lesion_side: float | None

    @property
    def failed(self) -> list[str]:
        return [each.name for each in self.changes if not each.passed]

    @property
    def noticed(self) -> float | None:
        """The share of planted lesions that raised the score."""
        return next((p.raised / p.patients for p in self.changes if p.name == LESION), None)

    @property
    def flipped(self) -> float | None:
        """The share of decisions that the worst change of camera flipped."""
        return max(
            (p.flipped / p.patients for p in self.changes if p.name not in LESIONS), default=None
        )

    @property
    def sentence(self) -> str:
        """What the model responds to, in words."""
        camera = [each for each in self.changes if each.name not in LESIONS]
        parts = [
            f"{'notices' if each.passed else 'ignores'} {each.description}, which raised "
            f"{each.raised} of {each.patients} healthy women's scores, "
            f"by {each.mean_change:+z.2f} on average"
            for each in self.changes
            if each.name in LESIONS
        ]
        if followed := [each for each in camera if not each.passed]:
            worst = max(followed, key=lambda each: (each.flipped, each.mean_size))
            parts.append(
                f"follows the camera ({name_some((each.name for each in followed), most=9)}): "
                f"{worst.description} flipped {worst.flipped} of {worst.patients} decisions, "
                f"and moved scores by {worst.mean_size:.2f} on average"
            )
        elif camera:
            flipped, tried = (sum(getattr(p, n) for p in camera) for n in ("flipped", "patients"))
            parts.append(f"holds when the camera changes: {flipped} of {tried} decisions flipped")
        return " ".join(f"{'It' if n else 'The model'} {part}." for n, part in enumerate(parts))

    def to_json(self) -> dict[str, Any]:
        """Return it as it stands in ``metrics.json``."""
        return {"sentence": self.sentence, "failed": self.failed, **asdict(self)}
