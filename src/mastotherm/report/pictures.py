"""Thermograms as small pictures that a page can embed."""

import base64
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from mastotherm.thermogram import Circles, Thermogram, Unit, View

_WIDTH = 400
_PALETTE = cv2.applyColorMap(np.arange(256).astype(np.uint8), cv2.COLORMAP_INFERNO).reshape(256, 3)
#: The palette's colours, cold to warm, for a CSS gradient.
COLOUR_STOPS = ", ".join(f"#{r:02x}{g:02x}{b:02x}" for b, g, r in _PALETTE[::17])


@dataclass(frozen=True, kw_only=True)
class Picture:
    image: str
    patient: str
    visit: str
    view: View
    circles: Circles
    rows: int
    columns: int
    coldest: float
    warmest: float
    unit: Unit
    data_uri: str

    @classmethod
    def of(
        cls,
        thermogram: Thermogram,
        circles: Circles,
        *,
        image: str,
        patient: str,
        visit: str,
        view: View,
    ) -> Self:
        rows, columns = thermogram.values.shape
        size = (_WIDTH, max(1, round(_WIDTH * rows / columns)))
        small = cv2.resize(thermogram.values, size, interpolation=cv2.INTER_AREA)
        # Most of the palette goes to the skin, where the detail is.
        room, warmest = np.percentile(small, (1, 99.9)).tolist()
        coldest = room + (warmest - room) / 4
        levels = np.interp(small, (coldest, warmest), (0, 255)).astype(np.uint8)
        _, jpeg = cv2.imencode(".jpg", _PALETTE[levels], (cv2.IMWRITE_JPEG_QUALITY, 88))
        return cls(
            image=image,
            patient=patient,
            visit=visit,
            view=view,
            circles=circles,
            rows=rows,
            columns=columns,
            coldest=coldest,
            warmest=warmest,
            unit=thermogram.unit,
            data_uri=f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}",
        )
