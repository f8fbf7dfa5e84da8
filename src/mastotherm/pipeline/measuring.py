"""Checking each image, locating its breasts and extracting their features, none of it twice."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from mastotherm.core.cache import Cache, Entries
from mastotherm.core.display import Facts, Summarised
from mastotherm.core.errors import RegionError, name_some
from mastotherm.core.exams import FEWEST_FRAMES, Exam, Image, Scan
from mastotherm.core.fingerprints import code_key, fingerprint, is_cacheable
from mastotherm.core.parallel import batches, map_in_parallel
from mastotherm.core.sequences import Series
from mastotherm.core.types import (
    LOCATED,
    BreastRegion,
    Circle,
    Circles,
    Floats,
    Regions,
    Thermogram,
    View,
    circles_of,
)
from mastotherm.features.base import FeatureSet
from mastotherm.features.catalogue import join
from mastotherm.pipeline.scanning import Ahead, read_image
from mastotherm.quality.checks import LONE_BREAST
from mastotherm.quality.policy import Checked
from mastotherm.regions.locator import Locator
from mastotherm.regions.patches import Patches, background_patches, cut_patches, perturbed_patches
from mastotherm.regions.rewarming import fit_rewarming

log = logging.getLogger(__name__)

#: A feature set, and which perturbed copy of the image it measures; 0 is the image itself.
Piece = tuple[FeatureSet, int]
_BACKGROUND = -1  # in place of a copy's number: the image without its breasts
_BATCH = 16  # images; they go to a worker, through a network and into the cache together


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Measurement(Summarised):
    """What became of one image."""

    image: Image
    regions: Regions
    #: For the breasts that have a circle, in turn.
    features: Floats | None = None
    augmented: Sequence[Floats] = ()
    #: What the checks noticed without setting it aside.
    warnings: Sequence[str] = ()
    #: Why it has no circles or no features.
    refusal: str | None = None
    #: Whether only a model refused it. Its temperatures can then still be measured.
    declined: bool = False
    #: The sequence of which it is the reference frame.
    series: Series | None = None
    #: Whether its features are of that whole sequence, whose other frames then have none.
    stands_for_series: bool = False

    def _facts(self) -> Facts:
        return {"image": self.image.name, "refusal": self.refusal}

    @property
    def is_sound(self) -> bool:
        return self.declined or not self.refusal

    @cached_property
    def circles(self) -> Circles:
        return circles_of(self.regions)

    @property
    def is_located(self) -> bool:
        return len(self.regions) == len(self.image.view.sides)


#: The measurements of each exam's images.
Measured = Mapping[Exam, Sequence[Measurement]]


def measure(
    checked: Checked,
    locator_of: Callable[[str], Locator],
    feature_set: FeatureSet | None,
    *,
    cache: Cache,
    jobs: int | None,
    copies: int = 0,
    quiet: bool = False,
) -> Measured:
    """Measure the images that passed the checks. Without a feature set, only locate them.

    ``locator_of`` gives the locator for a patient. Each image also gets perturbed ``copies``.
    ``quiet`` work, on images in memory, shows no progress and stays off any cluster.
    """
    known = {
        each.image: (each, locator_of(exam.patient))
        for exam in checked.exams
        for each in by_sequence([_unmeasured(i, exam, checked) for i in exam.images], feature_set)
    }
    task = "" if quiet else "Extracting features" if feature_set else "Locating breasts"
    results = _complete(list(known.values()), feature_set, range(1 + copies), cache, jobs, task)
    measured = dict(zip(known, results, strict=True))
    return {exam: [measured[i] for i in exam.images if i in measured] for exam in checked.exams}


def measure_backgrounds(
    located: Sequence[Measurement], feature_set: FeatureSet, *, cache: Cache, jobs: int | None
) -> list[Floats | None]:
    """Return the features of each image without its breasts, or None if too little is left."""
    known = [
        (replace(each, features=None, augmented=(), stands_for_series=False), Locator())
        for each in located
    ]
    results = _complete(known, feature_set, [_BACKGROUND], cache, jobs, "Measuring backgrounds")
    return [each.features for each in results]


def _complete(
    known: Sequence[tuple[Measurement, Locator]],
    feature_set: FeatureSet | None,
    copies: Sequence[int],
    cache: Cache,
    jobs: int | None,
    description: str,
) -> list[Measurement]:
    parts = feature_set.parts if feature_set else ()
    pieces = [(part, copy) for copy in copies for part in parts]
    if not all(map(is_cacheable, parts)):
        cache = {}
    # The index stands for a user's set, which has a cache of its own and may hide its settings.
    names = {p: _name(p) if is_cacheable(p) else str(n) for n, p in enumerate(parts)}
    tasks = [_Task(each, locator, pieces, names) for each, locator in known]
    recalled = [task.recall(cache) for task in tasks]
    for entries in map_in_parallel(
        _compute,
        batches([each for each in recalled if isinstance(each, _Task)], _BATCH),
        jobs=1 if any(part.needs_one_process for part in parts) else jobs,
        description=description,
        reads=(lambda batch: {path for task in batch for path in task.paths})
        if description
        else None,
    ):
        cache.update(entries)
    return [
        each if isinstance(each, Measurement) else cast(Measurement, task.recall(cache))
        for task, each in zip(tasks, recalled, strict=True)
    ]


def extracting_ahead(feature_set: FeatureSet, cache: Cache) -> Ahead | None:
    """Return the work of extracting features in the detector's circles, while a file is scanned.

    If other circles are used in the end, these features are simply not found.
    """
    is_plain = all(is_cacheable(part) and not part.needs_one_process for part in feature_set.parts)
    if not is_plain or feature_set.uses_sequences:
        return None
    return Ahead(partial(_extract_ahead, {part: _name(part) for part in feature_set.parts}), cache)


def _extract_ahead(names: Mapping[FeatureSet, str], thermogram: Thermogram, scan: Scan) -> Entries:
    if scan.implausible or not (scan.detection and scan.detection.torso):
        return {}
    circles = dict(sorted(scan.detection.circles(scan.view).items()))
    try:
        patches = cut_patches(thermogram, circles)
        return {
            _features_key(scan, circles, name): part.extract(patches).astype("<f4").tobytes()
            for part, name in names.items()
        }
    except RegionError:
        return {}


def by_sequence(visit: Sequence[Measurement], feature_set: FeatureSet | None) -> list[Measurement]:
    """If a feature set takes sequences, let each one's reference frame stand for all its frames."""
    if not (feature_set and feature_set.uses_sequences):
        return list(visit)
    members = {image for each in visit if each.series for image in each.series.frames}
    others = [each for each in visit if each.image not in members and not each.refusal]
    takes_images = not all(part.takes_sequences for part in feature_set.parts)
    has_static = any(m.image.view is View.FRONTAL and not m.image.is_in_sequence for m in others)

    def treated(each: Measurement) -> Measurement:
        if each.series:
            return replace(each, stands_for_series=True)
        if each.image.is_in_sequence and (has_static or members or not takes_images):
            return _declined(each, f"a sequence needs {FEWEST_FRAMES} usable frames.")
        return each if takes_images else _declined(each, "it is in no sequence.")

    kept = (each for each in visit if each.series or each.image not in members)
    return [each if each.refusal else treated(each) for each in kept]


def with_rewarming(patches: Patches, reference: Thermogram, each: Measurement) -> Patches:
    """Add to the patches of a reference frame how their skin rewarms."""
    assert each.series
    frames = (reference if i is each.image else read_image(i) for i in each.series.frames)
    masks = {side: patch.mask for side, patch in patches.items()}
    values = (frame.values for frame in frames)
    fits = fit_rewarming(values, each.series.seconds, reference, each.circles, masks)
    return {side: replace(patch, rewarming=fits[side]) for side, patch in patches.items()}


def decline(measurements: Sequence[Measurement], why: Mapping[int, str]) -> list[Measurement]:
    """Refuse some more images. ``why`` goes by their position among those not yet refused."""
    positions = iter(range(len(measurements)))
    return [m if m.refusal else _declined(m, why.get(next(positions))) for m in measurements]


def _declined(each: Measurement, why: str | None) -> Measurement:
    return replace(each, refusal=why, declined=bool(why))


def without_lone_breasts(measured: Measured) -> Measured:
    """Refuse each exam in which a breast seems absent, for a method that compares the two."""
    why = f"{LONE_BREAST} The model compares the two. If she has both, draw their circles."
    return {
        exam: [m if m.refusal else _declined(m, why) for m in own] if has_lone_breast(own) else own
        for exam, own in measured.items()
    }


def has_lone_breast(measurements: Iterable[Measurement]) -> bool:
    """Tell whether a breast seems absent in any usable image of a visit."""
    return any(LONE_BREAST in each.warnings and each.is_sound for each in measurements)


def reasons(measurements: Iterable[Measurement]) -> str:
    """Say in one text why these images were refused."""
    return " ".join(_by_message((m.image.name, m.refusal) for m in measurements if m.refusal))


def noticed(measurements: Iterable[Measurement]) -> list[str]:
    """Return all that was noticed about these images, those that were left out included."""
    return _by_message(
        (each.image.name, message)
        for each in measurements
        for message in ([f"left out: {each.refusal}"] if each.refusal else each.warnings)
    )


def _by_message(noticed: Iterable[tuple[str, str]]) -> list[str]:
    images = defaultdict(list)
    for image, message in noticed:
        images[" ".join(message.split())].append(image)
    return [f"{name_some(names, most=1)}: {message}" for message, names in images.items()]


def warn_of_refusals(measured: Measured) -> None:
    """Log which images were left out, with one line for each reason."""
    names = defaultdict(list)
    for each in chain.from_iterable(measured.values()):
        if each.refusal:
            names[each.refusal].append(each.image.name)
    for reason, images in names.items():
        log.warning("Left out %s: %s", name_some(images, most=3), reason)


def _name(part: FeatureSet) -> str:
    libraries = cv2.__version__, np.__version__
    return fingerprint(code_key("pipeline"), libraries, repr(part), part.key)


def _features_key(
    scan: Scan, circles: Circles, part: str, copy: int = 0, frames: object = ()
) -> str:
    return fingerprint(scan.digest, circles, frames, part, copy)


def _unmeasured(image: Image, exam: Exam, checked: Checked) -> Measurement:
    regions, warnings = exam.regions_of(image), checked.warnings.get(image, ())
    refusal = checked.refused.get(image)
    if len(regions) == len(image.view.sides) and not circles_of(regions):
        refusal = refusal or "it shows only a breast that is declared absent."
    return Measurement(
        image=image,
        regions=regions,
        warnings=warnings,
        refusal=refusal,
        series=checked.series.get(image),
    )


@dataclass(frozen=True, eq=False, slots=True)
class _Task:
    """The work on one image. A cache entry is numbers, or the reason why there are none."""

    known: Measurement
    locator: Locator
    pieces: Sequence[Piece]
    names: Mapping[FeatureSet, str]

    def recall(self, cache: Cache) -> Measurement | _Task:
        """The measurement, if the cache has all of it. Otherwise, the work that is left."""
        each, image = self.known, self.known.image
        if not each.is_located and each.is_sound:
            needs_pixels = self.locator.needs_pixels(image.view, image.scan.detection)
            if not (located := cache.get(self.circles_key) if needs_pixels else self.locate(None)):
                return self
            each = self.with_circles(located)
        if each.refusal or not self.pieces:
            return each
        values = {piece: cache.get(self.features_key(each, piece)) for piece in self.pieces}
        if isinstance(refusal := values[self.pieces[0]], str):
            return replace(each, refusal=refusal)
        if lacking := [piece for piece, value in values.items() if value is None]:
            return replace(self, known=each, pieces=lacking)
        by_copy = defaultdict(list)
        for (_, copy), value in values.items():
            if isinstance(value, bytes):  # a perturbed circle may hold too little skin
                by_copy[copy].append(np.frombuffer(value, "<f4"))
        features, *augmented = (join(own, breasts=len(each.circles)) for own in by_copy.values())
        return replace(each, features=features, augmented=augmented)

    @property
    def paths(self) -> list[Path]:
        series = self.known.series if self.known.stands_for_series else None
        return [image.path for image in (series.frames if series else [self.known.image])]

    def locate(self, thermogram: Thermogram | None) -> bytes | str:
        image = self.known.image
        try:
            located = self.locator.locate(thermogram, image.view, image.scan.detection)
        except RegionError as refusal:
            return str(refusal)
        return np.array([(c.x, c.y, c.radius) for c in located.values()], "<f8").tobytes()

    def with_circles(self, located: bytes | str) -> Measurement:
        if isinstance(located, str):
            return replace(self.known, refusal=located)
        rows = np.frombuffer(located, "<f8").reshape(-1, 3).tolist()
        regions = {
            side: self.known.regions.get(side) or BreastRegion(side, Circle(*row), LOCATED)
            for side, row in zip(self.known.image.view.sides, rows, strict=True)
        }
        return replace(self.known, regions=regions)

    @property
    def circles_key(self) -> str:
        image = self.known.image
        return fingerprint(code_key("pipeline"), image.scan.digest, image.view, self.locator.key)

    def features_key(self, each: Measurement, piece: Piece) -> str:
        series = each.series if each.stands_for_series else None
        frames = ([image.scan.digest for image in series.frames], series.seconds) if series else ()
        return _features_key(each.image.scan, each.circles, self.names[piece[0]], piece[1], frames)


def _compute(batch: Sequence[_Task]) -> Entries:
    """The cache entries that some images lack. This is all that a worker does."""
    entries: dict[str, bytes | str] = {}
    waiting: dict[FeatureSet, dict[str, Patches]] = defaultdict(dict)
    for task in batch:
        each, thermogram = task.known, read_image(task.known.image)
        if not each.is_located:
            entries[task.circles_key] = located = task.locate(thermogram)
            if (each := task.with_circles(located)).refusal:
                continue
        cut = cache(partial(_patches, thermogram, each))
        for part, copy in task.pieces:
            if isinstance(patches := cut(copy), str):
                entries[task.features_key(each, (part, copy))] = patches
            else:
                waiting[part][task.features_key(each, (part, copy))] = patches
    for part, own in waiting.items():
        try:
            rows = part.extract_batch(list(own.values()))
        except Exception as error:  # a user's function knows no names
            names = [task.known.image.name for task in batch]
            error.add_note(f"This happened in one of these images: {name_some(names, most=_BATCH)}")
            raise
        entries.update(zip(own, (row.astype("<f4").tobytes() for row in rows), strict=True))
    return entries


def _patches(thermogram: Thermogram, each: Measurement, copy: int) -> Patches | str:
    try:
        if copy == _BACKGROUND:
            return background_patches(thermogram, each.circles)
        if not copy:
            patches = cut_patches(thermogram, each.circles)
            return with_rewarming(patches, thermogram, each) if each.stands_for_series else patches
        if each.stands_for_series:
            return "a sequence has no perturbed copies."
        rng = np.random.default_rng([int(each.image.scan.digest, 16), copy])
        return perturbed_patches(thermogram, each.circles, rng)
    except RegionError as refusal:
        return str(refusal)
