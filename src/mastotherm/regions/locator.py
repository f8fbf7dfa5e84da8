"""Finding the breasts: the shipped networks, refined by cascades fitted on a study's circles."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from mastotherm.core.detection import NO_TORSO_MESSAGE, Detection
from mastotherm.core.display import Facts, Summarised
from mastotherm.core.errors import RegionError
from mastotherm.core.fingerprints import fingerprint
from mastotherm.core.types import Circle, Circles, Doubles, Thermogram, View
from mastotherm.io.archive import Arrays, nested, under
from mastotherm.regions.cascade import CASCADE_SHAPE, Thumbnail, descend
from mastotherm.regions.detector import Detector, shipped


@dataclass(frozen=True, eq=False, repr=False)
class Locator(Summarised):
    """Finds a circle for each breast. Without arguments, it is the shipped locator."""

    #: By view group, a cascade from a study's circles, and its share in the result.
    cascades: Mapping[str, Doubles] = field(default_factory=dict)
    shares: Mapping[str, float] = field(default_factory=dict)
    #: Whether the networks failed on that study, so that they may not refuse a picture.
    foreign: bool = False
    detector: Detector = field(default_factory=shipped)

    def _facts(self) -> Facts:
        return {"key": self.key}

    def __post_init__(self) -> None:
        for group, share in self.shares.items():
            cascade = self.cascades[group]
            if cascade.shape != CASCADE_SHAPE or not np.isfinite(cascade).all():
                raise ValueError(f"a cascade must be finite and of shape {CASCADE_SHAPE}")
            if not 0 <= share <= 1:
                raise ValueError(f"a cascade's share must be from 0 to 1, not {share}")

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild a locator from its `arrays`, with the shipped networks unless they hold any."""
        networks = under("networks", arrays)
        return cls(
            under("cascades", arrays),
            {group: float(share) for group, share in under("shares", arrays).items()},
            bool(under("study", arrays)["foreign"]),
            Detector.restore(networks) if networks else shipped(),
        )

    def arrays(self, *, with_networks: bool) -> Arrays:
        """Return what `from_arrays` needs, with or without the networks' weights."""
        return nested(
            {
                "cascades": self.cascades,
                "shares": {group: np.array(share) for group, share in self.shares.items()},
                "study": {"foreign": np.array(int(self.foreign))},
                "networks": self.detector.arrays() if with_networks else {},
            }
        )

    @cached_property
    def key(self) -> str:
        """A hash of all that decides its circles."""
        groups = sorted(self.shares)
        fitted = (part for g in groups for part in (g, self.shares[g], self.cascades[g]))
        return fingerprint(self.detector.key, self.foreign, *fitted)

    def needs_pixels(self, view: View, detection: Detection | None) -> bool:
        """Tell whether `locate` needs the thermogram, and not only this detection."""
        return not self._is_own(detection) or bool(self.shares.get(view.group))

    def locate(
        self, thermogram: Thermogram | None, view: View, detection: Detection | None = None
    ) -> Circles:
        """Return the circles. A ``detection`` by the same networks saves running them again."""
        if not (detection and self._is_own(detection)):
            assert thermogram
            detection = self.detector.detect(thermogram)
        share = self.shares.get(view.group, 0)
        if not detection.torso and not (self.foreign and share):
            raise RegionError(NO_TORSO_MESSAGE)
        if not share:
            return detection.circles(view)
        assert thermogram
        cascade = self.cascades[view.group]
        return {
            side: blend(circle, descend(cascade, Thumbnail.of(thermogram, side)), share)
            for side, circle in detection.circles(view).items()
        }

    def _is_own(self, detection: Detection | None) -> bool:
        return detection is not None and detection.key == self.detector.key


def blend(one: Circle, other: Circle, share: float) -> Circle:
    """Return the circle that lies ``share`` of the way from ``one`` to ``other``."""
    # The step is rounded, and not its end, so that a mirror image takes the same one.
    ends = zip(astuple(one), astuple(other), strict=True)
    return Circle(*(round(a + round(share * round(b - a, 1), 1), 1) for a, b in ends))
