"""The parts of using a pretrained network that need no PyTorch: checks, files and input."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
lazy from huggingface_hub import snapshot_download
lazy from huggingface_hub.utils import disable_progress_bars

from mastotherm.core.errors import MastothermError, ReadError
from mastotherm.core.types import Floats

#: All that is ever downloaded or read: no code and no pickles.
FILES = ("config.json", "preprocessor_config.json", "model.safetensors", "model-*.safetensors")

MIN_SPREAD = 1.5  # °C; above the standard deviation of most pairs of breasts
_BLACK_TO_WHITE = 4  # spreads; this gives about a photograph's contrast


def check_network(network: str) -> None:
    """Raise an error for a bad name or a missing extra, without importing or downloading."""
    if not isinstance(network, str) or not network.strip():
        raise ValueError(f"network must be a Hugging Face name or a folder, not {network!r}.")
    if missing := [name for name in ("torch", "transformers") if not find_spec(name)]:
        raise MastothermError(
            f"networks need {' and '.join(missing)}.\n"
            'Install the extra: pip install "mastotherm[deep]"'
        )


def network_folder(network: str) -> Path:
    """Return the folder of that name or, if there is none, download it from Hugging Face."""
    folder = Path(network).expanduser()
    return folder.resolve() if folder.is_dir() else _download(network)


@cache
def _download(name: str) -> Path:
    try:
        with disable_progress_bars():
            return Path(snapshot_download(name, allow_patterns=list(FILES)))
    except Exception as error:  # the client lets its HTTP library's own errors through
        raise ReadError(
            f"it is not a folder, and Hugging Face did not supply it ({type(error).__name__}).\n"
            "Check the name and the connection."
        ) from None


def shades(breasts: Floats) -> Floats:
    """Scale one image's (breast, row, column) temperatures to grey: 0 is black and 1 white.

    The breasts share one median, so a camera's offset cancels and the contrast between them stays.
    A degree is always the same step unless they spread widely, as grey levels do.

    >>> shades(np.float32([[[32, 33]], [[33, 34.5]]])).round(2)
    array([[[0.33, 0.5 ]],
    <BLANKLINE>
           [[0.5 , 0.75]]], dtype=float32)
    """
    spread = max(MIN_SPREAD, float(breasts.std(dtype=np.float64)))
    centred = (breasts - np.median(breasts)) / (_BLACK_TO_WHITE * spread)
    return np.asarray(0.5 + centred, np.float32)
