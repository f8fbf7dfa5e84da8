"""Hashes of data and of code. Every cache key is made of these, and none is typed in."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

#: Each part of the package imports only from the parts before it. A test enforces this.
LAYERS = (
    *("core", "io", "regions", "quality", "features", "pipeline", "statistics"),
    *("thermometry", "models", "evaluation", "report", "study", "synthetic", "web", "cli"),
)


def fingerprint(*parts: object) -> str:
    """Return a short hash of the contents of arrays, and of the text of other values."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
            part = part.shape
        digest.update(f"{part}\0".encode())
    return digest.hexdigest()[:32]


@cache
def code_key(layer: str) -> str:
    """Return a hash of the source of a layer and of every layer that it may import."""
    paths = (Path(__file__).parents[1] / layer).rglob("*.py")
    sources = sorted(path.read_text("utf-8") for path in paths)
    index = LAYERS.index(layer)
    return fingerprint(code_key(LAYERS[index - 1]) if index else "", *sources)


def is_cacheable(step: object) -> bool:
    """Tell whether `code_key` covers a step's code. A user's class may depend on anything."""
    is_ours = type(step).__module__.startswith("mastotherm.")
    return is_ours and not getattr(step, "runs_foreign_code", False)
