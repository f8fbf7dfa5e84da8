"""Finding the same picture again, also when it was re-saved, resized, cropped or mirrored.

Whole pictures are compared here, which needs no detector. `crops` compares the breasts.
"""

from collections.abc import Iterator, Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from mastotherm.core.exams import BREAST_SIGNATURE_SHAPE, SIGNATURE_SHAPE, Scan
from mastotherm.core.types import Floats, Thermogram
from mastotherm.quality.crops import MAX_DIFFERENT, SAME_BREASTS, aligned_to_nearest, versions_of
from mastotherm.quality.hashing import differences, hashed, hashes_of, patterns_of
from mastotherm.regions.skin import skin_threshold

SAME_PICTURE = 0.65  # correlation of two signatures
_SAME_EXPOSURE = 0.8  # of the breasts; crops lie above it, and a woman's other visits below
_SAME_BODY = 0.55  # of the breasts; two women lie below it, and one visit's frames above
_RECENT = 3  # a group's last frames, with which the next is compared, so that this work is linear

_ROWS, _COLUMNS = SIGNATURE_SHAPE
# At SAME_PICTURE, hashes differ in 141 ± 10 bits. Fewer than one pair in a million exceeds this.
_MAX_DIFFERENT = 192
_BLOCK = 64  # pictures whose versions are hashed at a time

Pairs = Iterator[tuple[int, int, bool]]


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


def is_same_picture(one: Scan, other: Scan) -> bool:
    """Tell whether two scans show the same picture in the same place."""
    patterns = patterns_of([one.signature, other.signature], SIGNATURE_SHAPE)
    return bool(np.vdot(*patterns) > SAME_PICTURE)


def group_by_body(scans: Sequence[Scan]) -> list[list[int]]:
    """Group the indices of pictures of one view by the pattern on the breasts.

    One visit's frames form one group, but a woman's other visits may not. A picture that shows too
    little skin is in no group.
    """
    signatures = [scan.breast_signature for scan in scans]
    patterns = patterns_of(signatures, BREAST_SIGNATURE_SHAPE)
    groups: list[list[int]] = []
    for index in (index for index, each in enumerate(signatures) if each):
        for group in groups:
            if _is_same_body(patterns[index], patterns[sorted({group[0], *group[-_RECENT:]})]):
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def similar_pairs(scans: Sequence[Scan], owners: Sequence[str]) -> list[tuple[int, int, bool]]:
    """Return (earlier, later) for each picture that an earlier owner has too, once an owner.

    The third value is false if it is only so alike that it may be another picture of one woman.
    """
    owner = np.unique(owners, return_inverse=True)[1]
    if not owner.any():
        return []
    best: dict[tuple[int, int], tuple[int, int, bool]] = {}
    found = (
        *_same_pictures([scan.signature for scan in scans], owner),
        *_same_breasts([scan.breast_signature for scan in scans], owner),
    )
    for earlier, later, is_copy in sorted(found, key=lambda pair: not pair[2]):
        best.setdefault((owner[earlier], later), (earlier, later, is_copy))
    return sorted(best.values())


def _is_same_body(pattern: Floats, known: Floats) -> bool:
    (versions,) = versions_of(pattern[None])
    nearest = aligned_to_nearest(pattern, versions, hashed(known), known.__getitem__)
    return any(np.vdot(aligned, known[index]) > _SAME_BODY for index, aligned in nearest)


def _same_pictures(signatures: Sequence[bytes], owner: NDArray[np.intp]) -> Pairs:
    both = np.stack([hashes_of(signatures, SIGNATURE_SHAPE, turn) for turn in (1, -1)], axis=1)
    words = np.ascontiguousarray(both[:, 0].T)
    for later in np.flatnonzero(words.any(axis=0)).tolist():  # a blank one is like no other
        near = np.flatnonzero(differences(words, both[later], later) <= _MAX_DIFFERENT)
        if others := near[owner[near] != owner[later]].tolist():
            patterns = patterns_of([signatures[i] for i in (*others, later)], SIGNATURE_SHAPE)
            versions = np.array([patterns[-1], patterns[-1, :, ::-1]])
            alike = np.tensordot(patterns[:-1], versions, ((1, 2), (1, 2))).max(axis=1)
            ranked = sorted(zip(alike, others, strict=True), reverse=True)
            yield from ((earlier, later, True) for match, earlier in ranked if match > SAME_PICTURE)


def _same_breasts(signatures: Sequence[bytes], owner: NDArray[np.intp]) -> Pairs:
    def patterns(indices: Sequence[int] | NDArray[np.intp]) -> Floats:
        return patterns_of([signatures[index] for index in indices], BREAST_SIGNATURE_SHAPE)

    words = np.ascontiguousarray(hashes_of(signatures, BREAST_SIGNATURE_SHAPE).T)
    for start in range(0, len(signatures), _BLOCK):
        block = patterns(range(len(signatures))[start : start + _BLOCK])
        for later, (own, versions) in enumerate(zip(block, versions_of(block), strict=True), start):
            near = np.flatnonzero(differences(words, versions, later) <= MAX_DIFFERENT)
            near = near[owner[near] != owner[later]]
            for earlier, aligned in aligned_to_nearest(own, versions, words.T, patterns, near):
                if (match := float(np.vdot(aligned, patterns([earlier])))) > SAME_BREASTS:
                    yield earlier, later, match > _SAME_EXPOSURE
