"""The step that runs for each image: find its circles and extract its features, never twice."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mastotherm.archive import fingerprint
from mastotherm.errors import RegionError
from mastotherm.features import FeatureSet
from mastotherm.features.catalogue import join
from mastotherm.methods import Frame, group_name
from mastotherm.parallel import batches, map_in_parallel
from mastotherm.regions.augmentation import perturbed_patches
from mastotherm.regions.locator import Locator
from mastotherm.regions.patches import Patches, cut_patches
from mastotherm.study.records import Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Circle, Circles, Floats, Thermogram

#: By key: numbers as bytes, or as text the reason why there are none.
Entries = dict[str, bytes | str]
#: A feature set, and which perturbed copy of the image it measures; 0 is the image itself.
Piece = tuple[FeatureSet, int]

_BATCH = 16  # images; they go to a worker, through a network and into the store together


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurement:
    """What is known of an image. Circles that are not given come from the locator."""

    image: Image
    circles: Circles
    locator: Locator | None
    features: Floats | None = None
    augmented: Sequence[Floats] = ()
    #: Why it has no circles or no features.
    refusal: str | None = None

    @property
    def has_circles(self) -> bool:
        return self.image.is_fully_marked(self.circles)

    def frame(self) -> Frame:
        assert self.features is not None
        return Frame(
            image=self.image.name,
            number=self.image.id,
            group=group_name(self.image.identity.view.group, self.image.content.unit),
            sides=self.image.identity.view.sides,
            features=self.features,
            augmented=self.augmented,
        )


def set_aside(refused: Mapping[Image, str]) -> list[Measurement]:
    return [Measurement(image=i, circles={}, locator=None, refusal=refused[i]) for i in refused]


def measure(
    store: Store,
    wanted: Sequence[Measurement],
    feature_set: FeatureSet | None,
    jobs: int | None,
    *,
    copies: int = 0,
) -> list[Measurement]:
    """Complete each measurement, from the cache where possible. No feature set: circles only."""
    parts = feature_set.parts if feature_set else ()
    pieces = [(part, copy) for copy in range(1 + copies) for part in parts]
    recalled = [_recall(each, pieces, store.cached) for each in wanted]
    missing = [(each, lacking) for each, lacking in recalled if lacking is not None]
    for entries in map_in_parallel(
        _compute,
        batches(missing, _BATCH),
        jobs=1 if any(part.needs_one_process for part in parts) else jobs,
        description="Extracting features" if feature_set else "Locating breasts",
        reads=lambda batch: dict.fromkeys(each.image.path for each, _ in batch),
    ):
        with store.transaction():
            store.cache(entries)
    return [
        each if lacking is None else _recall(each, pieces, store.cached)[0]
        for each, lacking in recalled
    ]


def _recall(
    each: Measurement, pieces: Sequence[Piece], cached: Callable[[str], bytes | str | None]
) -> tuple[Measurement, Sequence[Piece] | None]:
    """As far as the cache reaches, and what it lacks; None if nothing is left to do."""
    if not each.has_circles:
        value = _from_sighting(each) or cached(_circles_key(each))
        if not isinstance(value, bytes):
            return replace(each, refusal=value), None if value else pieces
        each = _with_circles(each, value)
    values = [cached(_features_key(each, piece)) for piece in pieces]
    if not pieces or isinstance(values[0], str):
        return replace(each, refusal=str(values[0]) if pieces else None), None
    if lacking := [piece for piece, value in zip(pieces, values, strict=True) if value is None]:
        return each, lacking
    by_copy = defaultdict(list)
    for (_, copy), value in zip(pieces, values, strict=True):
        if isinstance(value, bytes):  # a perturbed circle may hold too little skin
            by_copy[copy].append(np.frombuffer(value, "<f4"))
    features, *augmented = (join(own, breasts=len(each.circles)) for own in by_copy.values())
    return replace(each, features=features, augmented=augmented), None


def _compute(batch: Sequence[tuple[Measurement, Sequence[Piece]]]) -> Entries:
    """The cache entries that some images lack. This is all that a worker does."""
    entries: Entries = {}
    waiting: dict[FeatureSet, dict[str, Patches]] = defaultdict(dict)
    for each, pieces in batch:
        for key, part, found in _prepare(each, pieces):
            if isinstance(found, bytes | str):
                entries[key] = found
            elif part:
                waiting[part][key] = found
    for part, patches in waiting.items():
        rows = part.extract_batch(list(patches.values()))
        entries.update(zip(patches, (row.astype("<f4").tobytes() for row in rows), strict=True))
    return entries


def _prepare(
    each: Measurement, pieces: Sequence[Piece]
) -> Iterator[tuple[str, FeatureSet | None, Patches | bytes | str]]:
    """By key: located circles as their entry, patches for a feature set, or why there are none."""
    thermogram = each.image.read()
    if not each.has_circles:
        yield _circles_key(each), None, (located := _locate(each, thermogram))
        if isinstance(located, str):
            return
        each = _with_circles(each, located)
    cut = partial(_patches, thermogram, each)
    copies = {copy: cut(copy) for copy in {copy for _, copy in pieces}}
    for part, copy in pieces:
        yield _features_key(each, (part, copy)), part, copies[copy]


def _from_sighting(each: Measurement) -> bytes | str | None:
    """Located circles, if the scan has already settled them."""
    assert each.locator
    is_open = each.locator.needs_pixels(each.image.identity.view, each.image.content.sighting)
    return None if is_open else _locate(each, None)


def _locate(each: Measurement, thermogram: Thermogram | None) -> bytes | str:
    assert each.locator
    image = each.image
    try:
        located = each.locator.locate(thermogram, image.identity.view, image.content.sighting)
    except RegionError as refusal:
        return str(refusal)
    return np.array([(c.x, c.y, c.radius) for c in located.values()], "<f8").tobytes()


def _with_circles(each: Measurement, located: bytes) -> Measurement:
    sides, rows = each.image.identity.view.sides, np.frombuffer(located, "<f8").reshape(-1, 3)
    circles = {side: Circle(*row) for side, row in zip(sides, rows.tolist(), strict=True)}
    return replace(each, circles={**circles, **each.circles})


def _patches(thermogram: Thermogram, each: Measurement, copy: int) -> Patches | str:
    try:
        if not copy:
            return cut_patches(thermogram, each.circles)
        rng = np.random.default_rng([int(each.image.content.digest, 16), copy])
        return perturbed_patches(thermogram, each.circles, rng)
    except RegionError as refusal:
        return str(refusal)


def _circles_key(each: Measurement) -> str:
    assert each.locator
    return fingerprint(each.image.content.digest, each.image.identity.view, each.locator.key)


def _features_key(each: Measurement, piece: Piece) -> str:
    part, copy = piece
    return fingerprint(each.image.content.digest, sorted(each.circles.items()), part.key, copy)
