"""What a model knows of its training images: which new ones it can score, and which it saw."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Self

import numpy as np

from mastotherm.core.display import Facts, Summarised
from mastotherm.core.exams import BREAST_SIGNATURE_SHAPE, SIGNATURE_SHAPE, Scan
from mastotherm.core.types import Side
from mastotherm.features.base import FeatureSet
from mastotherm.io.archive import Arrays
from mastotherm.models.method import Method
from mastotherm.models.patients import Frame, Patient, groups_of, is_paired, sides_in
from mastotherm.pipeline.changes import CAMERA_CHANGES, LESIONS
from mastotherm.quality.crops import SAME_BREASTS, aligned_to_nearest, versions_of
from mastotherm.quality.hashing import (
    BITS,
    WORDS,
    Hashes,
    bits_apart,
    estimated_correlation,
    hashes_of,
    patterns_of,
    templates_of,
)

UNFAMILIAR = "it is unlike the model's training images"
_MAX_STRANGE = 0.05  # of the features
_MAX_FRAMES = 1000  # more would not move a percentile
#: What `Frame.camera` measures, and how far each may lie outside the training images' range.
_CAMERA_MARGINS = {"resolution": 0.05, "sharpness": 0.08, "noise": 0.2, "room": 1.0}
#: What a model is sensitive to if it fails each probe.
_SENSITIVE = {
    **{"blur": ("sharpness", "noise"), "size": ("resolution",)},
    **{"noise": ("noise",), "rounding": ("noise",)},
}
#: Features far out of range, from a camera that differs in any way.
STRANGE = "strange"
_ANY = 1e20
# Two hashes differ in angle / π of their bits. This angle is a correlation of 0.8.
_MAX_DIFFERENT = BITS * math.acos(0.8) / math.pi


@dataclass(frozen=True, eq=False, repr=False)
class DistributionCheck(Summarised):
    """The ranges of the training images, by view group: the lowest row, then the highest."""

    #: Of each of a breast's features.
    features: Arrays
    #: Of `Frame.camera`. Models of format 1 have none.
    cameras: Arrays

    def _facts(self) -> Facts:
        return {"views": ", ".join(self.features)}

    @classmethod
    def of(cls, patients: Sequence[Patient], feature_set: FeatureSet) -> Self:
        """Learn the ranges. A comparison of the two breasts has none, as it may be the disease."""
        features, cameras = {}, {}
        for group in groups_of(patients):
            frames = [f for patient in patients for f in patient.frames if f.group == group]
            frames = frames[:: 1 + len(frames) // _MAX_FRAMES]
            low, high = np.percentile(np.vstack([f.by_breast for f in frames]), (1, 99), axis=0)
            # The fewer the patients, the less of the true range they show.
            margin = (0.2 + 6 / len(patients)) * (high - low)
            own = feature_set.breast_names(paired=is_paired(group))
            margin[np.isin(own, feature_set.breast_names(paired=False), invert=True)] = _ANY
            features[group] = np.array([low - margin, high + margin])
            seen = np.array([frame.camera for frame in frames])
            slack = list(_CAMERA_MARGINS.values())
            ends = np.fmin.reduce(seen) - slack, np.fmax.reduce(seen) + slack
            cameras[group] = np.where(np.isnan(ends), [[-_ANY], [_ANY]], ends)
        return cls(features, cameras)

    def check_covers(self, method: Method) -> None:
        """Raise ValueError unless there are ranges for just the method's groups and features."""
        names = method.feature_set.breast_names
        shapes = {group: (2, len(names(paired=is_paired(group)))) for group in method.learnt}
        if not shapes or shapes != {group: own.shape for group, own in self.features.items()}:
            raise ValueError("its parts do not cover the same views and features")
        if any(own.shape != (2, len(_CAMERA_MARGINS)) for own in self.cameras.values()):
            raise ValueError("the cameras' ranges have the wrong shape")

    def review(
        self, patient: Patient, failed: Collection[str] = ()
    ) -> tuple[dict[int, str], dict[int, str]]:
        """Return why frames are declined, and why others are unusual, by their position.

        A model declines a camera that differs in a way whose probe it has ``failed``. Disease is
        never a reason: features out of range are one only if both of her breasts show them, the
        camera differs too, and the model follows the camera.
        """
        declined, follows = unsuited(patient, self.features), sensitivities(failed)
        for number, frame in enumerate(patient.frames):
            if number not in declined and (ways := self.differences(frame) & follows):
                declined[number] = (
                    f"{UNFAMILIAR} in its {', '.join(sorted(ways))}, and the probes showed that "
                    "the model's scores follow that."
                )
        strange = {n: self._strange(f) for n, f in enumerate(patient.frames) if n not in declined}
        sides = {s for own in strange.values() for s in own if own[s] > _MAX_STRANGE}
        unusual = {}
        for number, shares in strange.items():
            if (share := min(shares.values())) <= _MAX_STRANGE:
                continue
            outside = f"{share:.0%} of its features lie far outside"
            by_camera = STRANGE in follows and self.differences(patient.frames[number])
            if sides == set(Side) and (by_camera or not self.cameras):
                declined[number] = (
                    f"{UNFAMILIAR}: {outside} theirs. The camera or the room differs."
                )
            else:
                unusual[number] = f"{outside} those of the training images. Disease can do that."
        if declined:  # what is left may show only one breast
            declined = unsuited(patient, self.features, declined)
        return declined, unusual

    def _strange(self, frame: Frame) -> dict[Side, float]:
        (low, high), breasts = self.features[frame.group], frame.by_breast
        return dict(zip(frame.sides, ((breasts < low) | (breasts > high)).mean(1), strict=True))

    def differences(self, frame: Frame) -> set[str]:
        """Return the ways in which a frame's camera lies outside the training images' range."""
        low, high = self.cameras.get(frame.group, (-np.inf, np.inf))
        outside = np.less(frame.camera, low) | np.greater(frame.camera, high)
        return set(compress(_CAMERA_MARGINS, outside))


def failed_in(validation: Mapping[str, Any]) -> list[str]:
    """Return the probes that a validation failed. What was never tried has not been passed."""
    return list(probes["failed"] if (probes := validation.get("probes")) else CAMERA_CHANGES)


def sensitivities(failed: Collection[str]) -> set[str]:
    """Return what a model's scores follow, given the probes that it failed."""
    camera = (probe for probe in failed if probe not in LESIONS)
    return {way for probe in camera for way in (STRANGE, *_SENSITIVE.get(probe, ()))}


def unsuited(
    patient: Patient, groups: Collection[str], declined: Mapping[int, str] | None = None
) -> dict[int, str]:
    """Add to ``declined`` the frames that classifiers for these view groups cannot score."""
    why, frames = dict(declined or {}), dict(enumerate(patient.frames))
    for number, frame in frames.items():
        if frame.group not in groups:
            known = ", ".join(sorted(groups))
            why[number] = f"the model scores {known} images, and this is {frame.group}."
        elif len(frame.sides) < len(sides_in(frame.group)):
            (absent,) = set(Side).difference(frame.sides)
            why[number] = f"her {absent} breast is declared absent, and the model judges both."
    unseen = set(Side).difference(*(frames[n].sides for n in frames if n not in why))
    if len(unseen) == 1 and any(map(is_paired, groups)):
        half = f"no usable image shows her {min(unseen)} breast, and the model judges both."
        return dict.fromkeys(frames, half) | why
    return why


@dataclass(frozen=True, eq=False, repr=False)
class TrainingHashes(Summarised):
    """For each training image, on which side of 512 fixed planes each of its signatures lies."""

    #: Of the whole pictures.
    hashes: Hashes
    #: Of the breasts. Earlier models have none, and so recognise no crop.
    breasts: Hashes = field(default_factory=lambda: np.empty((0, WORDS), np.uint64))

    def _facts(self) -> Facts:
        return {"hashes": len(self.hashes)}

    def __post_init__(self) -> None:
        if any(own.dtype != np.uint64 or own.shape[1:] != (WORDS,) for own in vars(self).values()):
            raise ValueError("the training images' hashes have the wrong shape or type")

    @classmethod
    def of(cls, scans: Sequence[Scan]) -> Self:
        """Hash the training images' signatures. The hashes are sorted, so that no order shows."""
        whole = hashes_of([scan.signature for scan in scans], SIGNATURE_SHAPE)
        breasts = hashes_of([scan.breast_signature for scan in scans], BREAST_SIGNATURE_SHAPE)
        return cls(np.unique(whole, axis=0), np.unique(breasts, axis=0))

    def recognise(self, scans: Sequence[Scan]) -> list[bool]:
        """Tell for each if it is a training image, also re-saved, cropped or a frame later."""
        has_any = len(self.hashes) > 0
        return [has_any and (self._has_picture(each) or self._has_breasts(each)) for each in scans]

    def _has_picture(self, scan: Scan) -> bool:
        both = np.vstack([hashes_of([scan.signature], SIGNATURE_SHAPE, turn) for turn in (1, -1)])
        return bool(both.any() and (bits_apart(self.hashes, both) <= _MAX_DIFFERENT).any())

    def _has_breasts(self, scan: Scan) -> bool:
        own = patterns_of([scan.breast_signature], BREAST_SIGNATURE_SHAPE)
        found = aligned_to_nearest(
            own[0],
            versions_of(own)[0],
            self.breasts,
            lambda near: templates_of(self.breasts[near], BREAST_SIGNATURE_SHAPE),
        )
        return any(estimated_correlation(each, self.breasts[n]) > SAME_BREASTS for n, each in found)
