"""Knowing a training image again, without keeping it."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mastotherm.quality.duplicates import mirrored, patterns_of
from mastotherm.thermogram import Floats

_BITS = 512
# Two hashes differ in angle / π of their bits. This angle is a correlation of 0.8.
_MOST_DIFFERENT = _BITS * math.acos(0.8) / math.pi


@dataclass(frozen=True, eq=False)
class Memory:
    """For each training image, on which side of 512 fixed planes its signature lies."""

    hashes: NDArray[np.uint64]

    def __post_init__(self) -> None:
        if self.hashes.dtype != np.uint64 or self.hashes.shape[1:] != (_BITS // 64,):
            raise ValueError("the training images' hashes have the wrong shape or type")

    @classmethod
    def of(cls, signatures: Sequence[bytes]) -> Self:
        return cls(np.unique(_hashes(patterns_of(signatures)), axis=0))  # sorted, so no order shows

    def recognises(self, signature: bytes) -> bool:
        """Also when it was re-saved, resized or mirrored, or is the next frame of the same pose."""
        pattern = patterns_of([signature])
        own = _hashes(np.vstack([pattern, mirrored(pattern)]))
        different = np.bitwise_count(self.hashes[:, None] ^ own).sum(axis=-1)
        return bool(pattern.any() and (different <= _MOST_DIFFERENT).any())


def _hashes(patterns: Floats) -> NDArray[np.uint64]:
    sides = patterns @ _planes(patterns.shape[1]) > 0
    return np.packbits(sides, axis=1).view("<u8")


@cache
def _planes(size: int) -> Floats:
    """From a hash function, since NumPy does not promise the same random numbers for ever."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_256().digest(size * _BITS // 8), np.uint8))
    return np.asarray(bits.reshape(size, _BITS) - np.float32(0.5))
