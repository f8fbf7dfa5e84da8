"""Plain arrays and JSON in one `.npz` archive: safe to open, whatever the library versions."""

import hashlib
import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]

_FACTS = "facts.json"


def pack(facts: Mapping[str, Any], arrays: Arrays) -> bytes:
    text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **{_FACTS: text, **arrays})
    return file.getvalue()


def unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop(_FACTS).tobytes()), arrays


def nested(parts: Mapping[str, Arrays]) -> Arrays:
    """Several parts' arrays, each under ``part/name``."""
    return {f"{part}/{name}": array for part in parts for name, array in parts[part].items()}


def under(part: str, arrays: Arrays) -> Arrays:
    """One part's arrays again."""
    prefix = f"{part}/"
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def fingerprint(*parts: object) -> str:
    """A short hash of arrays' contents and of other things' text."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
            part = part.shape
        digest.update(f"{part}\0".encode())
    return digest.hexdigest()[:32]
