"""Checks of a sequence as a whole."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from statistics import median

import numpy as np

from mastotherm.core.errors import count
from mastotherm.core.sequences import USUAL_INTERVAL, Series
from mastotherm.io.cohort.names import known_name
from mastotherm.quality.checks import Kind, QualityWarning

MAX_MOTION = 0.3  # radii
_WARMING = 0.3  # °C; with less, the order of the frames does not show


def check_series(series: Series) -> Iterator[QualityWarning]:
    """Notice missing, repeated and shuffled frames, unknown times, and motion."""
    for message in _faults(series):
        yield QualityWarning(Kind.SEQUENCE, message)
    if (motion := max(series.motion)) > MAX_MOTION:
        message = f"she moves by {motion:.1f} breast radii in the sequence, so it may not align."
        yield QualityWarning(Kind.MOTION, message)


def _faults(series: Series) -> Iterator[str]:
    frames, times = series.frames, series.seconds
    if series.assumed and not known_name(PurePosixPath(frames[0].name).name):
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
    if np.ptp(skin) > _WARMING and falls.sum() > np.ptp(skin) / 2 and falls.max() > _WARMING / 2:
        yield "the skin does not warm steadily in the sequence. Its frames may be out of order."
    elif np.ptp(skin) > _WARMING and skin[-1] < skin[0] - _WARMING:
        yield "the skin cools in the sequence. Its frames may be in reverse order."
