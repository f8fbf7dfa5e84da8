"""SQLite notices a broken structure, but not a broken value. These do."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec
import xxhash

from mastotherm.archive import UNSOUND

Kind = TypeVar("Kind")


@contextmanager
def noticing_damage() -> Iterator[None]:
    """Around code that interprets stored values, and does nothing else."""
    try:
        yield
    except UNSOUND as error:
        raise sqlite3.DatabaseError(error) from None


def to_json(record: object) -> str:
    return json.dumps(msgspec.to_builtins(record, enc_hook=float))


def from_json(text: str, kind: type[Kind]) -> Kind:
    """With every field's type checked."""
    return msgspec.convert(json.loads(text), kind)


def checksum(key: str, value: object) -> int:
    content = value if isinstance(value, bytes) else repr(value).encode()
    return xxhash.xxh32_intdigest(key.encode() + content)
