"""Reading text, and writing results so that no half-written file passes for a whole one."""

import os
import uuid
from pathlib import Path

import charset_normalizer

from mastotherm.errors import ReadError, StorageError

PathLike = str | os.PathLike[str]


def decode(data: bytes) -> str:
    """Text in the encodings that Windows, spreadsheets and cameras save."""
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if match is None:
        raise ReadError("it is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


def kept(path: Path) -> StorageError:
    """The refusal to let a slip in ``--out`` cost the user a file."""
    return StorageError(f"{path} holds something else, so it is kept. Choose another name.")


def write(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
