"""Thermograms and difference maps as small pictures, and the choice of them for a study report."""

import base64
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest
from typing import NamedTuple, Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError, RegionError
from mastotherm.core.types import Circles, Floats, Mask, Side, Thermogram, Unit, View
from mastotherm.evaluation.dataset import Dataset
from mastotherm.evaluation.scores import Scores
from mastotherm.features.small_patch import PER_LEVEL
from mastotherm.features.thermal import difference_map
from mastotherm.io.images.common import nearest_fill
from mastotherm.models.patients import Frame
from mastotherm.pipeline.measuring import Measurement
from mastotherm.pipeline.scanning import read_image
from mastotherm.regions.patches import cut_patches
from mastotherm.regions.rewarming import Rewarming

#: The difference map's palette ends at so many °C either way, for every patient alike.
DIFFERENCE_SPAN = 3
DIFFERENCE_LEVELS = round(DIFFERENCE_SPAN / PER_LEVEL)

Colours = NDArray[np.uint8]  # blue, green and red along the last axis

THUMBNAIL, _WIDTH, _LARGE = 200, 400, 640  # pixels across
_MARGIN = 1.45  # radii
_INFERNO = cv2.COLORMAP_INFERNO
_LEVELS = np.arange(256, dtype=np.uint8)
_HEAT = np.asarray(cv2.applyColorMap(_LEVELS, _INFERNO), np.uint8).reshape(256, 3)
# Purple and orange: told apart by the colour-blind, and neither reads as "cold".
_ANCHORS = np.array([[136, 39, 84], [204, 142, 153], [250, 250, 250], [64, 163, 241], [6, 76, 163]])
_DIVERGING = np.column_stack(
    [np.interp(_LEVELS, np.linspace(0, 255, len(_ANCHORS)), channel) for channel in _ANCHORS.T]
).astype(np.uint8)
_NO_SKIN = 208

_MAX_PICTURES = 12


def _stops(palette: Colours) -> str:
    return ", ".join(f"#{r:02x}{g:02x}{b:02x}" for b, g, r in palette[::17])


#: The palettes' colours, lowest first, for CSS gradients.
HEAT_STOPS, DIFFERENCE_STOPS = _stops(_HEAT), _stops(_DIVERGING)


class Scale(NamedTuple):
    """The values at the two ends of the palette."""

    coldest: float
    warmest: float

    @classmethod
    def of_picture(cls, values: Floats) -> Scale:
        """Give most of the palette to the skin, where the detail is."""
        room, warmest = np.percentile(values[::2, ::2], (1, 99.9)).tolist()
        return cls(room + (warmest - room) / 4, warmest)

    @classmethod
    def of_breasts(cls, pictures: Iterable[tuple[Thermogram, Circles]]) -> Scale:
        """Span the skin of all these breasts, in whole degrees."""
        skin = []
        for thermogram, circles in pictures:
            with suppress(RegionError):
                skin += [p.values[p.mask][::7] for p in cut_patches(thermogram, circles).values()]
        low, high = np.percentile(np.concatenate(skin or [thermogram.values.ravel()]), (0.5, 99))
        return cls(math.floor(low - (high - low) / 8), math.floor(high) + 1)

    @property
    def ticks(self) -> list[tuple[int, float]]:
        """Whole values, each with its place on the colour bar from 0 to 1."""
        span = self.warmest - self.coldest
        step = next((n for n in (1, 2, 5, 10, 20) if span / n <= 10), 50)
        values = range(step * math.ceil(self.coldest / step), int(self.warmest) + 1, step)
        return [(value, (value - self.coldest) / span) for value in values]


@dataclass(frozen=True, kw_only=True)
class Picture:
    """A thermogram as a small JPEG, with its circles and the range of its palette."""

    image: str
    patient: str
    view: View
    circles: Circles
    #: The part that it shows, in the image's pixels: left, top, width and height.
    window: tuple[int, int, int, int]
    scale: Scale
    unit: Unit
    data_uri: str
    #: The data URI of its left − right map, where that was asked for.
    difference: str | None = None

    @classmethod
    def of(cls, measurement: Measurement) -> Self | None:
        """Draw a measured image, or return None if its file has moved away."""
        try:
            return cls.draw(measurement, read_image(measurement.image), width=_WIDTH)
        except ReadError:
            return None

    @classmethod
    def draw(
        cls,
        measurement: Measurement,
        thermogram: Thermogram,
        *,
        width: int,
        window: tuple[int, int, int, int] | None = None,
        scale: Scale | None = None,
    ) -> Self:
        """Draw an image or a part of it, so many pixels wide."""
        rows, columns = thermogram.values.shape
        left, top, across, down = window = window or (0, 0, columns, rows)
        size = (width, max(1, round(width * down / across)))
        method = cv2.INTER_AREA if width < across else cv2.INTER_CUBIC
        part = thermogram.values[top : top + down, left : left + across]
        small = cast(Floats, cv2.resize(part, size, interpolation=method))
        coldest, warmest = scale = scale or Scale.of_picture(small)
        levels = ((small - coldest) * (255 / max(warmest - coldest, 1e-6))).clip(0, 255)
        return cls(
            image=measurement.image.name,
            patient=measurement.image.identity.patient,
            view=measurement.image.view,
            circles=measurement.circles,
            window=window,
            scale=scale,
            unit=thermogram.unit,
            data_uri=_jpeg(cast(Colours, cv2.applyColorMap(levels.astype(np.uint8), _INFERNO))),
        )

    @classmethod
    def of_breasts(cls, measurement: Measurement, thermogram: Thermogram, scale: Scale) -> Self:
        """Draw the breasts and a margin around them, and their difference if there are two."""
        circles, (rows, columns) = measurement.circles, thermogram.values.shape
        centres = np.array([(c.x, c.y) for c in circles.values()])
        reach = _MARGIN * max(circle.radius for circle in circles.values())
        left, top = np.maximum(centres.min(axis=0) - reach, 0).astype(int).tolist()
        right, bottom = (
            np.minimum(centres.max(axis=0) + reach, (columns, rows)).astype(int).tolist()
        )
        window = left, top, right - left, bottom - top
        picture = cls.draw(measurement, thermogram, width=_LARGE, window=window, scale=scale)
        with suppress(RegionError):
            if len(circles) == len(Side):
                return replace(picture, difference=_difference(thermogram, circles))
        return picture


class RateMap(NamedTuple):
    """The initial rate of rewarming in each breast, side by side as in a frontal image."""

    data_uri: str
    scale: Scale

    @classmethod
    def of(cls, fits: Mapping[Side, Rewarming]) -> RateMap:
        """Draw it on one scale."""
        turned = [(fits[s], np.s_[:, :: 1 if s is Side.LEFT else -1]) for s in reversed(list(fits))]
        rates, skin = (
            np.hstack([f.rate[t] for f, t in turned]),
            np.hstack([f.mask[t] for f, t in turned]),
        )
        low, high = np.percentile(rates[skin], (0.5, 99.5)).tolist()
        scale = Scale(low, max(high, 1.5 * low, low + 0.1))
        enlarged = partial(cv2.resize, dsize=None, fx=4, fy=4, interpolation=cv2.INTER_LINEAR)
        levels = np.interp(enlarged(nearest_fill(rates, skin)), scale, (0, 255)).astype(np.uint8)
        return cls(_on_grey(_HEAT[levels], enlarged(skin.astype(np.float32)) > 0.5), scale)


def data_uri(content: bytes, media_type: str) -> str:
    """Return a ``data:`` URI, with which a page embeds the content."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _difference(thermogram: Thermogram, circles: Circles) -> str:
    degrees, skin = difference_map(cut_patches(thermogram, circles))
    levels = np.interp(degrees, (-DIFFERENCE_SPAN, DIFFERENCE_SPAN), (0, 255)).astype(np.uint8)
    return _on_grey(_DIVERGING[levels], skin)


def _on_grey(colours: Colours, skin: Mask) -> str:
    cover = cv2.GaussianBlur(skin.astype(np.float32), (0, 0), 1)[..., None]  # a smooth outline
    return _jpeg((cover * colours + (1 - cover) * _NO_SKIN).astype(np.uint8))


def _jpeg(colours: Colours) -> str:
    _, jpeg = cv2.imencode(".jpg", colours, (cv2.IMWRITE_JPEG_QUALITY, 88))
    return data_uri(jpeg.tobytes(), "image/jpeg")


def study_gallery(held_out: Scores, dataset: Dataset) -> list[Picture]:
    """Draw the errors, the most confident first, and then right decisions if there is room."""
    frames = chain(_errors(held_out), _right_decisions(held_out))
    pictures = (Picture.of(dataset.sources[frame][1]) for frame in frames)
    return list(islice(filter(None, pictures), _MAX_PICTURES))


def _errors(held_out: Scores) -> Iterator[Frame]:
    """Yield the most misleading image of each misclassified patient."""
    labels = held_out.labels
    for index in np.argsort(-abs(held_out.probabilities[0] - labels), kind="stable"):
        if (score := held_out.scores[0][index]).decision != labels[index]:
            worst = abs(np.subtract(score.frames, labels[index])).argmax()
            yield held_out.patients[int(index)].without(score.declined).frames[int(worst)]


def _right_decisions(held_out: Scores) -> Iterator[Frame]:
    """Yield an image of each correctly classified patient: sick and healthy in turn."""
    right = held_out.decisions[0] == held_out.labels
    classes = (np.flatnonzero(right & (held_out.labels == label)) for label in (1, 0))
    in_turn = (index for pair in zip_longest(*classes) for index in pair if index is not None)
    for number, index in enumerate(in_turn):
        frames = (
            held_out.patients[int(index)].without(held_out.scores[0][int(index)].declined).frames
        )
        yield frames[number % len(frames)]
