"""Finding the same picture again, also when it was re-saved, resized, shifted or mirrored."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.exams import SIGNATURE_SHAPE
from mastotherm.core.kernels import inlined, kernel
from mastotherm.core.types import Floats, Thermogram
from mastotherm.regions.skin import skin_threshold

SAME_PICTURE = 0.65  # correlation of two signatures
BITS = 512  # in a hash; two hashes differ in about arccos(correlation) / π of them

_ROWS, _COLUMNS = SIGNATURE_SHAPE
_BLOCK = 512  # signatures hashed at a time, which bounds memory
# At SAME_PICTURE, hashes differ in 141 ± 10 bits. Fewer than one pair in a million exceeds this.
_MAX_DIFFERENT = 192
_WORDS = BITS // 64

Hashes = NDArray[np.uint64]


def signature(thermogram: Thermogram) -> bytes:
    """Return a thumbnail of the skin's fine pattern, without the silhouette that many share."""
    small = cast(
        Floats, cv2.resize(thermogram.values, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
    )
    skin = (small > skin_threshold(small, thermogram.unit)).view(np.uint8)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 1)) * cv2.erode(
        skin, np.ones((5, 5), np.uint8)
    )
    # Clipped, so that a few strong folds do not outweigh all the rest.
    strong = max(np.percentile(abs(detail[detail != 0]), 65) if detail.any() else 0, 1e-6)
    return bytes(np.rint(np.clip(detail / strong, -1, 1) * 127).astype(np.int8).tobytes())


def patterns_of(signatures: Sequence[bytes]) -> Floats:
    """Return a row for each signature, such that the product of two is their correlation."""
    unit = np.frombuffer(b"".join(signatures), np.int8).reshape(-1, _ROWS * _COLUMNS).astype("f4")
    unit -= unit.mean(axis=1, keepdims=True)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1)
    return unit


def mirrored(patterns: Floats) -> Floats:
    """Return the patterns of the pictures' mirror images."""
    return patterns.reshape(-1, _ROWS, _COLUMNS)[..., ::-1].reshape(patterns.shape)


def hashes_of(signatures: Sequence[bytes]) -> tuple[Hashes, Hashes]:
    """Hash each pattern, and then its mirror image, by its side of fixed random planes."""
    own, turned = np.empty((2, len(signatures), _WORDS), np.uint64)
    for start in range(0, len(signatures), _BLOCK):
        block = slice(start, start + _BLOCK)
        patterns = patterns_of(signatures[block])
        for hashes, version in ((own, patterns), (turned, mirrored(patterns))):
            hashes[block] = np.packbits(version @ _planes() > 0, axis=1).view("<u8")
    return own, turned


@cache
def _planes() -> Floats:
    """From a hash function, since NumPy does not promise the same random numbers for ever."""
    noise = hashlib.shake_256().digest(_ROWS * _COLUMNS * BITS // 8)
    bits = np.unpackbits(np.frombuffer(noise, np.uint8))
    return np.asarray(bits.reshape(-1, BITS) - np.float32(0.5))


def similar_pairs(signatures: Sequence[bytes], owners: Sequence[str]) -> list[tuple[int, int]]:
    """Return (earlier, later) for each picture that an earlier owner has too."""
    own, turned = hashes_of(signatures)
    owner = np.unique(owners, return_inverse=True)[1]
    words, pairs = np.ascontiguousarray(own.T), []
    for later in np.flatnonzero(own.any(axis=1)).tolist():  # a blank one is like no other
        near = _near(words, own[later], turned[later], later)
        if near := near[owner[near] != owner[later]].tolist():
            patterns = patterns_of([signatures[index] for index in (*near, later)])
            versions = np.vstack([patterns[-1], mirrored(patterns[-1:])])
            ranked = sorted(zip((patterns[:-1] @ versions.T).max(axis=1), near, strict=True))
            best = {owner[earlier]: earlier for match, earlier in ranked if match > SAME_PICTURE}
            pairs += [(earlier, later) for earlier in best.values()]
    return sorted(pairs)


@kernel
def _near(words: Hashes, own: Hashes, turned: Hashes, before: int) -> NDArray[np.intp]:
    """The earlier hashes that are close to either. A row for each word lets the loop vectorise."""
    close = np.empty(before, np.bool_)
    for index in range(before):
        straight = crossed = 0
        for word in range(_WORDS):
            straight += _bit_count(words[word, index] ^ own[word])
            crossed += _bit_count(words[word, index] ^ turned[word])
        close[index] = min(straight, crossed) <= _MAX_DIFFERENT
    return np.flatnonzero(close)


@inlined
def _bit_count(word: np.uint64) -> int:
    """Numba has none, but its compiler knows this form, and uses the processor's instruction."""
    pairs, nibbles = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    word -= (word >> np.uint64(1)) & pairs
    word = (word & nibbles) + ((word >> np.uint64(2)) & nibbles)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))
