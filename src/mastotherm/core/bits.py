"""Counting bits inside kernels."""

import numpy as np

from mastotherm.core.kernels import inlined


@inlined
def bit_count(word: np.uint64) -> int:
    """Numba has none, but its compiler knows this form, and uses the processor's instruction."""
    pairs, nibbles = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
    word -= (word >> np.uint64(1)) & pairs
    word = (word & nibbles) + ((word >> np.uint64(2)) & nibbles)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@inlined
def lowest_bit(word: np.uint64) -> int:
    """Return the position of the lowest bit that is set."""
    return bit_count(~word & (word - np.uint64(1)))
