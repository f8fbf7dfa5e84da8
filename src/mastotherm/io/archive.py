"""Plain arrays and JSON in one `.npz` archive: safe to open, whatever the library versions."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]

#: What may be raised where an archive, or what it holds, is not as it should be.
UNSOUND = (
    *(zipfile.BadZipFile, zlib.error, EOFError, MemoryError, SyntaxError, TokenError),
    *(ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)

_FACTS = "facts.json"
_MAX_ARRAYS = 10_000
# Real arrays shrink less than tenfold. One that is built to exhaust memory shrinks a thousandfold.
_MAX_SHRINKING, _HARMLESS = 30, 64 * 2**20


def pack(facts: Mapping[str, Any], arrays: Arrays) -> bytes:
    """Return an archive of the arrays, with the facts as JSON."""
    text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **{_FACTS: text, **arrays})
    return file.getvalue()


def unpack(data: bytes | Path) -> tuple[dict[str, Any], Arrays]:
    """Return an archive's facts and arrays. A bad one raises one of `UNSOUND`."""
    with (
        io.BytesIO(data) if isinstance(data, bytes) else data.open("rb") as file,
        zipfile.ZipFile(file) as archive,
    ):
        members, most = archive.infolist(), _HARMLESS + _MAX_SHRINKING * file.seek(0, io.SEEK_END)
        if len(members) > _MAX_ARRAYS or sum(each.file_size for each in members) > most:
            raise ValueError("it would unpack to far more than it should")
        arrays = {each.filename.removesuffix(".npy"): _array(archive, each) for each in members}
    return json.loads(arrays.pop(_FACTS).tobytes()), arrays


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    # With other kinds of compression, zipfile does not stop at the stated size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{member.filename} is compressed in an unknown way")
    with archive.open(member) as file:
        array: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
    if array.dtype.kind not in "buif":
        raise ValueError(f"{member.filename} does not hold numbers")
    return array


def nested(parts: Mapping[str, Arrays]) -> Arrays:
    """Return the arrays of several parts, each named ``part/name``."""
    return {f"{part}/{name}": array for part in parts for name, array in parts[part].items()}


def under(part: str, arrays: Arrays) -> Arrays:
    """Return the arrays of one part, without the prefix that `nested` gave them."""
    prefix = f"{part}/"
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
