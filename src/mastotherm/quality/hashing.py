"""Short hashes of patterns, which are the closer the better the patterns correlate."""

import hashlib
import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mastotherm.core.bits import bit_count
from mastotherm.core.kernels import kernel
from mastotherm.core.types import Floats

BITS = 512  # in a hash; two hashes differ in about arccos(correlation) / π of them
WORDS = BITS // 64
BLOCK = 512  # handled at a time, which bounds memory

Hashes = NDArray[np.uint64]


def patterns_of(signatures: Sequence[bytes], shape: tuple[int, int]) -> Floats:
    """Return a pattern for each signature, such that the product of two is their correlation.

    An empty signature gives a blank pattern, whose hash is 0.
    """
    size = math.prod(shape)
    joined = b"".join(each or bytes(size) for each in signatures)
    unit = np.frombuffer(joined, np.int8).reshape(-1, size).astype(np.float32)
    unit -= unit.mean(axis=1, keepdims=True)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1)
    return unit.reshape(-1, *shape)


def hashed(patterns: Floats) -> Hashes:
    """Tell for each pattern on which side of some fixed random planes it lies."""
    size = math.prod(patterns.shape[1:])
    return np.packbits(patterns.reshape(-1, size) @ _planes(size) > 0, axis=1).view("<u8")


def hashes_of(signatures: Sequence[bytes], shape: tuple[int, int], turn: int = 1) -> Hashes:
    """Hash each signature, or with a ``turn`` of −1 its mirror image."""
    hashes = np.empty((len(signatures), WORDS), np.uint64)
    for start in range(0, len(signatures), BLOCK):
        block = slice(start, start + BLOCK)
        hashes[block] = hashed(patterns_of(signatures[block], shape)[..., ::turn])
    return hashes


def bits_apart(hashes: Hashes, versions: Hashes) -> NDArray[np.uint16]:
    """Return in how many bits each version (a row) differs from each hash (a column)."""
    words = np.ascontiguousarray(hashes.T)
    return np.asarray(np.bitwise_count(words ^ versions[..., None]).sum(axis=1, dtype=np.uint16))


def templates_of(hashes: Hashes, shape: tuple[int, int]) -> Floats:
    """Return for each hash a pattern that is mostly noise, but enough to align another with."""
    return (_sides(hashes) @ _planes(math.prod(shape)).T).reshape(-1, *shape)


def estimated_correlation(pattern: Floats, other: Hashes) -> float:
    """Estimate a pattern's correlation with a hashed one, to ±0.04 at 0.55 and ±0.02 at 0.85.

    A plane counts by the pattern's distance from it, since the near ones agree only by chance.
    """
    distances = pattern.ravel() @ _planes(pattern.size)
    return float(distances @ _sides(other) / abs(distances).sum())


def _sides(hashes: Hashes) -> Floats:
    return np.unpackbits(hashes.astype("<u8").view(np.uint8), axis=-1) * np.float32(2) - 1


@cache
def _planes(size: int) -> Floats:
    """From a hash function, since NumPy does not promise the same random numbers for ever."""
    noise = hashlib.shake_256().digest(size * BITS // 8)
    bits = np.unpackbits(np.frombuffer(noise, np.uint8))
    return np.asarray(bits.reshape(-1, BITS) - np.float32(0.5))


@kernel
def differences(words: Hashes, versions: Hashes, count: int) -> NDArray[np.int16]:
    """Return in how many bits each of the first hashes differs from the nearest of the versions.

    It is for the search among all pairs, where `bits_apart` would take minutes.
    ``words`` has a row for each word, and the index has no sign, so that the loop vectorises.
    """
    fewest = np.full(count, BITS, np.int16)
    for start in range(0, count, BLOCK):  # a block stays in the processor's cache
        for version in versions:
            for index in range(np.uint64(start), np.uint64(min(start + BLOCK, count))):
                different = 0
                for word in range(WORDS):
                    different += bit_count(words[word, index] ^ version[word])
                fewest[index] = min(fewest[index], different)
    return fewest
