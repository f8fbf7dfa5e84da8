"""Knowing a training image again, without keeping it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mastotherm.quality.duplicates import BITS, Hashes, Signatures, hashes_of

# Two hashes differ in angle / π of their bits. This angle is a correlation of 0.8.
_MOST_DIFFERENT = BITS * math.acos(0.8) / math.pi


@dataclass(frozen=True, eq=False)
class Memory:
    """For each training image, on which side of 512 fixed planes its signature lies."""

    hashes: Hashes

    def __post_init__(self) -> None:
        if self.hashes.dtype != np.uint64 or self.hashes.shape[1:] != (BITS // 64,):
            raise ValueError("the training images' hashes have the wrong shape or type")

    @classmethod
    def of(cls, signatures: Signatures) -> Self:
        return cls(np.unique(hashes_of(signatures)[0], axis=0))  # sorted, so no order shows

    def recognises(self, signature: bytes) -> bool:
        """Also when it was re-saved, resized or mirrored, or is the next frame of the same pose."""
        own = np.vstack(hashes_of([signature]))
        different = np.bitwise_count(self.hashes[:, None] ^ own).sum(axis=-1)
        return bool(own.any() and (different <= _MOST_DIFFERENT).any())
