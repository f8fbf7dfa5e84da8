"""A pretrained vision network, ready to run. This imports PyTorch, so import it lazily."""

import hashlib
import inspect
import json
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.torch import load_file

from mastotherm.core.errors import MastothermError, ReadError, concerning, name_some
from mastotherm.core.fingerprints import fingerprint
from mastotherm.core.types import Floats
from mastotherm.features.deep.networks import FILES, network_folder

DEVICE = (
    "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
)
SIZE = 224  # pixels a side, as nearly all such networks were trained

_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


@dataclass(frozen=True, kw_only=True, eq=False)
class Backbone:
    """A loaded network, with the normalisation of its input and a hash of its files."""

    model: torch.nn.Module
    #: The three channels' means, then their standard deviations, in its training pictures.
    colours: Floats
    #: A hash of its files' content.
    digest: str

    @cached_property
    def width(self) -> int:
        """How many numbers describe a picture."""
        return int(self.embed(np.zeros((1, SIZE, SIZE), np.float32)).size)

    def embed(self, pictures: Floats) -> Floats:
        """Return the last layer's mean for each picture, not a pooler's: some are untrained."""
        resizes = "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        options = {"interpolate_pos_encoding": True} if resizes else {}
        with repeatable(), torch.no_grad():
            last = self.model(channels(pictures, self.colours), **options).last_hidden_state
            means = last.mean((2, 3) if last.ndim == 4 else 1)  # of a CNN's maps, or of tokens
        return np.asarray(means.cpu().numpy())


def channels(pictures: Floats, colours: Floats) -> torch.Tensor:
    """Turn grey (picture, row, column) arrays into a tensor with three normalised channels."""
    mean, deviation = colours[..., None, None]
    return torch.tensor((pictures[:, None] - mean) / deviation, dtype=torch.float32, device=DEVICE)


@contextmanager
def repeatable() -> Iterator[None]:
    """Make PyTorch's sums round alike in every run.

    A CPU uses one thread, and workers use the other cores. A GPU adds in a fixed order, and in
    full precision: by default, CUDA rounds a convolution's input to three digits.
    """
    cudnn, threads = torch.backends.cudnn, torch.get_num_threads()
    before = cudnn.benchmark, cudnn.deterministic, cudnn.conv.fp32_precision
    torch.set_num_threads(1)
    cudnn.benchmark, cudnn.deterministic, cudnn.conv.fp32_precision = False, True, "ieee"
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        cudnn.benchmark, cudnn.deterministic, cudnn.conv.fp32_precision = before


def load_backbone(network: str) -> Backbone:
    """Load a network by Hugging Face name or folder. It is read again only if its files change."""
    with concerning(f"network {network}"):
        folder = network_folder(network)
        files = sorted(file for pattern in FILES for file in folder.glob(pattern))
        if folder / "config.json" not in files or ".safetensors" not in {f.suffix for f in files}:
            raise ReadError(
                "it must hold config.json and model.safetensors, as save_pretrained writes them. "
                "Weights in other formats are not read."
            )
        stamps = tuple((file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        return _load(folder, tuple(files), stamps)


@lru_cache(maxsize=2)
def _load(folder: Path, files: Sequence[Path], _stamps: object) -> Backbone:
    try:
        model = _model(folder, files)
        backbone = Backbone(model=model, colours=_colours(folder), digest=_digest(files))
        _ = backbone.width  # a trial run, so that an unfit network fails here
    except MastothermError:
        raise
    except Exception as error:  # each architecture fails in its own way
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise ReadError(f"it cannot be run as an image network ({reason}).") from None
    return backbone


def _model(folder: Path, files: Sequence[Path]) -> torch.nn.Module:
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    architecture = transformers.MODEL_MAPPING[type(config)]
    if architecture.main_input_name != "pixel_values":
        raise ReadError(f"it is a {config.model_type} model, which does not describe images.")
    # Left to find the weights, transformers would follow a config or an index to a pickle.
    shards = [load_file(file) for file in files if file.suffix == ".safetensors"]
    with _quiet():
        model, loading = architecture.from_pretrained(
            None,
            config=config,
            state_dict=dict(ChainMap(*shards)),
            attn_implementation="eager",  # or else its config could name a kernel to download
            dtype=torch.float32,
            output_loading_info=True,
        )
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
        raise ReadError(f"it lacks the weights {name_some(missing, most=2)}.")
    return model.eval().requires_grad_(False).to(DEVICE)


def _colours(folder: Path) -> Floats:
    file = folder / "preprocessor_config.json"
    stated = json.loads(file.read_bytes()) if file.exists() else {}
    rows = [np.broadcast_to(stated.get(name) or usual, 3) for name, usual in _IMAGENET.items()]
    return np.array(rows, np.float32)


def _digest(files: Sequence[Path]) -> str:
    digests = []
    for file in files:
        with file.open("rb") as content:
            digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    return fingerprint(*digests)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the progress bar of loading, and its report of unused classifier weights."""
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
