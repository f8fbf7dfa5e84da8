"""The frames of the dynamic protocol, in order and with their times."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from mastotherm.core.exams import BY_SCHEME, FEWEST_FRAMES, Image
from mastotherm.core.types import circles_of

USUAL_INTERVAL = 15.0  # seconds; DMR-IR has 20 frames in five minutes


@dataclass(frozen=True, eq=False)
class Series:
    """A sequence: the frontal frames that follow one cooling."""

    frames: Sequence[Image]
    #: Of each frame, from the start.
    seconds: Sequence[float]
    #: Whether nothing gave the times, so that they rest on the usual interval.
    assumed: bool = False

    @property
    def reference(self) -> Image:
        """The frame that has the circles: the last that a person marked, or else the last."""
        return next(
            (image for image in reversed(self.frames) if circles_of(image.regions)), self.frames[-1]
        )

    @property
    def motion(self) -> list[float]:
        """How far each frame's breasts lie from their mean place, in radii, by the detector."""
        seen = [image.scan.detection.breasts for image in self.frames if image.scan.detection]
        places = [[fmean(own) for own in zip(*breasts, strict=True)] for breasts in seen]
        x, y, radius = map(fmean, zip(*places, strict=True)) if places else (0, 0, 1)
        return [math.hypot(own[0] - x, own[1] - y) / radius for own in places] or [0]


def series_in(images: Iterable[Image]) -> list[Series]:
    """Return the sequences among some images of one visit. They must be in the order of names."""
    groups = defaultdict(list)
    for image in (image for image in images if image.is_in_sequence and image.scan.digest):
        groups[image.sequence_key].append(image)
    return [_timed(own) for own in groups.values() if len(own) >= FEWEST_FRAMES]


def _timed(images: Sequence[Image]) -> Series:
    """Times that the user gave go first, then the camera's clock, then the frames' numbers."""
    interval, assumed = images[0].root.options.interval, False
    given = [image.identity.seconds for image in images if image.scan.frames == 1]
    clocks = [
        (i.time - images[0].time).total_seconds() for i in images if i.time and images[0].time
    ]
    if given and None not in given:
        seconds = [each or 0 for each in given]
    elif not interval and len(set(clocks)) == len(images):
        seconds = [each - min(clocks) for each in clocks]
    else:
        seconds = [n * (interval or USUAL_INTERVAL) for n in _places(images)]
        assumed = not interval
    order = sorted(range(len(images)), key=seconds.__getitem__)
    return Series([images[n] for n in order], [seconds[n] for n in order], assumed)


def _places(images: Sequence[Image]) -> list[int]:
    """How many intervals after the start each frame was taken."""
    numbers = [n if image.number is None else image.number for n, image in enumerate(images)]
    first = min(numbers)
    # A camera's counter may start anywhere, and count a photo beside each frame.
    if first > len(numbers) and images[0].identity.source != BY_SCHEME:
        step = math.gcd(*(n - first for n in numbers)) or 1
        return [(n - first) // step for n in numbers]
    return [n - (first == 1) for n in numbers]  # one that starts at 3 has lost frames
