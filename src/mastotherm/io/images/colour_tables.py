"""The colours of the known palettes, coldest first. `docs/renders.md` gives each one's source."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
lazy from matplotlib import colormaps

from mastotherm.core.types import Floats
from mastotherm.io.images import flir

#: A name, and 256 colours in RGB.
Palette = tuple[str, Floats]

_MATPLOTLIB = ("jet", "turbo", "rainbow", "inferno", "magma", "plasma", "viridis", "hot", "afmhot")
# Evenly spaced colours as FLIR's cameras store them: Y, Cr and Cb.
_FLIR = {
    "Rainbow": (
        "197a9f 1979a1 276fa6 3665ac 3e5fb2 445ab6 4e53be 564dc0 5e47c1 6444ba 6a43a6 "
        "6d468e 7b5864 88654a 987437 a5812b b18c24 b59523 b79a23 b4a227 aeac2e a4b436 "
        "98bd41 80ce54 6cdb67 64df70 64de76 76d175 8cc26f a2b56d b5a86b cb976d da8d71"
    ),
    "Iron": (
        "10658c 1e7fa9 2c94b7 39a6ba 47b3b3 55bda4 63c390 70c679 7ec660 8bc449 99bf36 "
        "a6b728 b4ae21 c2a325 d09634 dd8853 eb7982"
    ),
    "Rainbow HC": ("108080 62d5c3 1f75c3 9a1ba2 386369 bf9018 2fb56e 64ca67 e6827f"),
    "Lava": (
        "108080 4b6aae 544fab 5d489e 644392 549a95 53bb7d 54cf6c 71d95a 82cd3e a7b229 bfa01b eb8080"
    ),
    "Arctic": (
        "1f75c1 2372d1 286fe2 2f6aed 4659df 604cd0 7a40c0 9535b0 b029a0 ae329b a34195 "
        "965290 87618a 777086 687e81 6a8b76 6f976b 74a360 79b055 7ebc4b 83c840 90c236 "
        "a0b72d afab24 bfa01b c89930 d29244 db8c58 e4856d"
    ),
}
# Evenly spaced colours in RGB.
_RAMPS = {
    "five-step rainbow": "000000 0000ff 008000 ffff00 f51941 ffffff",
    "six-step rainbow": "000000 0000ff 00ffff 00ff00 ffff00 ff0000 ffffff",
}
_PALETTE_INFO, _FIRST_COLOUR = 0x22, 0x70  # FLIR's record; its first byte counts the colours
NAMES = (*(f"FLIR {name}" for name in _FLIR), *_RAMPS, *_MATPLOTLIB)
RAINBOWS = ("FLIR Rainbow", *_RAMPS)


def palette(name: str, stops: NDArray[Any]) -> Palette:
    """Return the palette that runs through evenly spaced RGB colours."""
    levels, at = np.linspace(0, 1, 256), np.linspace(0, 1, len(stops))
    colours = np.column_stack([np.interp(levels, at, channel) for channel in stops.T])
    return name, colours.clip(0, 255).astype(np.float32)


def flir_palettes(name: str, stops: NDArray[Any]) -> list[Palette]:
    """Return both renderings of Y, Cr and Cb: as a JPEG's full range, and as video's 16 to 235."""
    centred = stops.astype(np.float32) - (0, 128, 128)
    video = (centred - (16, 0, 0)) * (255 / 219, 255 / 224, 255 / 224)
    to_rgb = np.array([[1, 1, 1], [1.402, -0.714, 0], [0, -0.344, 1.772]])
    return [palette(name, each @ to_rgb) for each in (centred, video)]


def carried_palettes(segments: Iterable[tuple[str, bytes]]) -> list[Palette]:
    """Return the palette in the FLIR data of a JPEG's application segments, if there is one."""
    data = b"".join(part[8:] for name, part in segments if (name, part[:5]) == ("APP1", b"FLIR\0"))
    record = data and data[flir.directory_at(data, 0)[0].get(_PALETTE_INFO, slice(0))]
    stops = record[_FIRST_COLOUR:][: 3 * int.from_bytes(record[:1])]
    if not stops or len(stops) % 3:
        return []
    return flir_palettes("FLIR metadata", np.frombuffer(stops, np.uint8).reshape(-1, 3))


@cache
def known_palettes() -> list[Palette]:
    """Return every palette that is recognised by its colours alone."""
    levels = np.arange(256, dtype=np.uint8)
    return [
        *(each for name in _FLIR for each in flir_palettes(f"FLIR {name}", _stops(_FLIR[name]))),
        *(palette(name, _stops(stops)) for name, stops in _RAMPS.items()),
        *(palette(name, colormaps[name](levels)[:, :3] * 255) for name in _MATPLOTLIB),
        *(  # OpenCV's differ from Matplotlib's
            palette(name, cv2.applyColorMap(levels[:, None], code)[:, 0, ::-1])
            for name, code in (("jet", cv2.COLORMAP_JET), ("hot", cv2.COLORMAP_HOT))
        ),
    ]


def _stops(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, 3)
