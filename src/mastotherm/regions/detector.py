"""The shipped convolutional networks, which detect the view and the breasts. They run on NumPy."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from statistics import fmean
from typing import Any, Self, cast

import cv2
import numpy as np

from mastotherm.core.detection import Detection
from mastotherm.core.fingerprints import fingerprint
from mastotherm.core.types import Circle, Floats, Thermogram, View
from mastotherm.io.archive import Arrays, nested, under, unpack
from mastotherm.regions.absence import compare_contours
from mastotherm.regions.skin import hundredths, skin_threshold

ROWS, COLUMNS = 72, 96
#: Each 3 × 3 convolution's channels, stride and dilation.
LAYERS = ((16, 2, 1), (32, 2, 1), (32, 1, 1), (64, 2, 1), (64, 1, 1), (64, 1, 2), (64, 1, 1))
CELL = 8  # pixels that one cell of the last layer stands for
USUAL_RADIUS = 14  # pixels
#: The whole picture's outputs: each view, then these two.
NO_TORSO, INCOMPLETE = len(View), len(View) + 1

_ROW, _COLUMN = np.indices((ROWS // CELL, COLUMNS // CELL), np.float32)
CELL_CENTRES = (np.stack([_COLUMN, _ROW], axis=-1).reshape(-1, 2) + 0.5) * CELL - 0.5

Window = tuple[slice, slice]

WEIGHTS_FILE = "locator.npz"

_SMALL_RADIUS = 11  # pixels of the network's frame
_MIN_ZOOM, _FULL_ZOOM = 1.25, 1.5
_LARGEST_WEIGHT = 16
_LARGEST_LOG_RADIUS = 8  # far beyond any picture, but it keeps the arithmetic finite
_MIRRORED = [*(list(View).index(view.mirrored) for view in View), NO_TORSO]


def prepare(values: Floats) -> tuple[Floats, float]:
    """Return the picture centred on the network's frame, and its pixels per frame pixel.

    One channel is its warmth from 0 to 1, and one its fine detail, so no unit or range matters.
    """
    scale = max(values.shape[0] / ROWS, values.shape[1] / COLUMNS)
    top, left = (
        min(round((whole - own / scale) / 2), whole // 2 - 1)
        for own, whole in zip(values.shape, (ROWS, COLUMNS), strict=True)
    )
    size = (COLUMNS - 2 * left, ROWS - 2 * top)
    small = cast(Floats, cv2.resize(values, size, interpolation=cv2.INTER_AREA))
    ordered = np.sort(small, axis=None)
    cold, warm = ordered[ordered.size // 50], ordered[-1 - ordered.size // 100]
    warmth = np.clip((small - cold) / max(warm - cold, np.float32(1e-6)), 0, 1.2)
    detail = warmth - cv2.GaussianBlur(warmth, (0, 0), 2)
    usual = np.median(abs(detail[warmth >= warmth.mean()])) + np.float32(0.002)
    frame = np.zeros((ROWS, COLUMNS, 2), np.float32)
    channels = [warmth, np.tanh(detail / (4 * usual))]
    frame[top : ROWS - top, left : COLUMNS - left] = np.dstack(channels)
    return frame, scale


def forward(weights: Arrays, frames: Floats) -> tuple[Floats, Floats]:
    """Return each frame's logits, and its left and right breast as (x, y, log radius)."""
    maps = frames
    for number, (_, stride, dilation) in enumerate(LAYERS):
        filtered = _convolve(maps, weights[f"kernel{number}"], stride, dilation)
        filtered += weights[f"bias{number}"]
        flat = filtered.reshape(1, -1)
        cv2.threshold(flat, 0, 0, cv2.THRESH_TOZERO, flat)  # NumPy's maximum takes 5 times as long
        maps = maps + filtered if maps.shape == filtered.shape else filtered
    cells = maps.reshape(len(frames), -1, maps.shape[-1])
    pooled = np.concatenate([cells.mean(axis=1), cells.max(axis=1)], axis=1)
    # Every cell proposes a circle for each breast, and says how much it should count.
    votes = (cells @ weights["votes"] + weights["votes_bias"]).reshape(*cells.shape[:2], 2, 4)
    centres = CELL_CENTRES[:, None] + CELL * votes[..., 1:3]
    proposals = np.concatenate([centres, votes[..., 3:] + np.log(USUAL_RADIUS)], axis=-1)
    circles = (_softmax(votes[..., :1], axis=1) * proposals).sum(axis=1)
    return pooled @ weights["logits"] + weights["logits_bias"], circles


def _softmax(logits: Floats, axis: int) -> Floats:
    shares: Floats = np.exp(logits - logits.max(axis=axis, keepdims=True))
    shares /= shares.sum(axis=axis, keepdims=True)
    return shares


def _convolve(maps: Floats, kernel: Floats, stride: int, dilation: int) -> Floats:
    """Convolve as one matrix product. The kernel's rows run over (row, column, channel)."""
    frames, rows, columns, channels = maps.shape
    padded = np.zeros((frames, rows + 2 * dilation, columns + 2 * dilation, channels), np.float32)
    padded[:, dilation:-dilation, dilation:-dilation] = maps
    # As `sliding_window_view` gives, whose checks cost as much as a small product does.
    across_frames, down, across, depth = padded.strides
    shape = frames, -(-rows // stride), -(-columns // stride), 3, 3, channels
    steps = across_frames, stride * down, stride * across, dilation * down, dilation * across, depth
    taken = np.ndarray(shape, np.float32, padded, strides=steps)
    return cast(Floats, (taken.reshape(-1, len(kernel)) @ kernel).reshape(*taken.shape[:3], -1))


@dataclass(frozen=True, eq=False)
class Detector:
    """Small networks that find the view and the breasts. Their answers are averaged."""

    members: Sequence[Arrays]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild a detector from its `arrays`. Those of format 1 also hold hashes, unused."""
        weights = {name: arrays[name].astype(np.float32) for name in arrays if "unseen" not in name}
        members = sorted({name.partition("/")[0] for name in weights})
        return cls([under(member, weights) for member in members])

    @classmethod
    def restore(cls, arrays: Arrays) -> Detector:
        """Rebuild and check a detector from a file. Return the shipped one if they are equal."""
        own, usual = cls.from_arrays(arrays), shipped().members[0]
        for member in own.members:
            if {name: member[name].shape for name in member} != {n: usual[n].shape for n in usual}:
                raise ValueError("a network's weights have the wrong shapes")
            if any(abs(weights).max() > _LARGEST_WEIGHT for weights in member.values()):
                raise ValueError("a network's weights are out of range")
        return shipped() if own.key == shipped().key else own

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the shipped one by name: workers have it, and need not get its megabytes."""
        return (shipped, ()) if self.key == shipped().key else (Detector, (self.members,))

    def arrays(self) -> Arrays:
        """Return the weights, at half precision."""
        weights = nested({str(number): member for number, member in enumerate(self.members)})
        return {name: each.astype(np.float16) for name, each in weights.items()}

    @cached_property
    def key(self) -> str:
        """A hash of the weights."""
        return fingerprint(*(member[name] for member in self.members for name in sorted(member)))

    def detect(self, thermogram: Thermogram) -> Detection:
        """Find the view and the breasts, and judge whether a frontal view lacks one."""
        values = hundredths(thermogram.values)
        threshold = skin_threshold(values, thermogram.unit)
        found = self._locate(values, threshold)
        if not (found.torso and found.view is View.FRONTAL):
            return found
        contours = compare_contours(
            values, threshold, [Circle(*each) for each in found.breasts], found.network_odds
        )
        return replace(found, incomplete=round(contours.absence, 4))

    def _locate(self, values: Floats, threshold: float) -> Detection:
        """Run the networks on the picture. If the torso is small, run again on that part."""
        whole = self._detect_in(values, threshold, np.s_[0:, 0:])
        window, share = _zoom_window(whole, values.shape)
        if not (whole.torso and share):
            return whole
        closer = self._detect_in(values, threshold, window)
        # The second pass takes over gradually, so that no small change makes a circle jump.
        breasts = np.average([whole.breasts, closer.breasts], 0, (1 - share, share)).round(1)
        return replace(closer, breasts=breasts.tolist()) if closer.torso else whole

    def _detect_in(self, values: Floats, threshold: float, window: Window) -> Detection:
        """Run each member on the window and on its mirror image, and average the results."""
        frame, scale = prepare(values[window])
        frames = np.array([frame, frame[:, ::-1]])
        outputs = [forward(member, frames) for member in self.members]
        logits, circles = map(np.array, zip(*outputs, strict=True))
        classes = _softmax(logits[..., :INCOMPLETE], axis=-1)
        classes[:, 1] = classes[:, 1][:, _MIRRORED]
        circles[..., :2] -= (np.array([COLUMNS, ROWS]) - 1) / 2
        circles[:, 1] = circles[:, 1, ::-1] * (-1, 1, 1)
        circles[..., 2] = np.exp(circles[..., 2].clip(0, _LARGEST_LOG_RADIUS))
        rows, columns = values[window].shape
        x, y = window[1].start + (columns - 1) / 2, window[0].start + (rows - 1) / 2
        guesses = (circles.reshape(-1, 2, 3).astype(float) * scale + (x, y, 0)).transpose(1, 0, 2)
        breasts = [Circle(*each.mean(axis=0).round(1).tolist()) for each in guesses]
        return Detection(
            key=self.key,
            probabilities=classes.mean(axis=(0, 1), dtype=float).round(4).tolist(),
            incomplete=0.0,
            network_odds=round(float(logits[..., INCOMPLETE].mean()), 3),
            breasts=[astuple(circle) for circle in breasts],
            agreement=[
                round(fmean(circle.dice(Circle(*guess)) for guess in each.tolist()), 4)
                for circle, each in zip(breasts, guesses, strict=True)
            ],
            skin=[_skin_share(values, threshold, circle) for circle in breasts],
        )


def _zoom_window(detection: Detection, shape: tuple[int, ...]) -> tuple[Window, float]:
    """Return a window that shows the breasts at a usual size, and the weight of its detection."""
    x, y, radius = np.mean([astuple(c) for c in detection.circles(detection.view).values()], axis=0)
    rows = min(shape[0], math.ceil(radius * ROWS / _SMALL_RADIUS))
    columns = min(shape[1], math.ceil(rows * COLUMNS / ROWS))
    zoom = max(shape[0] / ROWS, shape[1] / COLUMNS) * ROWS / max(rows, 1)
    top = round(np.clip(y - 0.55 * rows, 0, shape[0] - rows))
    left = round(np.clip(x - columns / 2, 0, shape[1] - columns))
    share = float(np.interp(zoom, (_MIN_ZOOM, _FULL_ZOOM), (0, 1)))
    return (slice(top, top + rows), slice(left, left + columns)), share


def _skin_share(values: Floats, threshold: float, circle: Circle) -> float:
    """Return the share of skin in the middle of a circle, where the room never reaches."""
    top, bottom, left, right = (
        max(0, round(centre + half * circle.radius))
        for centre in (circle.y, circle.x)
        for half in (-0.5, 0.5)
    )
    middle = values[top:bottom, left:right]
    return round(np.count_nonzero(middle > threshold) / max(1, middle.size), 2)


@cache
def shipped() -> Detector:
    """Return the detector that comes with the package."""
    return Detector.from_arrays(unpack(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())[1])
