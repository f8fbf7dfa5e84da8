"""What a feature set must offer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from mastotherm.core.types import Floats, Side
from mastotherm.regions.patches import Patches


@dataclass(frozen=True, kw_only=True)
class FeatureSet(ABC):
    """An image's patches → named numbers. A set is a frozen dataclass of its settings.

    Every number belongs to one breast, even one that compares it with the other. So mirroring an
    image only swaps the two halves of its numbers.
    """

    #: What users call it.
    name: ClassVar[str]

    @property
    def key(self) -> str:
        """A hash of what its numbers depend on besides code and settings, such as weights."""
        return ""

    @abstractmethod
    def breast_names(self, *, paired: bool) -> list[str]:
        """One breast's numbers, as ``family_name``. ``paired``: the image shows the other too."""

    @abstractmethod
    def extract(self, patches: Patches) -> Floats:
        """Finite numbers, in the order of `names`."""

    def names(self, sides: Sequence[Side]) -> list[str]:
        own = self.breast_names(paired=len(sides) > 1)
        return [f"{side}_{name}" for side in sides for name in own]

    def extract_batch(self, batch: Sequence[Patches]) -> list[Floats]:
        return [self.extract(patches) for patches in batch]

    @property
    def parts(self) -> Sequence["FeatureSet"]:
        """The sets that are extracted, and cached, on their own."""
        return (self,)

    @property
    def needs_one_process(self) -> bool:
        """Whether workers would only compete, as for a GPU."""
        return False
