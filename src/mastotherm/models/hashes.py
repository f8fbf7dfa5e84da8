"""Knowing a training image again, without keeping it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mastotherm.core.exams import SIGNATURE_SHAPE
from mastotherm.quality.duplicates import BITS, Hashes, hashes_of

# Two hashes differ in angle / π of their bits. This angle is a correlation of 0.8.
_MOST_DIFFERENT = BITS * math.acos(0.8) / math.pi


@dataclass(frozen=True, eq=False)
class TrainingHashes:
    """For each training image, on which side of 512 fixed planes its signature lies."""

    hashes: Hashes

    def __post_init__(self) -> None:
        if self.hashes.dtype != np.uint64 or self.hashes.shape[1:] != (BITS // 64,):
            raise ValueError("the training images' hashes have the wrong shape or type")

    @classmethod
    def of(cls, signatures: Sequence[bytes]) -> Self:
        """Hash the training images' signatures."""
        return cls(np.unique(hashes_of(signatures)[0], axis=0))  # sorted, so no order shows

    def recognise(self, signatures: Sequence[bytes]) -> list[bool]:
        """Tell for each if it is a training image, also re-saved, mirrored or a frame later."""
        blank = bytes(math.prod(SIGNATURE_SHAPE))  # for an unreadable file
        both = np.stack(hashes_of([each or blank for each in signatures]), axis=1)
        different = (np.bitwise_count(self.hashes[:, None] ^ own).sum(axis=-1) for own in both)
        near = ((bits <= _MOST_DIFFERENT).any() for bits in different)
        return [bool(own.any() and is_near) for own, is_near in zip(both, near, strict=True)]
