"""Checks of a sequence as a whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from mastotherm.core.errors import count
from mastotherm.core.exams import BREAST_SIGNATURE_SHAPE, BY_SCHEME, FEWEST_FRAMES, Image
from mastotherm.core.sequences import USUAL_INTERVAL, Series
from mastotherm.core.types import View
from mastotherm.quality.checks import Kind, QualityWarning
from mastotherm.quality.duplicates import group_by_body
from mastotherm.quality.hashing import patterns_of

MAX_MOTION = 0.3  # radii
_WARMING = 0.3  # °C; with less, the order of the frames does not show


def check_series(series: Series) -> Iterator[QualityWarning]:
    """Notice missing, repeated and shuffled frames, unknown times, a stranger, and motion."""
    for message in _faults(series):
        yield QualityWarning(Kind.SEQUENCE, message)
    if stranger := _stranger(series.frames):
        message = f"{stranger.name} seems to show another woman than the rest. Check whose it is."
        yield QualityWarning(Kind.MIXED, message, related=stranger.name)
    if (motion := max(series.motion)) > MAX_MOTION:
        message = f"she moves by {motion:.1f} breast radii in the sequence, so it may not align."
        yield QualityWarning(Kind.MOTION, message)


def check_loose_frames(images: Sequence[Image]) -> Iterator[tuple[Image, QualityWarning]]:
    """Say why a visit that seems to have a sequence has none."""
    numbered = [i for i in images if i.view is View.FRONTAL and i.number is not None]
    cooled = [image for image in numbered if image.is_in_sequence]
    if 1 < len(cooled) < FEWEST_FRAMES:
        message = (
            f"the sequence has {len(cooled)} usable frames, and rewarming needs {FEWEST_FRAMES}."
        )
        yield cooled[-1], QualityWarning(Kind.SEQUENCE, message)
    unknown = [image for image in numbered if not image.protocol]
    skin = np.array([image.scan.skin for image in unknown], float)
    if len(unknown) >= FEWEST_FRAMES and skin[-1] - skin[0] > _WARMING:
        message = "the skin warms from frame to frame. If this is a sequence, give --interval."
        yield unknown[-1], QualityWarning(Kind.SEQUENCE, message)


def _stranger(frames: Sequence[Image]) -> Image | None:
    """The least typical frame, if it is not of the same body as the most typical one."""
    if not (seen := [image for image in frames if image.scan.breast_signature]):
        return None
    patterns = patterns_of([image.scan.breast_signature for image in seen], BREAST_SIGNATURE_SHAPE)
    likeness = np.tensordot(patterns, patterns.sum(axis=0))
    typical, odd = seen[int(likeness.argmax())], seen[int(likeness.argmin())]
    return odd if len(group_by_body([typical.scan, odd.scan])) > 1 else None


def _faults(series: Series) -> Iterator[str]:
    frames, times = series.frames, series.seconds
    if series.assumed and frames[0].identity.source != BY_SCHEME:
        yield f"the frames have no times, so {USUAL_INTERVAL:g} s each is assumed. Give --interval."
    step = median([b - a for a, b in pairwise(times) if b > a] or [1])
    is_numbered = all(image.number is not None for image in frames)
    gaps = [times[0] + step, *(b - a for a, b in pairwise(times))]
    if is_numbered and (missing := sum(max(0, round(gap / step) - 1) for gap in gaps)):
        yield f"the sequence lacks {count(missing, 'frame')}. The others keep their times."
    if repeated := [time for time, number in Counter(times).items() if number > 1]:
        yield f"the sequence has several frames at {repeated[0]:g} s. All of them are used."
    skin = np.array([image.scan.skin for image in frames], float)
    falls = -np.diff(skin).clip(max=0)
    if skin[0] - skin[-1] > max(_WARMING, falls.sum() * 0.75):
        yield "the skin cools in the sequence. Its frames may be in reverse order."
    elif np.ptp(skin) > _WARMING and falls.sum() > np.ptp(skin) / 2 and falls.max() > _WARMING / 2:
        yield "the skin does not warm steadily in the sequence. Its frames may be out of order."
