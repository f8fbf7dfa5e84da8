"""Thermograms and difference maps as small pictures, and the choice of them for a study report."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.errors import ReadError
from mastotherm.core.types import Circles, Thermogram, Unit, View
from mastotherm.evaluation.dataset import Dataset
from mastotherm.evaluation.scores import Scores
from mastotherm.features.thermal import difference_map
from mastotherm.models.patients import Frame
from mastotherm.pipeline.measuring import Measurement
from mastotherm.pipeline.scanning import read_image
from mastotherm.regions.patches import cut_patches

#: The difference map's palette ends at so many °C either way, for every patient alike.
DIFFERENCE_SPAN = 3

Colours = NDArray[np.uint8]  # blue, green and red along the last axis

_WIDTH = 400
_LEVELS = np.arange(256, dtype=np.uint8)
_HEAT = np.asarray(cv2.applyColorMap(_LEVELS, cv2.COLORMAP_INFERNO), np.uint8).reshape(256, 3)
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


@dataclass(frozen=True, kw_only=True)
class Picture:
    """A thermogram as a small JPEG, with its circles and the range of its palette."""

    image: str
    patient: str
    view: View
    circles: Circles
    rows: int
    columns: int
    coldest: float
    warmest: float
    unit: Unit
    data_uri: str
    #: The data URI of its left − right map, where that was asked for.
    difference: str | None = None

    @classmethod
    def of(cls, measurement: Measurement, *, with_difference: bool = False) -> Self | None:
        """Draw a measured image, or return None if its file has moved away."""
        image, circles = measurement.image, measurement.circles
        try:
            thermogram = read_image(image)
        except ReadError:
            return None
        rows, columns = thermogram.values.shape
        size = (_WIDTH, max(1, round(_WIDTH * rows / columns)))
        small = cv2.resize(thermogram.values, size, interpolation=cv2.INTER_AREA)
        # Most of the palette goes to the skin, where the detail is.
        room, warmest = np.percentile(small, (1, 99.9)).tolist()
        coldest = room + (warmest - room) / 4
        levels = np.interp(small, (coldest, warmest), (0, 255)).astype(np.uint8)
        return cls(
            image=image.name,
            patient=image.identity.patient,
            view=image.view,
            circles=circles,
            rows=rows,
            columns=columns,
            coldest=coldest,
            warmest=warmest,
            unit=thermogram.unit,
            data_uri=_jpeg(_HEAT[levels]),
            difference=_difference(thermogram, circles) if with_difference else None,
        )


def data_uri(content: bytes, media_type: str) -> str:
    """Return a ``data:`` URI, with which a page embeds the content."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _difference(thermogram: Thermogram, circles: Circles) -> str:
    degrees, skin = difference_map(cut_patches(thermogram, circles))
    levels = np.interp(degrees, (-DIFFERENCE_SPAN, DIFFERENCE_SPAN), (0, 255)).astype(np.uint8)
    cover = cv2.GaussianBlur(skin.astype(np.float32), (0, 0), 1)[..., None]  # a smooth outline
    return _jpeg((cover * _DIVERGING[levels] + (1 - cover) * _NO_SKIN).astype(np.uint8))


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
