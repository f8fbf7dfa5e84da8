"""Raw values, so that a page can recolour them and read temperatures by itself."""

import cv2
from fastapi import Response

from mastotherm.core.types import Floats

_THUMBNAIL = 320  # pixels along the longer edge


def as_pixels(values: Floats, *, small: bool) -> Response:
    """Return float32 values as a response, shrunk to a thumbnail if ``small``."""
    scale = min(1, _THUMBNAIL / max(values.shape)) if small else 1
    size = [max(1, round(edge * scale)) for edge in reversed(values.shape)]
    return Response(
        cv2.resize(values, size, interpolation=cv2.INTER_AREA).astype("<f4").tobytes(),
        media_type="application/octet-stream",
        headers={"X-Columns": str(size[0])},
    )
