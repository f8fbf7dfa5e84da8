"""The step that runs for each image: find its circles and extract its features, never twice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from mastotherm.archive import fingerprint
from mastotherm.errors import RegionError
from mastotherm.features import FeatureSet
from mastotherm.methods import Frame, group_name
from mastotherm.parallel import map_in_parallel
from mastotherm.regions.locator import Locator
from mastotherm.regions.patches import Patches, cut_patches
from mastotherm.study.records import Image
from mastotherm.study.store import Store
from mastotherm.thermogram import Circle, Circles, Floats

_SAVE_EVERY = 200  # images; an interrupted run loses no more work than this


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurement:
    """What is known of an image. Circles that are not given come from the locator."""

    image: Image
    circles: Circles
    locator: Locator | None
    features: Floats | None = None
    #: Why it has no circles or no features.
    refusal: str | None = None

    @property
    def has_circles(self) -> bool:
        return self.image.is_fully_marked(self.circles)

    def frame(self) -> Frame:
        assert self.features is not None
        return Frame(
            image=self.image.name,
            group=group_name(self.image.identity.view.group, self.image.content.unit),
            features=self.features,
            patches=partial(_patches, self.image, self.circles),
        )


def set_aside(refused: Mapping[Image, str]) -> list[Measurement]:
    return [Measurement(image=i, circles={}, locator=None, refusal=refused[i]) for i in refused]


def measure(
    store: Store, wanted: Sequence[Measurement], feature_set: FeatureSet | None, jobs: int | None
) -> list[Measurement]:
    """Complete each measurement, from the cache where possible. No feature set: circles only."""

    def is_complete(each: Measurement) -> bool:
        has_features = feature_set is None or each.features is not None
        return bool(each.refusal) or (each.has_circles and has_features)

    recalled = [_advance(each, feature_set, store.cached) for each in wanted]
    missing = [each for each in recalled if not is_complete(each)]
    task = "Extracting features" if feature_set else "Locating breasts"
    results = iter(
        map_in_parallel(partial(_compute, feature_set), missing, jobs=jobs, description=task)
    )
    while batch := list(islice(results, _SAVE_EVERY)):
        with store.transaction():
            for entries in batch:
                store.cache(entries)
    return [
        each if is_complete(each) else _advance(each, feature_set, store.cached)
        for each in recalled
    ]


def _advance(
    each: Measurement, feature_set: FeatureSet | None, cached: Callable[[str], bytes | str | None]
) -> Measurement:
    """As far as the cache reaches."""
    if not each.has_circles:
        value = cached(_circles_key(each))
        if not isinstance(value, bytes):
            return replace(each, refusal=value)
        sides, rows = each.image.identity.view.sides, np.frombuffer(value, "<f8").reshape(-1, 3)
        located = {side: Circle(*row) for side, row in zip(sides, rows.tolist(), strict=True)}
        each = replace(each, circles={**located, **each.circles})
    if feature_set is None:
        return each
    value = cached(_features_key(each, feature_set))
    if not isinstance(value, bytes):
        return replace(each, refusal=value)
    return replace(each, features=np.frombuffer(value, "<f4"))


def _compute(feature_set: FeatureSet | None, each: Measurement) -> dict[str, bytes | str]:
    """The cache entries that an image lacks. This is all that a worker does."""
    thermogram = each.image.read()
    entries: dict[str, bytes | str] = {}
    try:
        if not each.has_circles:
            assert each.locator
            key = _circles_key(each)
            located = each.locator.locate(
                thermogram, each.image.identity.view, each.image.content.sighting
            )
            entries[key] = np.array([astuple(c) for c in located.values()], "<f8").tobytes()
            each = replace(each, circles={**located, **each.circles})
        if feature_set:
            key = _features_key(each, feature_set)
            features = feature_set.extract(cut_patches(thermogram, each.circles))
            entries[key] = features.astype("<f4").tobytes()
    except RegionError as refusal:
        entries[key] = str(refusal)
    return entries


def _circles_key(each: Measurement) -> str:
    assert each.locator
    return fingerprint(each.image.content.digest, each.image.identity.view, each.locator.key)


def _features_key(each: Measurement, feature_set: FeatureSet) -> str:
    return fingerprint(each.image.content.digest, sorted(each.circles.items()), feature_set.key)


def _patches(image: Image, circles: Circles) -> Patches:
    return cut_patches(image.read(), circles)
