"""What a feature set must offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from mastotherm.core.types import Floats, Side
from mastotherm.regions.patches import Patches


@dataclass(frozen=True, kw_only=True)
class FeatureSet(ABC):
    """Turns an image's patches into named numbers. A set is a frozen dataclass of its settings.

    Every number belongs to one breast, even one that compares it with the other. So mirroring an
    image only swaps the two halves of its numbers.
    """

    #: What users call it.
    name: ClassVar[str]
    #: Whether it gives one row for a whole sequence, from the ``rewarming`` of the patches.
    takes_sequences: ClassVar[bool] = False
    #: Whether it calls a user's code, which no cache key and no model file can hold.
    runs_foreign_code: ClassVar[bool] = False

    @property
    def title(self) -> str:
        """What messages call it."""
        return "+".join(part.name if part is self else part.title for part in self.parts)

    @property
    def settings(self) -> dict[str, Any]:
        """Its name and its settings, as JSON."""
        return {"name": self.name, **asdict(self)}

    @property
    def key(self) -> str:
        """A hash of what its numbers depend on besides code and settings, such as weights."""
        return ""

    @abstractmethod
    def breast_names(self, *, paired: bool) -> list[str]:
        """Return the names of one breast's features.

        Args:
            paired: Whether the image shows the other breast too.

        Returns:
            Names of the form ``family_name``, without the side.
        """

    @abstractmethod
    def extract(self, patches: Patches) -> Floats:
        """Measure the breasts of one image.

        Args:
            patches: Each breast's patch, by side.

        Returns:
            A flat array of finite numbers, in the order of `names`.
        """

    def names(self, sides: Sequence[Side]) -> list[str]:
        """Return the names of an image's features, each with its side as a prefix."""
        own = self.breast_names(paired=len(sides) > 1)
        return [f"{side}_{name}" for side in sides for name in own]

    def extract_batch(self, batch: Sequence[Patches]) -> list[Floats]:
        """Return the result of `extract` for each of several images."""
        return [self.extract(patches) for patches in batch]

    @property
    def parts(self) -> Sequence[FeatureSet]:
        """The sets that are extracted, and cached, on their own."""
        return (self,)

    @property
    def uses_sequences(self) -> bool:
        return any(part.takes_sequences for part in self.parts)

    @property
    def needs_one_process(self) -> bool:
        """Whether workers would only compete, as for a GPU."""
        return False
